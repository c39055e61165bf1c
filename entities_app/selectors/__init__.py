"""Reading entities. Each function runs in its caller's transaction."""
