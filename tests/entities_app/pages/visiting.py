"""A member's visit to the pages of entities, without a browser."""

import html
import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

HTMX = {"HX-Request": "true"}


class Visit:
    def __init__(self, team, role):
        self.client, self.root, self.name = team.signed_in(role), f"/t/{team.name}/", f"{role}@{team.name}.example"

    def get(self, path, expect=200, /, **query):
        response = self.client.get(self.root + path, query_params=query)
        assert response.status_code == expect, words(response)
        return response

    def post(self, path, form=None, expect=200, /, **query):
        """As htmx does. A success has the status 200 also when it leads elsewhere."""
        response = self.client.post(self.root + path, form or {}, query_params=query, headers=HTMX)
        assert response.status_code == expect, words(response)
        return response

    def edit(self, record, field, value, *, version=1, intent="save", reason="", expect=200):
        path = field if field in ("name", "aliases") else f"attributes.{field}"
        form = {"value": value, "version": version, "intent": intent, "reason": reason}
        return self.post(f"{record}/edit", form, expect, field=path)

    def listed(self, type="customer", **query):
        return [row.name for row in self.get(f"entities/{type}", **query).context["table"].rows]

    def queries(self, path):
        with CaptureQueriesContext(connection) as captured:
            self.get(path)
        return len(captured)


def words(response):
    """What a person would read."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", response.text)).split())
