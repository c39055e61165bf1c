"""Where an adapter keeps what its framework stores."""

from rollbook_client._client import Rollbook
from rollbook_client._errors import Forbidden
from rollbook_client._paths import below, covers


def checked_root(client: Rollbook, root: str | None, *, read_only: bool = False) -> str:
    """By default `/` if the key may write there, or else its home scope.

    Frameworks swallow errors or raise them deep in a run, so a root that the key cannot use is refused here.
    """
    me = client.me()
    writable = ["/"] if me.admin else [grant.path for grant in me.scopes if grant.access == "write"]
    default = "/" if "/" in writable else me.home_scope or "/"
    path = default if root is None else below(None, root)
    if read_only:
        held = writable + [grant.path for grant in me.scopes]
        if not any(covers(each, path) or covers(path, each) for each in held):
            raise Forbidden(f"{me.name} may not read {path}. Pass a root that it may read, or grant it this one.")
    elif not any(covers(each, path) for each in writable):
        choice = f"Pass a root within {' or '.join(writable)}, or grant" if writable else "Grant"
        raise Forbidden(f"{me.name} may not write to {path}. {choice} it write access there.")
    return path
