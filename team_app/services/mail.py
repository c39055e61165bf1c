"""Mail to people, through the server that the operator set."""

import logging
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.template.loader import render_to_string

from rollbook_core.base.errors import Unavailable
from rollbook_core.tenants.transactions import require_no_transaction

logger = logging.getLogger(__name__)


def can_mail() -> bool:
    return bool(settings.SENDS_MAIL)


def send(template: str, to: str, **context: Any) -> None:
    """The first line of templates/team/mail/<template>.txt is the subject."""
    require_no_transaction()
    subject, _, body = render_to_string(f"team/mail/{template}.txt", context).strip().partition("\n")
    try:
        EmailMessage(" ".join(subject.split()), body.strip() + "\n", to=[to]).send()
    except (OSError, ValueError) as error:
        logger.error("The mail server did not take a message: %r", error)
        detail = "The mail could not be sent. Check the address and try again, or tell whoever runs this server."
        raise Unavailable(detail, code="mail_failed") from error
