"""A whole tenant as one zip file. docs/export.md describes the format."""
