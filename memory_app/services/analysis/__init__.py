"""What a chat model adds to memories after they are stored. docs/memory.md gives the rules."""
