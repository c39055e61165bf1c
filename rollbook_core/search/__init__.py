"""The one search index: terms, postings, vectors and ranking."""
