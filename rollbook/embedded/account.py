"""The account that PostgreSQL and Valkey run as: the caller's own, or `nobody` in place of root."""

import os
import pwd
from pathlib import Path
from typing import Any

from rollbook.home import StartError, is_root


def server_options(folder: Path) -> dict[str, Any]:
    """Arguments for `subprocess` that run a server in `folder`, which becomes the server account's.

    A process enters its folder before it gives up root, so the folders above may stay closed to it.
    """
    options: dict[str, Any] = {"cwd": folder, "env": {"PATH": os.defpath, "LC_ALL": "C"}}
    if not is_root():
        return options
    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise StartError("PostgreSQL refuses root and there is no `nobody` account: run as another user.") from None
    if folder.stat().st_uid != nobody.pw_uid:
        for path in [*folder.rglob("*"), folder]:
            os.chown(path, nobody.pw_uid, nobody.pw_gid, follow_symlinks=False)
    return options | {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def path_for_server(folder: Path) -> str:
    """An absolute name for the folder that a server runs in, which leads through none of the folders above it."""
    own_folder = "/proc/self/cwd"
    return own_folder if is_root() and Path(own_folder).exists() else str(folder)
