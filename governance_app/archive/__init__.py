"""A whole tenant as one zip file. docs/reference/archives.md describes the format."""
