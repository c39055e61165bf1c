"""A whole tenant as one zip file. docs/guides/governance.md describes the format."""
