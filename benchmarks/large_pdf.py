"""How the time and memory from upload to ready grow with a PDF's pages: `python -m benchmarks.large_pdf`."""

import argparse
import os
import random
import resource
import sys
import tempfile
import textwrap
import time
from pathlib import Path

from django.core.files import File
from reportlab.pdfgen.canvas import Canvas

from rollbook.cli import startup
from rollbook_core.base.limits import MB
from rollbook_ops.home import Home

WORDS = "the order ships from our warehouse within three days unless a customer asks for an invoice first".split()  # noqa: SIM905


def write_pdf(path: Path, pages: int) -> None:
    draw = random.Random(0)
    canvas = Canvas(str(path))
    for number in range(1, pages + 1):
        canvas.setFont("Helvetica", 16)
        canvas.drawString(60, 790, f"Section {number}")
        canvas.setFont("Helvetica", 10)
        text = " ".join(" ".join(draw.choices(WORDS, k=14)).capitalize() + "." for _ in range(40))
        for index, line in enumerate(textwrap.wrap(text, 95)):
            canvas.drawString(60, 760 - 14 * index, line)
        canvas.showPage()
    canvas.save()


def cpu_seconds() -> float:
    """Of this process and its parsers, without the database's."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def peak_megabytes(who: int) -> float:
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / MB


def ingest(path: Path) -> int:
    """Upload a file and do the worker's job in this process. Gives the number of chunks."""
    from knowledge_app.services.collections import create_collection
    from knowledge_app.services.uploads import add_file
    from rollbook_core.tenants.actors import system_actor
    from rollbook_core.tenants.jobs.runner import run_job
    from rollbook_core.tenants.models import Tenant
    from team_app.services import create_tenant

    actor = system_actor(Tenant.objects.get(name=create_tenant(name=f"pages-{path.stem}", email=None).tenant))
    create_collection(actor=actor, name="benchmark")
    with path.open("rb") as file:
        version = add_file(actor=actor, collection="benchmark", file=File(file, path.name)).latest
    assert version.job_id
    run_job(actor.tenant.id, version.job_id)
    with actor.transaction():
        version.refresh_from_db()
    if version.status != "ready":
        sys.exit(f"{path.name} ended as {version.status}: {version.error}")
    return version.chunk_count


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--pages", type=int, default=100, help="of the smaller file; the larger has ten times as many")
    small = options.parse_args().pages
    large = 10 * small
    for name in ("DATABASE_URL", "REDIS_URL"):
        os.environ.pop(name, None)
    elapsed, cpu = {}, {}
    with tempfile.TemporaryDirectory(prefix="rollbook-benchmark-") as folder:
        os.environ["ROLLBOOK_HOME"] = folder
        home = Home.from_environment()
        with startup.running_django(home, broker=True):
            startup.migrate(home)
            # The one-page file loads the embedder, so that neither of the others pays for that.
            for pages in (1, small, large):
                path = Path(folder, f"{pages}.pdf")
                write_pdf(path, pages)
                start, cpu_start = time.perf_counter(), cpu_seconds()
                chunks = ingest(path)
                elapsed[pages], cpu[pages] = time.perf_counter() - start, cpu_seconds() - cpu_start
                print(
                    f"{pages:>5} pages: {chunks} chunks, {elapsed[pages]:.1f} s, {cpu[pages]:.1f} s of CPU", flush=True
                )
            parser, worker = peak_megabytes(resource.RUSAGE_CHILDREN), peak_megabytes(resource.RUSAGE_SELF)
    print(f"Ratio: {elapsed[large] / elapsed[small]:.1f} in time, {cpu[large] / cpu[small]:.1f} in our own CPU")
    print(f"Peak memory: worker {worker:.0f} MB, parser at most {parser:.0f} MB")


if __name__ == "__main__":
    main()
