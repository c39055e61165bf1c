"""Rollbook beside LangGraph's store, mem0, CrewAI's memory and Hindsight, on LoCoMo (Maharana et al., 2024).

    make peers
    python -m benchmarks.peers locomo.json [--chart peers.svg] [--only rollbook mem0] [--conversations 1]

Each system stores the same turns and is asked the same questions, one at a time. All use one PostgreSQL (but for
CrewAI, which cannot) and get their MiniLM vectors from one warmed server, so the model's time is left out. No system
has a language model. The settings of each are in benchmarks/peers/systems.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.locomo import Conversation, read_conversation
from benchmarks.peers.chart import chart
from benchmarks.peers.child import CHECKOUT, python_of
from benchmarks.peers.embeddings import serving
from benchmarks.peers.entrants import ENTRANTS, Entrant
from benchmarks.peers.figures import Figures, report
from benchmarks.peers.measuring import Bench
from rollbook.cli.startup import interrupt_on_signals
from rollbook_core.providers.embedding import EmbedderUnavailable
from rollbook_core.providers.local import LocalEmbedder
from rollbook_core.providers.model_files import ENGLISH_MODEL
from rollbook_ops.embedded.postgres import running_postgres
from rollbook_ops.home import Home, StartError, cache_folder


def read_conversations(data: Path, most: int | None) -> list[Conversation]:
    try:
        samples = json.loads(data.read_bytes())[:most]
        conversations = [read_conversation(sample, f"talk-{n:04}", bare=False) for n, sample in enumerate(samples)]
    except (OSError, ValueError, LookupError, TypeError) as error:
        sys.exit(f"{data} cannot be read as LoCoMo conversations: {type(error).__name__}: {error}")
    if not any(conversation.questions for conversation in conversations):
        sys.exit(f"{data} has no question with evidence.")
    return conversations


def installed_version(entrant: Entrant, environments: Path) -> str:
    python = python_of(environments, entrant.peer)
    script = f"from importlib.metadata import version; print(version({entrant.package!r}))"
    try:
        version = subprocess.check_output([python, "-I", "-c", script], text=True, stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        sys.exit(f"{entrant.package} is not installed in {python.parents[1]}: run `make peers`.")
    return f"{entrant.package} {version.strip()}"


def measure(entrants: Sequence[Entrant], conversations: Sequence[Conversation], environments: Path) -> list[Figures]:
    """A system that fails is left out, so that the others' minutes are not lost."""
    model = LocalEmbedder(ENGLISH_MODEL, cache_folder() / "models")
    measured = []
    with (
        tempfile.TemporaryDirectory(prefix="rollbook-peers-") as folder,
        running_postgres(Home(folder)),
        serving(model.embed) as embeddings,
    ):
        bench = Bench(Home(folder), embeddings, environments, conversations)
        for entrant in entrants:
            print(f"{entrant.label}...", file=sys.stderr)
            start = time.monotonic()
            try:
                measured.append(bench.measure(entrant))
            except (Exception, SystemExit) as error:  # The harness exits on an HTTP error.
                print(f"  {type(error).__name__}: {error}", file=sys.stderr)
            else:
                print(f"  done in {time.monotonic() - start:.0f} s", file=sys.stderr)
    return measured


def parse_arguments() -> argparse.Namespace:
    keys = [entrant.key for entrant in ENTRANTS]
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.peers", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="a JSON file of LoCoMo conversations")
    parser.add_argument("--only", nargs="+", choices=keys, default=keys, metavar="SYSTEM", help=", ".join(keys))
    parser.add_argument("--conversations", type=int, metavar="N", help="use only the first N")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw the figures into this file")
    parser.add_argument(
        "--environments", type=Path, default=CHECKOUT, metavar="FOLDER", help="the checkout where `make peers` ran"
    )
    arguments = parser.parse_args()
    if arguments.conversations is not None and arguments.conversations < 1:
        parser.error("--conversations must be 1 or more")
    if arguments.chart and (arguments.chart.is_dir() or not os.access(arguments.chart.parent, os.W_OK)):
        parser.error(f"--chart must name a file in a folder that can be written to, and {arguments.chart} does not")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    conversations = read_conversations(arguments.data, arguments.conversations)
    entrants = [entrant for entrant in ENTRANTS if entrant.key in arguments.only]
    environments = arguments.environments.resolve()
    versions = dict.fromkeys(installed_version(entrant, environments) for entrant in entrants if entrant.peer)
    interrupt_on_signals()
    try:
        measured = measure(entrants, conversations, environments)
    except (StartError, EmbedderUnavailable) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Stopped.")
    caption = (
        f"LoCoMo, {sum(len(each.memories) for each in conversations):,} turns and "
        f"{sum(len(each.questions) for each in conversations):,} questions, on {os.cpu_count()} cores. "
        "Retrieval only: no language model, and the embedder's time is left out."
    )
    print(caption, ", ".join(versions), "", report(measured), sep="\n")
    if len(measured) < len(entrants):
        sys.exit(f"Not every system ran{', so no chart is drawn' if arguments.chart else ''}.")
    if arguments.chart:
        arguments.chart.write_text(chart(measured, caption))


if __name__ == "__main__":
    main()
