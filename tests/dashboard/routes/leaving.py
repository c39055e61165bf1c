from rollbook.team.services import add_member
from rollbook_core.tenants.models import Role
from tests.dashboard.routes import post
from tests.team.people import address

ROWS = [post("viewer", "settings/leave")]


def furnish(team, member):
    add_member(actor=team.system, email=address(), role=Role.OWNER)
    return {}
