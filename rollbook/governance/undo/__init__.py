"""Taking back what one agent, source or request did."""
