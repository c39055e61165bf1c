"""Pages for accounts, members, agents and the tenant itself."""
