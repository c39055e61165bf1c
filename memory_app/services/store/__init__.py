"""The key-value store. Its items are memories, and are saved as any other."""
