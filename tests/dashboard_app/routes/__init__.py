"""The table that test_roles.py runs: one module for each area of the dashboard, found by being in this folder.

A module has `ROWS`, and `furnish(team, member)`, which makes what they need and returns the values of their `{names}`.
`member` is the address of a member who may own things: the one who tries the rows, where their role allows.
Any further parameter names a fixture. Rows run in order on one tenant, so those that destroy come last.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Row:
    least: str
    """The least role that may do it, as docs/guides/team.md promises."""
    method: str
    path: str
    """Below /t/<tenant>/."""
    form: dict = field(default_factory=dict)
    """What makes the action succeed. A callable value is called for each request, as an upload must be."""


def get(least, path):
    return Row(least, "GET", path)


def post(least, path, /, **form):
    return Row(least, "POST", path, form)


def form(least, path, /, **fields):
    """A page that shows a form, and takes it."""
    return [get(least, path), post(least, path, **fields)]
