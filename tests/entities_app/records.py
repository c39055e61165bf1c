"""Shorthand for making types and records through the API."""


def define(team, name, *, expect=200, default_owner=None, archive_after_days=None, **fields):
    """Each field is its type's name, or a dict of its options."""
    listed = [
        {"name": field, "type": "text", **(given if isinstance(given, dict) else {"type": given})}
        for field, given in fields.items()
    ]
    body = {"fields": listed, "default_owner": default_owner, "archive_after_days": archive_after_days}
    return team.admin.put(f"/entity-types/{name}", body, expect)


def create(api, name, type="customer", *, key=None, aliases=(), expect=201, **attributes):
    body = {"type": type, "name": name, "aliases": aliases, "attributes": attributes} | ({"key": key} if key else {})
    return api.post("/entities", body, expect)


def found(api, query=None, **options):
    """The names that a search serves, best first."""
    body = options | ({"query": query} if query else {})
    return [hit["name"] for hit in api.post("/entities/search", body)["results"]]


def names(api, **query):
    return [record["name"] for record in api.all("/entities", **query)]


def limited(team, name, **access):
    """An agent with grants on only these types."""
    return team.agent(name, entity_types=[{"type": type, "access": level} for type, level in access.items()])
