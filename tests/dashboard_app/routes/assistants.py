from urllib.parse import urlencode

from tests.context_app.mcp.assistants import asking, connected
from tests.dashboard_app.routes import form, get, post

ROWS = [
    get("admin", "assistants"),
    *form("admin", f"assistants/connect?{urlencode(asking())}", agent="admin", allow="yes"),
    post("admin", "assistants/{connection}/revoke"),
]


def furnish(team, member):
    return {"connection": connected(team, "admin")}
