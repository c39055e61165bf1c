"""Reading variables. A blank one counts as not set, and a wrong one stops the start with a sentence that names it."""

import math
import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from rollbook_ops.home import Home

_SWITCH = dict.fromkeys(("true", "on", "yes", "1"), True) | dict.fromkeys(("false", "off", "no", "0"), False)


class Environment(environ.Env):  # type: ignore[misc]
    """django-environ alone reads `ture` as off and `5m` as 5, and takes a password that begins with `$` for a name."""

    def __init__(self) -> None:
        super().__init__()
        self.names_read: set[str] = set()

    def get_value(self, var: str, cast: Any = None, default: Any = None, parse_default: bool = False) -> Any:
        self.names_read.add(var)
        text = os.environ.get(var, "")
        if not text.strip():
            return default
        if cast is bool:
            return _SWITCH[self.choice(var, list(_SWITCH))]
        if cast in (int, float):
            return _number(var, text, cast)
        if cast is list:
            return [part.strip() for part in text.split(",") if part.strip()]
        return self.parse_value(text, cast)

    def positive(self, var: str, default: Any, cast: type = int) -> Any:
        """A number for which 0 would make no sense."""
        if value := self.get_value(var, cast, default):
            return value
        raise ImproperlyConfigured(f"{var} must be more than 0. Without it, it is {default}.")

    def choice(self, var: str, choices: Sequence[str], default: str = "") -> str:
        text: str = self.str(var, default).strip().lower()
        if text not in choices:
            raise ImproperlyConfigured(f"{var} must be one of {', '.join(choices)}, not {text!r}.")
        return text


def require_url(name: str, schemes: Sequence[str], example: str) -> None:
    """The refusal leaves the value out, since it may hold a password."""
    if not (url := env.str(name, "")):
        return
    if not url.startswith(tuple(f"{scheme}://" for scheme in schemes)):
        starts = " or ".join(f"{scheme}://" for scheme in schemes)
        raise ImproperlyConfigured(f"{name} must start with {starts}, as in {example}.")
    try:
        parts = urlsplit(url)
        # libpq takes several hosts, and tries them in turn.
        ports = [urlsplit(f"//{host}").port for host in parts.netloc.rpartition("@")[2].split(",")]
        readable = 0 not in ports and not parts.fragment and "@" not in parts.path
    except ValueError:
        readable = False
    if not readable:
        raise ImproperlyConfigured(f"{name} must be a URL such as {example}, with its password percent-encoded.")


def _number(name: str, text: str, cast: type) -> Any:
    try:
        value = cast(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        kind = "a whole number" if cast is int else "a number"
        raise ImproperlyConfigured(f"{name} must be {kind} without a sign or a unit, not {text!r}.")
    return value


env = Environment()
home = Home.from_environment()
