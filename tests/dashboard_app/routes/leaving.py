from rollbook_core.tenants.models import Role
from team_app.services import add_member
from tests.dashboard_app.routes import post
from tests.team_app.people import address

ROWS = [post("viewer", "settings/leave")]


def furnish(team, member):
    add_member(actor=team.system, email=address(), role=Role.OWNER)
    return {}
