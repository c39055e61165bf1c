"""Where the server's keys come from: the environment, or else the home. Settings import this."""

import os
from collections.abc import Mapping
from pathlib import Path

from rollbook_core.base.keys import Purpose, fingerprint, hold_keys
from rollbook_ops.home import Home, StartError
from rollbook_ops.private_files import replacing

FALLBACKS = "ROLLBOOK_SECRET_KEY_FALLBACKS"


def keys_for(purpose: Purpose, home: Home) -> list[str]:
    """The one that writes comes first."""
    keys = given_keys(purpose) or [line.strip() for line in home.secret(purpose).splitlines() if line.strip()]
    if not keys:
        raise StartError(f"{home.folder('secrets') / purpose} is empty: put back the key, or set {purpose.variable}.")
    return keys


def given_keys(purpose: Purpose, variables: Mapping[str, str] = os.environ) -> list[str]:
    """Those in the environment."""
    if purpose != Purpose.SECRET:
        keys = variables.get(purpose.variable, "").split(",")
    else:
        keys = [variables.get(purpose.variable, ""), *variables.get(FALLBACKS, "").split(",")]
        if not keys[0].strip() and variables.get(FALLBACKS):
            raise StartError(f"{FALLBACKS} is set without {purpose.variable}: set both, or neither.")
    keys = [key.strip() for key in keys if key.strip()]
    if not all(key.isprintable() for key in keys):
        raise StartError(f"{purpose.variable} holds a line break or another character that no key has. Copy it again.")
    return keys


def keep_keys(purpose: Purpose, keys: list[str], home: Home) -> None:
    """Make these the home's keys, and this process's."""
    _write(home.folder("secrets") / purpose, keys)
    hold_keys(purpose, keys)


def set_keys_aside(purpose: Purpose, home: Home) -> None:
    """Copy them before others take their place, since another database may still need them."""
    keys = keys_for(purpose, home)
    _write(home.folder("secrets") / f"{purpose}.replaced-{fingerprint(keys[0])}", keys)


def as_variables(keys: Mapping[Purpose, list[str]]) -> dict[str, str]:
    """The environment that gives a process these keys."""
    first, *others = keys[Purpose.SECRET]
    lists = {purpose.variable: ",".join(keys[purpose]) for purpose in Purpose}
    return lists | {Purpose.SECRET.variable: first} | ({FALLBACKS: ",".join(others)} if others else {})


def _write(path: Path, keys: list[str]) -> None:
    try:
        with replacing(path) as file:
            file.write("\n".join(keys).encode())
    except OSError as error:
        raise StartError(f"Cannot write {path} ({error.strerror}).") from error
