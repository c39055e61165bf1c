"""What a chat model adds to memories after they are stored. docs/analysis.md gives the rules."""
