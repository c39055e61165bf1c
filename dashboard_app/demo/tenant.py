"""Making the demo once, and signing in to it."""

from datetime import timedelta

from dashboard_app.demo.story import Story, read_script, turned_back
from rollbook_core.audit.selectors import events
from rollbook_core.base.errors import Conflict
from rollbook_core.tenants.actors import system_actor
from rollbook_core.tenants.models import Member, Role, Tenant
from team_app.selectors import list_members
from team_app.services import add_member, create_login_link
from team_app.services.deletion import delete_tenant
from team_app.services.tenants import founding

NAME = "demo"
OWNER = "you@larkspur.example"
FOUNDED = timedelta(days=30)
# On the founding event, it tells the demo from a team's own tenant of the same name.
MARK = "req_demo"


def find_demo() -> Tenant | None:
    tenant = Tenant.objects.filter(name=NAME).first()
    if tenant is None:
        return None
    actor = system_actor(tenant)
    with actor.transaction():
        return tenant if events(actor, action="tenant.created", request_id=MARK).exists() else None


def demo_link() -> str:
    """A new sign-in link for the demo's owner. The demo is made first, unless it is there."""
    tenant = find_demo()
    if tenant is None and Tenant.objects.filter(name=NAME).exists():
        raise Conflict(f"A tenant named {NAME} exists, and is not the demo. Start without --demo.", code="name_taken")
    owner = _owner(tenant) if tenant else None
    if owner is None:
        if tenant:
            delete_tenant(actor=system_actor(tenant), confirmation=NAME)
        owner = _make()
    return create_login_link(actor=system_actor(owner.tenant), member=owner)


def _owner(tenant: Tenant) -> Member | None:
    actor = system_actor(tenant)
    with actor.transaction():
        return list_members(actor).filter(role=Role.OWNER).order_by("id").first()


def _make() -> Member:
    with turned_back(FOUNDED):
        with founding(NAME, MARK) as founder:
            story = Story(founder.tenant)
        story.set_up(read_script("cast"))
    story.play([*read_script("support")["scenes"], *read_script("editorial")["scenes"]])
    # The owner comes last, so a demo without one was interrupted, and is made anew.
    return add_member(actor=system_actor(founder.tenant), email=OWNER, role=Role.OWNER)
