from rollbook_core.tenants.models import Role
from team_app.services import add_member
from tests.dashboard_app.routes import form, get, post
from tests.team_app.people import address, invite

ROWS = [
    get("viewer", "settings"),
    post("owner", "settings/sign-in"),
    get("viewer", "members"),
    post("admin", "invitations", email="new@example.com", role="admin"),
    post("owner", "invitations", email="boss@example.com", role="owner"),
    post("admin", "invitations/{to_renew}/renew"),
    post("admin", "invitations/{to_revoke}/revoke"),
    *form("admin", "members/{teammate}", role="admin"),
    post("owner", "members/{co_owner}", role="owner"),
    post("admin", "members/{teammate}/remove"),
    post("owner", "members/{co_owner}/remove"),
    get("admin", "agents"),
    *form("admin", "agents/new", name="writer"),
    post("admin", "agents/preview"),
    *form("admin", "agents/{agent}", version=1, description="Changed"),
    *(get("admin", f"agents/{{agent}}/{tab}") for tab in ("keys", "activity", "reads", "records")),
    post("admin", "agents/{agent}/keys/new"),
    post("admin", "agents/{agent}/keys/{key}/rotate", hours=1),
    post("admin", "agents/{agent}/keys/{key}/revoke"),
    post("admin", "agents/{agent}/disable"),
    post("admin", "agents/{agent}/enable"),
    post("owner", "settings/delete", confirmation="{tenant}"),
]


def furnish(team, member):
    agent = team.admin.post("/agents", {"name": "scout"})
    return {
        "tenant": team.name,
        "agent": agent["id"],
        "key": agent["keys"][0]["id"],
        "teammate": add_member(actor=team.system, email=address(), role=Role.VIEWER).public_id,
        "co_owner": add_member(actor=team.system, email=address(), role=Role.OWNER).public_id,
        **{name: invite(team, address()).invitation.public_id for name in ("to_renew", "to_revoke")},
    }
