"""Tags and filters that every template has without loading them. docs/reference/building-pages.md shows each."""
