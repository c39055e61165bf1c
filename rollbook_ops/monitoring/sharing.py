"""How the processes of one web server add up their metrics."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"


@contextmanager
def shared_counts() -> Iterator[None]:
    """Give them a folder to count in. Enter this before `prometheus_client` is imported, which looks only once."""
    if not os.environ.get("ROLLBOOK_METRICS_TOKEN"):
        yield
        return
    os.environ[FOLDER_VARIABLE] = folder = tempfile.mkdtemp(prefix="rollbook-metrics-")
    parent = os.getpid()
    try:
        yield
    finally:
        # A forked process that ends leaves this block too.
        if os.getpid() == parent:
            shutil.rmtree(folder, ignore_errors=True)
