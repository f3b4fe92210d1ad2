"""Benchmarks, run on request: python -m tests.benchmarks FOLDER [SUITE ...]"""
