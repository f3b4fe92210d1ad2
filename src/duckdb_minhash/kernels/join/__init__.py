"""Finding the similar sets among those in memory."""
