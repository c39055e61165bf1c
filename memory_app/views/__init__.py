"""The dashboard pages of the memory app."""
