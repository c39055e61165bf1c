"""The opaque ids that leave the server. Rows link to each other by bigint keys, which never do."""

import base64
import secrets
import time


def new_id(prefix: str) -> str:
    """An id such as `mem_06fm2k…`. It begins with the time, so that new ids land on the same index pages."""
    moment = (time.time_ns() // 1_000_000).to_bytes(6, "big")
    return f"{prefix}_{base64.b32hexencode(moment + secrets.token_bytes(9)).decode().lower()}"
