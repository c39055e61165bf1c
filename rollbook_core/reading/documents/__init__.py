"""One reader a format. `parsing` runs them under caps on time and memory."""
