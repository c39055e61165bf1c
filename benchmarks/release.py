"""Recall beside that of another checkout, such as an earlier release, with both servers running.

    python -m benchmarks.release locomo10.json ../rollbook-0.1.0

The other checkout needs its own `make install`. The two take turns, so that other load weighs on both alike.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.harness import ROLLBOOK, Api, client_of, in_turn, percentiles, throwaway_server, verdict
from benchmarks.locomo import Conversation, locomo_parser, read_conversation, store, wait_for_vectors
from benchmarks.peers.embeddings import serving
from rollbook_core.providers.local import LocalEmbedder
from rollbook_core.providers.model_files import ENGLISH_MODEL
from rollbook_ops.home import cache_folder

CLIENTS = 16
ROUNDS = 3

Body = dict[str, Any]


@contextmanager
def filled(command: Sequence[str], settings: Mapping[str, str], talks: Sequence[Conversation]) -> Iterator[list[Api]]:
    with ExitStack() as stack:
        url, key = stack.enter_context(throwaway_server(settings, command))
        apis = [stack.enter_context(client_of(url, key)) for _ in range(CLIENTS)]
        for talk in talks:
            store(apis[0], talk)
            wait_for_vectors(apis[0], talk)
        yield apis


def recall(api: Api, body: Body) -> float:
    api.post("/memories/recall", body)
    return api.seconds


def all_at_once(apis: Sequence[Api], bodies: Sequence[Body]) -> float:
    """The seconds that they take together. Any error ends the run."""

    def ask(api: Api, share: Sequence[Body]) -> None:
        for body in share:
            recall(api, body)

    start = time.perf_counter()
    with ThreadPoolExecutor(len(apis)) as threads:
        list(threads.map(ask, apis, (bodies[n :: len(apis)] for n in range(len(apis)))))
    return time.perf_counter() - start


def main() -> None:
    parser = locomo_parser(__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--conversations", type=int, metavar="N", help="use only the first N")
    arguments = parser.parse_args()
    samples = arguments.data[: arguments.conversations]
    talks = [read_conversation(sample, f"/shared/{n}", bare=False) for n, sample in enumerate(samples)]
    bodies = [{"query": asked.text, "scopes": [each.scope]} for each in talks for asked in each.questions]
    commands = {"this": ROLLBOOK, "other": [str(arguments.checkout / ".venv/bin/python"), "-P", "-m", "rollbook"]}

    with ExitStack() as stack:
        servers = {name: stack.enter_context(filled(command, {}, talks)) for name, command in commands.items()}
        calls = {name: partial(recall, apis[0]) for name, apis in servers.items()}
        in_turn(calls, bodies[::20])
        seconds = in_turn(calls, bodies)
    for name, each in seconds.items():
        print(f"A recall with the default embedder of the {name} checkout: {percentiles(each)}")
    verdict("This over the other", median(seconds["this"]) / median(seconds["other"]), most=0.8)

    with ExitStack() as stack:
        provider = stack.enter_context(serving(LocalEmbedder(ENGLISH_MODEL, cache_folder() / "models").embed))
        settings = {"ROLLBOOK_EMBEDDING_BASE_URL": provider.url, "ROLLBOOK_EMBEDDING_MODEL": "warmed"}
        provider.warm(memory["content"] for talk in talks for memory in talk.memories.values())
        servers = {name: stack.enter_context(filled(command, settings, talks)) for name, command in commands.items()}
        for apis in servers.values():
            all_at_once(apis, bodies)
        rounds = [{name: all_at_once(apis, bodies) for name, apis in servers.items()} for _ in range(ROUNDS)]
    rates = {name: ROUNDS * len(bodies) / sum(each[name] for each in rounds) for name in commands}
    both = f"{rates['this']:.0f} and {rates['other']:.0f}"
    print(f"Recalls a second from {CLIENTS} clients, with a provider's vectors: {both}")
    verdict("This over the other", rates["this"] / rates["other"], least=2.5)


if __name__ == "__main__":
    main()
