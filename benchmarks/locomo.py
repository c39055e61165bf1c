"""Evidence recall on LoCoMo (Maharana et al., 2024) or REALTALK (Lee et al., 2025), through the REST API.

    python -m benchmarks.locomo locomo10.json [--bare] [--url URL --api-key KEY]
    python -m benchmarks.locomo realtalk/

Each conversation gets a scope, and each turn becomes a memory. The questions of categories 1 to 4 are asked as they
stand. Recall is the mean share of a question's evidence turns among the results.
"""

import argparse
import json
import re
import sys
import time
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from statistics import fmean
from typing import Any

from benchmarks.harness import PATIENCE_SECONDS, Api, add_server_arguments, connected, percentiles

# The fifth category is of questions that have no answer.
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
LIMIT = 10
BATCH = 1000


@dataclass(frozen=True)
class Question:
    text: str
    category: int
    evidence: frozenset[str]


@dataclass(frozen=True)
class Conversation:
    scope: str
    memories: dict[str, dict[str, Any]]  # By the id of their turn.
    questions: list[Question]


def read_conversation(sample: dict[str, Any], scope: str, *, bare: bool) -> Conversation:
    parts = sample["conversation"]
    memories = {}
    for thread in filter(re.compile(r"session_\d+").fullmatch, parts):
        said_at = datetime.strptime(parts[f"{thread}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in parts[thread]:
            memories[turn["dia_id"]] = _memory(turn, turn["text"], scope, None if bare else (thread, said_at))
    return Conversation(scope, memories, _questions(sample["qa"], memories))


def read_realtalk(chat: dict[str, Any], scope: str, *, bare: bool) -> Conversation:
    memories = {}
    for thread in filter(re.compile(r"session_\d+").fullmatch, chat):
        for turn in chat[thread]:
            said_at = datetime.strptime(turn["date_time"], "%d.%m.%Y, %H:%M:%S").replace(tzinfo=UTC)
            memories[turn["dia_id"]] = _memory(turn, turn["clean_text"], scope, None if bare else (thread, said_at))
    return Conversation(scope, memories, _questions(chat["qa"], memories))


def _memory(turn: dict[str, Any], text: str, scope: str, said: tuple[str, datetime] | None) -> dict[str, Any]:
    photo = f" [shares a photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    context = {"thread": said[0], "speaker": turn["speaker"], "observed_at": said[1].isoformat()} if said else {}
    return {"scope": scope, "content": f"{turn['speaker']}: {text}{photo}", **context}


def _questions(labelled: list[dict[str, Any]], turns: Collection[str]) -> list[Question]:
    return [
        Question(asked["question"], asked["category"], evidence)
        for asked in labelled
        if asked["category"] in CATEGORIES
        and (evidence := frozenset(re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))).intersection(turns))
    ]


def store(api: Api, conversation: Conversation) -> dict[str, str]:
    """Gives each turn's memory id. Turns of equal text and no thread share one."""
    memories = list(conversation.memories.values())
    ids = [
        stored["id"]
        for start in range(0, len(memories), BATCH)
        for stored in api.post("/memories/batch", {"memories": memories[start : start + BATCH]})["results"]
    ]
    return dict(zip(conversation.memories, ids, strict=True))


def wait_for_vectors(api: Api, conversation: Conversation) -> None:
    """A large batch is searchable by keywords at once, and by meaning when the worker has embedded it."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    # The answer tells if a candidate lacks its vector. These words make candidates of both ends and much between.
    first, *_, last = (memory["content"] for memory in conversation.memories.values())
    probe = {"query": f"{first} {last}", "scopes": [conversation.scope], "limit": 100}
    while notices := api.post("/memories/recall", probe).get("notices"):
        if time.monotonic() > deadline:
            sys.exit(notices[0]["detail"])
        time.sleep(1)


def measure(api: Api, samples: list[dict[str, Any]], *, bare: bool) -> None:
    root = f"/shared/locomo-{token_hex(4)}"
    conversations = [
        (read_conversation if "conversation" in sample else read_realtalk)(sample, f"{root}/{n}", bare=bare)
        for n, sample in enumerate(samples)
    ]
    start = time.perf_counter()
    ids = [store(api, conversation) for conversation in conversations]
    stored = time.perf_counter() - start
    for conversation in conversations:
        wait_for_vectors(api, conversation)
    embedded = time.perf_counter() - start

    recalls: dict[int, list[float]] = defaultdict(list)
    seconds = []
    for conversation, id_of_turn in zip(conversations, ids, strict=True):
        for question in conversation.questions:
            answer = api.post(
                "/memories/recall", {"query": question.text, "scopes": [conversation.scope], "limit": LIMIT}
            )
            seconds.append(api.seconds)
            found = {result["id"] for result in answer["results"]}
            recalls[question.category].append(fmean(id_of_turn[turn] in found for turn in question.evidence))

    turns = sum(map(len, ids))
    print(
        f"{len(conversations)} conversations, {turns} turns{' as bare text' if bare else ''}, {len(seconds)} questions"
    )
    print(f"evidence recall@{LIMIT}: {fmean(share for shares in recalls.values() for share in shares):.3f}")
    for category, shares in sorted(recalls.items()):
        print(f"  {CATEGORIES[category]}: {fmean(shares):.3f} of {len(shares)} questions")
    print(f"recall latency: {percentiles(seconds)}")
    print(f"ingest: {turns / stored:.0f} turns a second stored, {turns / embedded:.0f} with their vectors")


def locomo_parser(description: str | None) -> argparse.ArgumentParser:
    """Its `data` is the list of conversations in the file that was named."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=_samples, help="a JSON file of LoCoMo conversations, or a folder of REALTALK's")
    return parser


def _samples(path: str) -> Any:
    try:
        if Path(path).is_dir():
            return [json.loads(file.read_bytes()) for file in sorted(Path(path).glob("*.json"))]
        return json.loads(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        raise argparse.ArgumentTypeError(f"{path} cannot be read: {error}") from None


def main() -> None:
    parser = locomo_parser(__doc__)
    parser.add_argument("--bare", action="store_true", help="store text alone, with no thread, speaker or date")
    add_server_arguments(parser)
    arguments = parser.parse_args()
    with connected(arguments) as api:
        measure(api, arguments.data, bare=arguments.bare)


if __name__ == "__main__":
    main()
