"""What a chat model adds to memories after they are stored. docs/ideas/memory.md gives the rules."""
