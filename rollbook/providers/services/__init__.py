"""Changes to a tenant's models."""
