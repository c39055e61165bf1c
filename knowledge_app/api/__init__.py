"""The Knowledge routes of the REST API."""
