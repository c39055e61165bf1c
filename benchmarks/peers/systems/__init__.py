"""How each system is set up, written to and asked. A library's module is imported only in its own environment."""
