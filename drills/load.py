"""A steady, light load. It ends by itself, even if nobody stops it."""

import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from drills.ledger import Ledger

WRITE_PAUSE_SECONDS = 0.3
UPLOAD_PAUSE_SECONDS = 1.5
MOST_WRITES = 400
"""Of one thread."""


@contextmanager
def steady_load(ledgers: Sequence[Ledger]) -> Iterator[None]:
    """Each tenant gets one thread of memories and messages, and one of documents and imports."""
    stopped = threading.Event()

    def repeat(writes: Sequence[Callable[[], object]], pause: float) -> None:
        for write in itertools.islice(itertools.cycle(writes), MOST_WRITES):
            write()
            if stopped.wait(pause):
                return

    with ThreadPoolExecutor(2 * len(ledgers)) as pool:
        threads = [pool.submit(repeat, [each.remember, each.say], WRITE_PAUSE_SECONDS) for each in ledgers]
        threads += [pool.submit(repeat, [each.upload, each.import_records], UPLOAD_PAUSE_SECONDS) for each in ledgers]
        try:
            yield
        finally:
            stopped.set()
    for thread in threads:
        thread.result()
