"""Reading a tenant's agents, members and holdings."""
