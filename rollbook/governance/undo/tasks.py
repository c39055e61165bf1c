"""The jobs of undo."""
