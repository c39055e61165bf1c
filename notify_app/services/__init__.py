"""Registering webhooks, delivering to them, and mailing owners."""
