"""The pages for providers and usage."""
