"""Knowledge: documents that admins upload and agents search."""
