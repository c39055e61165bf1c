"""One reader a format. `rollbook_core.reading.parsing` runs them under caps on time and memory."""
