"""Signing up. With a mail server, nothing is made or reserved until the address is proved."""

from dataclasses import asdict, dataclass
from datetime import timedelta

from django.conf import settings
from django.core import signing
from django.urls import reverse

from rollbook.team.services import mail
from rollbook.team.services.accounts import clean_email, keep_account
from rollbook.team.services.members import admit
from rollbook.team.services.tenants import founding, name_taken
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Forbidden, NotFound
from rollbook_core.base.text import clean_name
from rollbook_core.tenants.actors import member_actor
from rollbook_core.tenants.models import Role, Tenant, User

LINK_LIFETIME = timedelta(days=1)
SALT = "sign-up"


@dataclass(frozen=True)
class Application:
    name: str
    email: str


def request_sign_up(*, name: str, email: str) -> None:
    """Mail the link that goes on. The answer is the same whether or not the address has an account."""
    require_open()
    application = Application(clean_name(name), clean_email(email))
    if Tenant.objects.filter(name=application.name).exists():
        raise name_taken(application.name)
    token = signing.dumps(asdict(application), salt=SALT, compress=True)
    mail.send("sign_up", application.email, url=settings.BASE_URL + reverse("sign-up-finish", args=[token]))


def application_in(token: str) -> Application:
    require_open()
    try:
        return Application(**signing.loads(token, salt=SALT, max_age=LINK_LIFETIME))
    except signing.BadSignature:
        raise NotFound(
            "This link is more than a day old, or was not copied whole. Sign up again.", code="link_expired"
        ) from None


def sign_up(*, user: User, name: str, proved: bool, request_id: str) -> Tenant:
    """Make a tenant that `user` owns: an account that the visitor has opened, or a draft of a new one."""
    require_open()
    with founding(name, request_id) as system:
        keep_account(user, proved=proved)
        owner = admit(user, Role.OWNER)
        record(member_actor(system.tenant, owner, request_id), Change("member.added", owner.public_id))
        return system.tenant


def require_open() -> None:
    if not settings.SIGNUP_OPEN:
        raise Forbidden("Sign-up is closed. Ask a team's admin for an invitation.", code="signup_closed")
