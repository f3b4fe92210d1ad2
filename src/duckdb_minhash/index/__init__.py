"""One document at a time: signing it, and an index in memory."""

from .lsh import MinHashLSH as MinHashLSH  # pickles name it here
