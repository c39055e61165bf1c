"""What masking finds in conversations that should hold no secrets, and what it costs.

    python -m benchmarks.masking locomo10.json realtalk/ beam-updates.json xquad.vi.json [--show] [--half odd]

It needs no server. Every kind of secret is looked for. `--show` prints each find in place, to judge it by.
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rollbook_core.base.masking.finding import Secret, find_secrets

SAID = ("text", "clean_text", "content", "context")
"""The keys under which LoCoMo, REALTALK, BEAM and XQuAD keep a turn or a paragraph."""
HALVES = {"all": slice(None), "even": slice(0, None, 2), "odd": slice(1, None, 2)}


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and (said := [value[key] for key in SAID if isinstance(value.get(key), str)]):
        yield said[0]
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)


def measure(path: Path, half: slice, *, show: bool) -> None:
    files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    loaded = [json.loads(file.read_text(encoding="utf-8")) for file in files]
    texts = list(texts_in(loaded[0][half] if isinstance(loaded[0], list) else loaded))
    began = time.process_time()
    finds = [(text, find_secrets(text, list(Secret))) for text in texts]
    each = (time.process_time() - began) / sum(map(len, texts)) * 1e6
    kinds = Counter(found.kind.value for _, some in finds for found in some)
    masked = sum(bool(some) for _, some in finds)
    print(f"{path.name}: {masked} of {len(texts):,} texts, {dict(kinds)}, {each:.2f} ms for 1,000 characters")
    for text, some in finds if show else ():
        for found in some:
            before, secret = text[: found.start][-40:], text[found.start : found.end][:60]
            print(f"  {found.kind}: {before!r} {secret!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--half", choices=HALVES, default="all", help="of a file that lists conversations")
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    for path in arguments.paths:
        measure(path, HALVES[arguments.half], show=arguments.show)


if __name__ == "__main__":
    main()
