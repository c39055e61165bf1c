"""How often recall gives the current fact, through the REST API.

    python -m benchmarks.changes [--cases FILE …] [--beam beam-updates.json] [--url URL --api-key KEY]

The shipped weights were fitted on the sets in this folder, so score others here, such as those in `apart/`. In one,
`[en]`, `[vi]` or `[zh]` begins each language. Files whose names differ only in a last number are counted together.
`benchmarks.changes.fitting` gives the figures for what was left out of a fit.
"""

import argparse
from pathlib import Path
from random import Random
from secrets import token_hex
from string import digits

from benchmarks.changes.cases import LANGUAGES, Scope, Tally, make_scope, read_beam, read_cases
from benchmarks.harness import Api, add_server_arguments, connected
from benchmarks.locomo import LIMIT, Conversation, store, wait_for_vectors

ROUNDS, FACTS = 10, 26


def measure(api: Api, name: str, scope: Scope, tally: Tally) -> None:
    path = f"/shared/changes-{token_hex(4)}"
    memories = {str(place): memory | {"scope": path} for place, memory in enumerate(scope.memories, 1)}
    conversation = Conversation(path, memories, [])
    places = {id: int(place) for place, id in store(api, conversation).items()}
    wait_for_vectors(api, conversation)
    for asked in scope.questions:
        hits = api.post("/memories/recall", {"query": asked.text, "scopes": [path], "limit": LIMIT})["results"]
        outdated = {places[hit["id"]]: places[hit["outdated_by"]] for hit in hits if hit.get("outdated_by")}
        tally.count(name, asked, [places[hit["id"]] for hit in hits], outdated)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", type=Path, nargs="*", default=[])
    parser.add_argument("--beam", type=Path)
    add_server_arguments(parser)
    arguments, tally, random = parser.parse_args(), Tally(), Random(0)
    with connected(arguments) as api:
        for path in arguments.cases:
            cases = read_cases(path)
            for language in LANGUAGES:
                own = [case for case in cases if language in (case.attribute, path.stem)]
                for _ in range(ROUNDS if own else 0):
                    measure(api, f"{path.stem.rstrip(digits)}, {language}", make_scope(own, random, FACTS), tally)
        for scope in read_beam(arguments.beam) if arguments.beam else ():
            measure(api, "BEAM", scope, tally)
    tally.show()


if __name__ == "__main__":
    main()
