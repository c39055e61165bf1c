"""Where the server's keys come from: the environment, or else the home. Settings import this."""

import os
from collections.abc import Mapping

from rollbook.home import Home, StartError
from rollbook_core.base.keys import Purpose

FALLBACKS = "ROLLBOOK_SECRET_KEY_FALLBACKS"


def keys_for(purpose: Purpose, home: Home) -> list[str]:
    """The one that writes comes first."""
    return given_keys(purpose) or home.secret(purpose).split()


def given_keys(purpose: Purpose) -> list[str]:
    """Those in the environment."""
    if purpose != Purpose.SECRET:
        return _listed(purpose.variable)
    first, others = os.environ.get(purpose.variable, "").strip(), _listed(FALLBACKS)
    if others and not first:
        raise StartError(f"{FALLBACKS} is set without {purpose.variable}: set both, or neither.")
    return [first, *others] if first else []


def as_variables(keys: Mapping[Purpose, list[str]]) -> dict[str, str]:
    """The environment that gives a process these keys."""
    first, *others = keys[Purpose.SECRET]
    lists = {purpose.variable: ",".join(keys[purpose]) for purpose in Purpose}
    return lists | {Purpose.SECRET.variable: first} | ({FALLBACKS: ",".join(others)} if others else {})


def _listed(variable: str) -> list[str]:
    return [key.strip() for key in os.environ.get(variable, "").split(",") if key.strip()]
