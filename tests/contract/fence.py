"""Keeps a process from looking up or calling any host but the loopback ports that it is given.

python -m tests.contract.fence PORT LOG ARGUMENTS... runs `rollbook ARGUMENTS...` behind it.
"""

import sys
from pathlib import Path

LOOPBACK = "127.0.0.1"
LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")


def raise_fence(ports, log):
    """It cannot be taken down again. Each attempt fails, and leaves a line in `log`."""

    def watch(event, arguments):
        if event in LOOKUPS:
            target, allowed = arguments[0], arguments[0] in (LOOPBACK, LOOPBACK.encode())
        elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
            target, allowed = arguments[1], arguments[1][0] == LOOPBACK and arguments[1][1] in ports
        else:
            return
        if not allowed:
            with log.open("a") as file:
                print(event, repr(target), file=file)
            raise PermissionError(f"{target!r} is outside the fence.")

    sys.addaudithook(watch)


if __name__ == "__main__":
    port, log, *arguments = sys.argv[1:]
    raise_fence({int(port)}, Path(log))

    from rollbook.cli import main

    main(arguments, prog_name="rollbook")
