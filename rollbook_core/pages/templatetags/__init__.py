"""Tags and filters that every template has without loading them. docs/dashboard.md shows each."""
