"""`python -m drills [NAME...]`."""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path

import httpx2
from rich.console import Console
from rich.table import Table
from rich.text import Text

from drills.claims import CLAIMS
from drills.cluster import Cluster, running_cluster
from drills.expectations import Failure
from drills.faults import FAULTS
from drills.trial import Trial
from rollbook.cli.startup import interrupt_on_signals
from rollbook_ops.home import StartError

DRILLS = CLAIMS | FAULTS


def main() -> int:
    listing = "\n".join(f"  {name:13} {drill.__doc__}" for name, drill in DRILLS.items())
    parser = argparse.ArgumentParser(
        prog="python -m drills",
        description="Start a cluster on loopback, break it, and check that nothing is lost.",
        epilog=f"drills:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="the drills to run; by default all")
    parser.add_argument("--keep", action="store_true", help="keep the logs even if all pass")
    arguments = parser.parse_args()
    names = list(dict.fromkeys(arguments.names or DRILLS))
    if unknown := [name for name in names if name not in DRILLS]:
        parser.error(f"there is no drill {unknown[0]}; choose from {', '.join(DRILLS)}")

    interrupt_on_signals()
    folder = Path(tempfile.mkdtemp(prefix="rollbook-drills-"))
    passed = False
    try:
        print("Starting the cluster. The first run downloads its programs.", flush=True)
        with running_cluster(folder) as cluster:
            passed = _run(cluster, names)
    except (Failure, StartError) as error:
        print(f"The cluster did not start: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
    if passed and not arguments.keep:
        shutil.rmtree(folder)
    else:
        print(f"The logs are in {folder}/*/logs.")
    return 0 if passed else 1


def _run(cluster: Cluster, names: list[str]) -> bool:
    """Stops at the first failure, since what that leaves behind would fail the drills after it."""
    table = Table("Drill", "Result", "Writes", "Retries", "Jobs", "Jobs rerun", "Seconds", "Seen")
    passed = 0
    for name in names:
        print(f"{name}: {DRILLS[name].__doc__}", flush=True)
        began = time.monotonic()
        try:
            trial = Trial(cluster)
            seen = DRILLS[name](trial)
            trial.check()
        except (Failure, StartError, httpx2.TransportError) as error:
            table.add_row(name, "FAILED", *[""] * 4, f"{time.monotonic() - began:.0f}", Text(str(error)))
            break
        counts = (trial.writes, trial.setbacks.total(), trial.jobs(), trial.jobs("failures > 0"))
        table.add_row(name, "ok", *map(str, counts), f"{time.monotonic() - began:.0f}", seen)
        passed += 1
    Console(width=None if sys.stdout.isatty() else 160).print(table)
    print(f"drills: {passed} passed, {table.row_count - passed} failed, {len(names) - table.row_count} skipped")
    return passed == len(names)


if __name__ == "__main__":
    sys.exit(main())
