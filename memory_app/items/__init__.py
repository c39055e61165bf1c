"""How a store item's namespace and value become a memory's scope and text."""
