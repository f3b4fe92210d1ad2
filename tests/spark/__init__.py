"""The Spark tests, which share one cluster of two executors."""
