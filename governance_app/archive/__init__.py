"""A whole tenant as one zip file. docs/governance.md describes the format."""
