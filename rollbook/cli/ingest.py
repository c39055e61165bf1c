"""`rollbook ingest`."""

import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click
from django.core.files import File
from django.db import connection

from rollbook.cli import startup
from rollbook.cli.console import notice
from rollbook.cli.tenant import named_tenant
from rollbook_core.base.errors import Problem
from rollbook_core.base.text import clean_name
from rollbook_ops.home import Home

if TYPE_CHECKING:
    from rich.progress import Progress

    from knowledge_app.models import DocumentVersion
    from rollbook_core.tenants.actors import Actor

POLL_SECONDS = 0.3


@click.command()
@click.argument("tenant")
@click.argument("collection")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--private", is_flag=True, help="If the collection is new, keep it from agents until they are granted it."
)
@click.option("--encoding", help="Of the text files, such as windows-1258. The default is to detect each one's.")
def ingest(tenant: str, collection: str, paths: Sequence[Path], private: bool, encoding: str | None) -> None:
    """Add files and folders to a collection, and wait until they are searchable.

    A file's title is its path within the folder given. Run it again to pick up new and changed files.
    """
    files = titled_files(paths)
    home = Home.from_environment()
    startup.interrupt_on_signals()
    with startup.running_django(home, broker=True):
        startup.migrate(home, only_if_behind=True)
        failed = ingest_files(tenant, collection, files, private=private, encoding=encoding)
    raise click.exceptions.Exit(1 if failed else 0)


def titled_files(paths: Sequence[Path]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for title, path in (found for given in paths for found in _files_at(given)):
        if not files.setdefault(title, path).samefile(path):
            raise click.UsageError(
                f"{files[title]} and {path} would both have the title {title}. Give the folder that holds both."
            )
    if not files:
        raise click.UsageError("There are no files here. Hidden ones are left out.")
    return files


def ingest_files(
    tenant: str, collection: str, files: dict[str, Path], *, private: bool = False, encoding: str | None = None
) -> int:
    """Print what needs attention and a summary, and return how many files failed."""
    from rich.console import Console
    from rich.progress import Progress

    from knowledge_app.services.uploads import add_file
    from rollbook_core.reading.source import clean_encoding

    encoding = clean_encoding(encoding)
    actor, collection = _admin_of(tenant), clean_name(collection, field="collection")
    _ensure_collection(actor, collection, private)
    failures, ids = {}, []
    with Progress(console=Console(stderr=True)) as bars:
        for title, path in bars.track(files.items(), description="Uploading"):
            try:
                with path.open("rb") as file:
                    document = add_file(
                        actor=actor, collection=collection, file=File(file, path.name), title=title, encoding=encoding
                    )
                ids.append(document.latest_id)
            except (Problem, OSError) as error:
                failures[click.format_filename(title)] = str(error)
        versions = _follow(actor, ids, bars)
    for version in versions:
        if version.error:
            failures[version.document.title] = version.error["detail"]
        for warning in version.warnings:
            click.echo(f"warning: {version.document.title}: {warning}")
    for title, detail in failures.items():
        click.echo(f"failed: {title}: {detail}")
    unchanged = sum(version.request_id != actor.request_id and not version.error for version in versions)
    click.echo(f"{len(files) - unchanged - len(failures)} added, {unchanged} unchanged, {len(failures)} failed.")
    return len(failures)


def _files_at(given: Path) -> Iterator[tuple[str, Path]]:
    if not given.is_dir():
        yield given.name, given
        return
    for path in sorted(given.rglob("*")):
        inside = path.relative_to(given)
        # Office keeps a `~$` file beside each one that is open.
        if path.is_file() and not any(part.startswith((".", "~$")) for part in inside.parts):
            yield inside.as_posix(), path


def _admin_of(name: str) -> "Actor":
    from rollbook_core.tenants.actors import system_actor

    return system_actor(named_tenant(name))


def _ensure_collection(actor: "Actor", name: str, private: bool) -> None:
    from knowledge_app.selectors import readable_collections
    from knowledge_app.services.collections import create_collection

    with actor.transaction():
        found = readable_collections(actor).filter(name=name).first()
    if found is None:
        create_collection(actor=actor, name=name, shared=not private)
        notice(f"Created the collection {name}, which {'no agent reads yet' if private else 'all agents read'}.")
    elif private and found.shared:
        raise click.UsageError(f"All agents read the collection {name}. Choose another, or leave out --private.")


def _follow(actor: "Actor", ids: list[int], bars: "Progress") -> list["DocumentVersion"]:
    """Wait for these versions. Their jobs also run here, so that no server has to be up."""
    from knowledge_app.models import DocumentVersion

    versions = DocumentVersion.objects.filter(id__in=ids).select_related("job", "document").order_by("id")
    bar = bars.add_task("Reading", total=len(ids))
    worker = threading.Thread()
    while True:
        with actor.transaction():
            waiting = list(versions.filter(status__in=DocumentVersion.UNFINISHED))
            if not waiting:
                bars.update(bar, completed=len(ids))
                finished = list(versions)
                break
        bars.update(bar, completed=len(ids) - sum(1 - version.progress for version in waiting))
        if not worker.is_alive():
            worker = threading.Thread(target=_work, args=(waiting,), daemon=True)
            worker.start()
        time.sleep(POLL_SECONDS)
    if worker.is_alive():
        worker.join()
    return finished


def _work(versions: Sequence["DocumentVersion"]) -> None:
    """A job that a server's worker holds, or that is not due yet, is passed over."""
    from rollbook_core.tenants.jobs.runner import run_job

    for version in versions:
        if version.tenant_id and version.job_id:
            run_job(version.tenant_id, version.job_id)
    connection.close()
