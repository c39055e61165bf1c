"""Embedding and chat models, local or remote."""
