"""Telling other systems and people what has happened: webhooks, and mail about proposals."""
