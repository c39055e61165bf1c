"""A script that installs conda packages: `download.py CHANNEL PREFIX SPEC...`. On failure it prints one line."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from rattler import Client, Gateway, VirtualPackage, install, solve


async def download(channel: str, prefix: Path, specs: list[str]) -> None:
    scratch = prefix / "downloads"
    client = Client.default_client()
    gateway = Gateway(cache_dir=scratch / "index", client=client)
    records = await solve([channel], specs, gateway=gateway, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, cache_dir=scratch / "packages", client=client, show_progress=False)
    shutil.rmtree(scratch)


if __name__ == "__main__":
    status = 0
    try:
        asyncio.run(download(sys.argv[1], Path(sys.argv[2]), sys.argv[3:]))
    except Exception as error:  # The library's errors share no base class.
        print(" ".join(str(error).split())[:300], flush=True)
        status = 1
    # The library's threads can crash an interpreter that is shutting down, which would turn success into failure.
    os._exit(status)
