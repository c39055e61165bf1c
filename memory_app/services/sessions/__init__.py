"""Every change to a session is one of these functions."""
