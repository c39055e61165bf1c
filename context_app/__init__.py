"""One prompt block from entities, a session, memories and knowledge, within a token budget."""
