"""Measurements of quality, speed and memory. Run each with `python -m benchmarks.<name>`."""
