"""What can be told from a text without a model: its sentences, its language, and the details that it states."""
