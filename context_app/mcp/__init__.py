"""The Model Context Protocol endpoint: the same keys and services as the REST API."""
