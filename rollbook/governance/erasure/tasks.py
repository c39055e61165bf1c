"""The jobs of erasure."""
