"""Settings that load, but are unsafe or do not fit together."""

import difflib
import ipaddress
import os
import re
from email.utils import parseaddr
from urllib.parse import urlsplit

import click
from django.conf import settings
from django.http.request import validate_host

from rollbook_core.base.keys import Purpose, held_keys
from rollbook_ops.doctor.findings import Findings, error, warning
from rollbook_ops.environment import env
from rollbook_ops.keys import FALLBACKS
from rollbook_ops.role_sizes import DEFAULT_ROLE_SIZES, ROLE_SIZE

CLIENT_VARIABLES = {"ROLLBOOK_URL", "ROLLBOOK_API_KEY"}
SHORTEST_KEY = 50


def check_configuration() -> Findings:
    for check in (_variables, _keys, _exposure, _mail, _private_hosts):
        yield from check()


def known_variables() -> set[str]:
    """Those that the settings and the commands read, and the few that are read before either."""
    early = {"ROLLBOOK_HOME", "ROLLBOOK_CACHE", "ROLLBOOK_CONDA_CHANNEL", FALLBACKS}
    return env.names_read | set(DEFAULT_ROLE_SIZES) | early | {purpose.variable for purpose in Purpose}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _variables() -> Findings:
    known = known_variables()
    given = {name for name, value in os.environ.items() if name.startswith("ROLLBOOK_") and value}
    for name in sorted(given - known - CLIENT_VARIABLES):
        bare = {each.removeprefix("ROLLBOOK_"): each for each in known}
        near = difflib.get_close_matches(name.removeprefix("ROLLBOOK_"), bare, n=1, cutoff=0.7)
        fix = (
            f"Did you mean {bare[near[0]]}?"
            if near
            else "Remove it. docs/reference/configuration.md lists the settings."
        )
        yield warning("unknown_variable", f"{name} is set, but has no effect.", fix)

    values = {}
    for name, default in DEFAULT_ROLE_SIZES.items():
        try:
            values[name] = ROLE_SIZE(os.environ.get(name) or default)
        except click.BadParameter as refusal:
            yield error("value", f"{name}: {refusal.message}", f"Correct it, or remove it for {default}.")
    threads, pool = values.get("ROLLBOOK_WEB_THREADS", 0), settings.DATABASE_POOL_SIZE
    if pool < threads:
        yield warning(
            "small_pool",
            f"A web process has {threads} threads, which wait for its {pool} database connections.",
            f"Set ROLLBOOK_DATABASE_POOL_SIZE to {threads} or more, or lower ROLLBOOK_WEB_THREADS.",
        )


def _keys() -> Findings:
    for purpose in Purpose:
        key = held_keys(purpose)[0]
        if len(key) < SHORTEST_KEY or len(set(key)) < 5:
            yield warning(
                "weak_key",
                f"The key in {purpose.variable} is too short or too plain to be safe from guessing.",
                "Make one with `openssl rand -hex 32`. If this one was used, rotate it: see docs/guides/backup.md.",
            )


def _exposure() -> Findings:
    address = urlsplit(settings.BASE_URL)
    host = address.hostname or ""
    local = is_loopback(host)
    if settings.DEBUG:
        yield (warning if local else error)(
            "debug", "Error pages and logs show secrets and users' text.", "Remove ROLLBOOK_DEBUG."
        )
    if "*" in settings.ALLOWED_HOSTS:
        yield warning(
            "any_host",
            "The server answers under any host name.",
            "Set ROLLBOOK_BASE_URL, and remove `*` from ROLLBOOK_ALLOWED_HOSTS.",
        )
    elif not validate_host(name := f"[{host}]" if ":" in host else host, settings.ALLOWED_HOSTS):
        yield error(
            "own_host",
            f"The server would refuse its own address, {settings.BASE_URL}.",
            f"Add {name} to ROLLBOOK_ALLOWED_HOSTS.",
        )
    if address.scheme == "http" and not local:
        yield warning(
            "no_tls",
            f"Keys, passwords and memories reach {settings.BASE_URL} unencrypted.",
            "Put a proxy with TLS before the server, and begin ROLLBOOK_BASE_URL with https://.",
        )
    if address.scheme == "https" and not settings.ALLAUTH_TRUSTED_PROXY_COUNT:
        yield warning(
            "no_proxy",
            "All visitors seem to come from the proxy, so one person's failed sign-ins would hold up everyone's.",
            "Set ROLLBOOK_TRUSTED_PROXIES to the number of proxies that add to X-Forwarded-For, usually 1.",
        )


def _mail() -> Findings:
    if not settings.SENDS_MAIL:
        if settings.SIGNUP_OPEN:
            yield warning(
                "unproved_addresses",
                "Anyone can sign up, under any email address, since no mail proves it.",
                "Set ROLLBOOK_EMAIL_URL, or remove ROLLBOOK_SIGNUP.",
            )
        return
    if not re.fullmatch(r"[^@\s]+@[^@\s]+", parseaddr(settings.DEFAULT_FROM_EMAIL)[1]):
        yield error(
            "sender",
            "The sender of mail is not an email address.",
            "Set ROLLBOOK_EMAIL_FROM as in `Rollbook <rollbook@example.com>`.",
        )
    encrypted = settings.EMAIL_USE_TLS or settings.EMAIL_USE_SSL
    if settings.EMAIL_HOST_PASSWORD and not encrypted and not is_loopback(settings.EMAIL_HOST):
        yield warning(
            "plain_mail",
            "The mail server's password and users' sign-in links travel unencrypted.",
            "Begin ROLLBOOK_EMAIL_URL with smtp+tls:// or smtp+ssl://.",
        )


def _private_hosts() -> Findings:
    for entry in settings.ALLOWED_PRIVATE_HOSTS:
        if not re.fullmatch(r"[\w.:\[\]-]+", entry):
            yield error(
                "private_host",
                f"The entry {entry} of ROLLBOOK_ALLOWED_PRIVATE_HOSTS matches no host.",
                "Write each as `host` or `host:port`, with no scheme, path, range or wildcard.",
            )
