"""How the time and memory to read and chunk a PDF grow with its pages: `python -m benchmarks.large_pdf`."""

import os
import random
import resource
import sys
import tempfile
import textwrap
import time
from pathlib import Path

from reportlab.pdfgen.canvas import Canvas

from knowledge_app.chunking import chunk
from knowledge_app.parsing import parse
from rollbook_core.base.limits import MB, Limits
from rollbook_core.providers.local import default_embedder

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
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def peak_megabytes(who: int) -> float:
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / MB


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "rollbook.settings")
    embedder = default_embedder()
    embedder.count_tokens("Load the tokenizer before timing.")
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        for pages in (100, 1_000):
            path = Path(folder, f"{pages}.pdf")
            write_pdf(path, pages)
            start = cpu_seconds()
            parsed = parse(path, path.name, limits=Limits(), seconds=3_600, memory_bytes=1_000 * MB)
            chunks = chunk(parsed.blocks, window=embedder.window, count_tokens=embedder.count_tokens)
            seconds[pages] = cpu_seconds() - start
            print(f"{pages:>5} pages: {len(chunks)} chunks, {seconds[pages]:.1f} s of CPU")
    print(f"Ratio: {seconds[1_000] / seconds[100]:.1f}")
    parser, caller = peak_megabytes(resource.RUSAGE_CHILDREN), peak_megabytes(resource.RUSAGE_SELF)
    print(f"Peak memory: parser at most {parser:.0f} MB, caller {caller:.0f} MB")


if __name__ == "__main__":
    main()
