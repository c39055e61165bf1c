"""What `POST /turns` costs beside `POST /context`, for customers who have talked before.

python -m benchmarks.turns --customers 20 --history 100
"""

import argparse
import random
import time
from statistics import median

from benchmarks.harness import (
    Api,
    add_server_arguments,
    connected,
    in_turn,
    percentiles,
    set_up_django,
    temporary_home,
    verdict,
)

THINGS = ["lamp", "kettle", "desk", "chair", "router", "blender", "heater", "monitor"]
TROUBLES = ["arrived broken", "makes a noise", "is the wrong colour", "never came", "stopped working"]
MANUAL = "\n\n".join(
    f"# The {thing} {trouble}\n\nIf the {thing} {trouble}, we replace it within 14 days or refund it in full."
    for thing in THINGS
    for trouble in TROUBLES
)
CHANCE = random.Random(1)


def complaint() -> str:
    return f"The {CHANCE.choice(THINGS)} of order {CHANCE.randrange(10**5)} {CHANCE.choice(TROUBLES)}. Can you help?"


def exchange() -> list[dict[str, str]]:
    reply = f"I am sorry. I have opened case {CHANCE.randrange(10**5)} for your {CHANCE.choice(THINGS)}."
    return [{"role": "assistant", "content": reply}, {"role": "user", "content": complaint()}]


def measure(api: Api, customers: int, history: int, rounds: int) -> None:
    api.post("/collections", {"name": "manual"})
    api.post("/collections/manual/documents", {"title": "Manual", "text": MANUAL})
    scopes, earlier = {}, [message for _ in range(10) for message in exchange()] * (history // 20)
    for about in (f"customer/c{number}" for number in range(customers)):
        api.post("/turns", {"session": "earlier", "about": about, "messages": earlier})
        scopes[about] = api.post("/turns", {"session": "now", "about": about, "messages": exchange()})["session"][
            "scope"
        ]

    def turn(about: str) -> float:
        api.post("/turns", {"session": "now", "about": about, "messages": exchange()})
        return api.seconds

    def context(about: str) -> float:
        api.post("/context", {"query": complaint(), "session": "now", "session_scope": scopes[about]})
        return api.seconds

    seconds = in_turn({"turn": turn, "context": context, "embedding": embedding}, list(scopes) * rounds)
    for name, taken in seconds.items():
        print(f"{name}: {percentiles(taken)}")
    middle = {name: median(taken) for name, taken in seconds.items()}
    ratio = (middle["turn"] - middle["embedding"]) / middle["context"]
    verdict("A turn, without embedding its two messages, over a context", ratio, most=1.5)


def embedding(about: str) -> float:
    """In this process, with the server's default embedder."""
    from rollbook_core.providers.local import default_embedder

    embedder, texts, start = default_embedder(), [message["content"] for message in exchange()], time.perf_counter()
    embedder.embed(texts)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--customers", type=int, default=20)
    parser.add_argument("--history", type=int, default=100, help="the turns of each customer's earlier conversation")
    parser.add_argument("--rounds", type=int, default=6, help="the turns timed for each customer")
    add_server_arguments(parser)
    arguments = parser.parse_args()
    with connected(arguments) as api, temporary_home() as home:
        set_up_django(home)
        measure(api, arguments.customers, arguments.history, arguments.rounds)


if __name__ == "__main__":
    main()
