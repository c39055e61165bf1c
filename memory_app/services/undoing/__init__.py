"""Taking back writes to memories and sessions, with all that was derived from them."""
