"""Installs and supervises PostgreSQL, Valkey, the worker and the web server."""
