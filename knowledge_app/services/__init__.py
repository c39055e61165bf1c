"""Every change to collections and documents, and the search of them."""
