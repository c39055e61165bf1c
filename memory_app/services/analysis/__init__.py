"""What a chat model adds to memories after they are stored. docs/reference/analysis.md gives the rules."""
