"""The mail server. It is greeted and signed in to, and no mail is sent."""

import smtplib
import ssl

from django.conf import settings
from django.core.mail import get_connection

from rollbook.doctor.findings import Findings, error, first_line


def check_mail() -> Findings:
    try:
        with get_connection():
            pass
    except (OSError, ValueError) as failure:
        if isinstance(failure, smtplib.SMTPAuthenticationError):
            fix = "Check the user and the password in ROLLBOOK_EMAIL_URL, and percent-encode both."
        elif isinstance(failure, ssl.SSLError | smtplib.SMTPNotSupportedError):
            fix = "In ROLLBOOK_EMAIL_URL, smtp+tls:// goes with port 587 and smtp+ssl:// with 465."
        else:
            fix = "Check the host and the port in ROLLBOOK_EMAIL_URL, and that the server admits this machine."
        server = f"{settings.EMAIL_HOST}:{settings.EMAIL_PORT}"
        yield error("mail", f"Cannot use the mail server {server} ({first_line(failure)}).", fix)
