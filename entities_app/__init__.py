"""Entities: typed, versioned records with one owner each."""
