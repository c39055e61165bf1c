"""Signing hosted assistants in to MCP, by the authorization part of its specification."""
