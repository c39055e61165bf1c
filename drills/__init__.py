"""Runs Rollbook as a cluster of real processes on loopback, and breaks it. See docs/reference/faults.md."""
