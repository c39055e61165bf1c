"""Tenants, the actors in them, and the database's isolation of one from another."""
