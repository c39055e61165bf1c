"""Template tags for the pages of entities."""
