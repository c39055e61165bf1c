"""Putting names and states to the ids that events and receipts hold."""
