"""Every change to a memory is one of these functions."""
