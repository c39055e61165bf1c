"""An import's time beside that of another checkout, such as an earlier release.

    python -m benchmarks.importing ../rollbook-0.1.0 [--rows 100000]

Each runs its own `benchmarks.entities` on the same generated rows, one after the other, so keep the machine quiet.
Vectors are left to the background job in both. The other checkout needs its own `make install`.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmarks.harness import set_up_django, temporary_home, verdict

if TYPE_CHECKING:
    from rollbook_core.tenants.actors import Actor


@contextmanager
def in_this_process() -> Iterator[Callable[[str], "Actor"]]:
    """The product's own code on a throwaway PostgreSQL. Gives a function that makes a tenant and its admin."""
    with temporary_home() as folder:
        set_up_django(folder)
        from django.core.management import call_command
        from django.db import connections

        from rollbook_core.api.authentication import identify
        from rollbook_ops.embedded.postgres import running_postgres
        from rollbook_ops.environment import home
        from team_app.services import create_tenant

        def new_admin(name: str) -> "Actor":
            return identify(create_tenant(name=name).api_key, "req_benchmark").actor

        with running_postgres(home):
            call_command("migrate", verbosity=0)
            yield new_admin
            connections.close_all()


def run_import(actor: "Actor", name: str, content: bytes, type_name: str, **options: Any) -> dict[str, Any]:
    from django.core.files.base import ContentFile

    from entities_app.services.importing import ImportOptions, import_file
    from rollbook_core.tenants.jobs.runner import run_job

    job = import_file(actor=actor, file=ContentFile(content, name), options=ImportOptions(type_name, **options))
    while job.finished_at is None:
        run_job(actor.tenant.id, job.id)
        with actor.transaction():
            job.refresh_from_db()
        if job.error:
            sys.exit(f"The import failed: {job.error}")
    return job.result or {}


def seconds_in(checkout: Path, rows: int) -> float:
    command = [str(checkout / ".venv/bin/python"), "-m", "benchmarks.entities", "--rows", str(rows)]
    lines = subprocess.check_output(command, cwd=checkout, text=True).splitlines()
    line = next(each.strip() for each in lines if each.strip().startswith(f"{rows:,} rows:"))
    print(f"{checkout}: {line}", flush=True)
    return float(line.split()[2].replace(",", ""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    arguments = parser.parse_args()
    other = arguments.checkout.resolve()
    ours = seconds_in(Path(__file__).parents[1], arguments.rows)
    verdict("This over the other", ours / seconds_in(other, arguments.rows), most=0.2)


if __name__ == "__main__":
    main()
