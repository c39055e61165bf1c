"""The Knowledge pages of the dashboard."""
