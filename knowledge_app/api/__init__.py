"""The routes of collections, their documents and sites, and search."""
