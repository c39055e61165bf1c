"""The database engine of the `default` alias."""
