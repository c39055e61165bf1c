"""One reader a format. `knowledge_app.parsing` runs them under caps on time and memory."""
