"""Signatures and fingerprints, and what can be told from them."""
