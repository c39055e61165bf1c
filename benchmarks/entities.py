"""How importing and reading records scale: `python -m benchmarks.entities [--rows 100000]`.

Everything runs in this process, on a throwaway PostgreSQL, so that its peak memory is the import's own.
Vectors are left to the background job, which is not run.
"""

import argparse
import random
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.harness import set_up_django, temporary_home

FEW = 1_000
ROUNDS = 40
COLUMNS = ["id", "name", "email", "phone", "company", "tier", "language", "tags"]
SYLLABLES = "an bo chi da em fo gia ha il jo ka lan mi no ol pha qua ro sa thu ul vi wen xu ya zo".split()  # noqa: SIM905


def customers(count: int) -> Iterator[list[str]]:
    draw = random.Random(0)

    def word() -> str:
        return "".join(draw.choices(SYLLABLES, k=3)).title()

    for number in range(count):
        contact = [f"c{number}@{word().lower()}.example", f"+8490{number:07}"]
        kind = [draw.choice(["gold", "silver", "bronze"]), draw.choice(["en", "vi", "zh"]), "b2b; newsletter"]
        yield [f"C{number}", f"{word()} {word()}", *contact, f"{word()} Ltd", *kind]


def import_customers(folder: Path, count: int) -> str:
    """Import into a new tenant, and return its admin's key."""
    from django.core.files import File

    from entities_app.services.importing import ImportOptions, import_file
    from rollbook_core.api.authentication import identify
    from rollbook_core.base.limits import MB
    from rollbook_core.spreadsheets import write_csv
    from rollbook_core.tenants.jobs.runner import run_job
    from team_app.services import create_tenant

    path = folder / f"{count}.csv"
    with path.open("w+b") as file:
        file.writelines(write_csv(COLUMNS, customers(count)))
        file.flush()
        key = create_tenant(name=f"rows-{count}").api_key
        actor = identify(key, "req_benchmark").actor
        job = import_file(actor=actor, file=File(file), options=ImportOptions("customer"))
    start, cpu = time.perf_counter(), time.process_time()
    while job.finished_at is None:
        run_job(actor.tenant.id, job.id)
        with actor.transaction():
            job.refresh_from_db()
        if job.error:
            sys.exit(f"The import failed: {job.error}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / MB
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    created = (job.result or {})["created"]
    print(f"{created:>7,} rows: {seconds:.0f} s ({cpu:.0f} s of CPU here), peak memory {peak:.0f} MB", flush=True)
    return key


def compare_reads(keys: dict[int, str]) -> None:
    """The two tenants take turns, so that other load on the machine weighs on both alike."""
    from django.test import Client

    client, draw = Client(SERVER_NAME="localhost"), random.Random(0)
    listed = "/entities?type=customer"
    reads: dict[str, Callable[[int], str]] = {
        "One record": lambda size: f"/entities/customer/C{draw.randrange(size)}",
        "A list page": lambda size: listed,
        "Sorted by name": lambda size: f"{listed}&sort=name",
        "Sorted by a field": lambda size: f"{listed}&sort=-company",
        "A common value": lambda size: f'{listed}&filter={{"tier":"gold"}}',
        "A rare value": lambda size: f'{listed}&filter={{"phone":"%2B8490{draw.randrange(size):07}"}}',
    }
    for label, path in reads.items():
        seconds: dict[int, list[float]] = {size: [] for size in keys}
        for _ in range(ROUNDS):
            for size, key in keys.items():
                start = time.perf_counter()
                response = client.get(f"/api/v1{path(size)}", headers={"X-Api-Key": key})
                seconds[size].append(time.perf_counter() - start)
                if response.status_code != 200:
                    sys.exit(f"{label}: {response.content!r}")
        few, many = (statistics.median(each) * 1000 for each in seconds.values())
        print(f"{label:<18} {few:6.1f} ms among {FEW:,}, {many:6.1f} ms among all: ratio {many / few:.2f}", flush=True)


def measure(folder: Path, rows: int) -> None:
    from django.core.management import call_command
    from django.db import connections

    from rollbook_ops.embedded.postgres import running_postgres
    from rollbook_ops.environment import home

    with running_postgres(home):
        call_command("migrate", verbosity=0)
        keys = {count: import_customers(folder, count) for count in sorted({FEW, max(rows // 10, FEW), rows})}
        with connections["owner"].cursor() as cursor:
            # Autovacuum does the same within a minute of an import.
            cursor.execute("ANALYZE")
        compare_reads({FEW: keys[FEW], rows: keys[rows]})
        connections.close_all()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = parser.parse_args().rows
    if rows <= FEW:
        parser.error(f"--rows must be more than {FEW:,}.")
    with temporary_home() as home:
        set_up_django(home)
        measure(Path(home), rows)


if __name__ == "__main__":
    main()
