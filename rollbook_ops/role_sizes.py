"""The variables that say how many processes and threads a role has. The commands read them, and the doctor checks."""

import os

import click

ROLE_SIZE = click.IntRange(1)
DEFAULT_ROLE_SIZES = {
    "ROLLBOOK_WEB_PROCESSES": min(os.cpu_count() or 1, 4),
    "ROLLBOOK_WEB_THREADS": 8,
    "ROLLBOOK_WORKER_THREADS": 4,
    "ROLLBOOK_BULK_THREADS": 2,
}
