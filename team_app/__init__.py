"""Tenants, their members and their agents, as people and admins manage them."""
