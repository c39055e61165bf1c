"""Fields and their values, as pure functions that need no database."""
