"""What undoing shares between the apps: which writes are meant, what an item is without them, and the batches."""
