"""Mail to people, through the server that the operator set."""

import logging
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.template.loader import render_to_string
from django.utils import translation

from rollbook_core.base.errors import Unavailable
from rollbook_core.tenants.models import User
from rollbook_core.tenants.transactions import require_no_transaction
from team_app.selectors import claimants, holder_of

logger = logging.getLogger(__name__)


def can_mail() -> bool:
    return bool(settings.SENDS_MAIL)


def send(template: str, to: str, **context: Any) -> None:
    """The first line of templates/team/mail/<template>.txt is the subject.

    It is in its reader's language, or else in that of the page that sends it.
    """
    require_no_transaction()
    reader = holder_of(to) or claimants(to).first() or User()
    with translation.override(reader.language or reader.last_language or translation.get_language()):
        subject, _, body = render_to_string(f"team/mail/{template}.txt", context).strip().partition("\n")
    try:
        EmailMessage(" ".join(subject.split()), body.strip() + "\n", to=[to]).send()
    except (OSError, ValueError) as error:
        logger.error("The mail server did not take a message: %r", error)
        detail = "The mail could not be sent. Check the address and try again, or tell whoever runs this server."
        raise Unavailable(detail, code="mail_failed") from error
