"""Taking back writes to records, and proposals."""
