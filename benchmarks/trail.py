"""How sealing, verification, export and import grow with a trail's events: `python -m benchmarks.trail`."""

import argparse
import os
import resource
import tempfile
import time
from collections.abc import Callable
from typing import IO, TYPE_CHECKING

from benchmarks.large_pdf import peak_megabytes
from rollbook.cli import startup
from rollbook_ops.home import Home

if TYPE_CHECKING:
    from rollbook_core.tenants.actors import Actor

BATCH = 1_000


def sealed_tenant(events: int) -> "Actor":
    from rollbook_core.audit.sealing import seal_all
    from rollbook_core.audit.trail import Change, record
    from rollbook_core.base.ids import new_id
    from rollbook_core.tenants.actors import system_actor
    from rollbook_core.tenants.models import Tenant
    from team_app.services import create_tenant

    actor = system_actor(Tenant.objects.get(name=create_tenant(name=f"events-{events}").tenant))
    for _ in range(events // BATCH):
        with actor.transaction():
            record(actor, *(Change("memory.updated", new_id("mem"), 2, ["content"]) for _ in range(BATCH)))
        started = time.perf_counter()
        seal_all()
    print(f"{events:>9,}  sealing the last {BATCH:,} events: {(time.perf_counter() - started) * 1000:.0f} ms")
    return actor


def steps(actor: "Actor", file: IO[bytes]) -> dict[str, Callable[[], object]]:
    from governance_app.archive.exporting import export_tenant
    from governance_app.archive.importing import import_tenant
    from rollbook_core.audit.verifying import verify
    from rollbook_core.base.ids import new_id

    def check() -> None:
        assert verify(actor=actor).ok

    def export() -> None:
        file.seek(0)
        file.truncate()
        export_tenant(actor=actor, file=file)

    return {"verify": check, "export": export, "import": lambda: import_tenant(file=file, name=new_id("copy"))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[20_000, 200_000], help=f"each {BATCH:,} or more")
    sizes = parser.parse_args().events
    if min(sizes) < BATCH:
        parser.error(f"Give at least {BATCH:,} events.")
    with tempfile.TemporaryDirectory(prefix="rollbook-benchmark-") as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ["ROLLBOOK_HOME"] = folder
        with startup.running_django(Home(folder)), tempfile.TemporaryFile() as file:
            startup.migrate(Home(folder))
            for events in sorted(sizes):
                for name, step in steps(sealed_tenant(events), file).items():
                    started = time.perf_counter()
                    step()
                    seconds, megabytes = time.perf_counter() - started, peak_megabytes(resource.RUSAGE_SELF)
                    print(f"{events:>9,}  {name}: {seconds:.1f} s, peak so far {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
