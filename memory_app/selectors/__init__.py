"""Reading memories. Call these inside the actor's transaction."""
