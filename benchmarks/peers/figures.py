"""From answers to figures, and from figures to the targets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from benchmarks.locomo import Conversation
from benchmarks.peers.child import PeerFailed
from benchmarks.peers.embeddings import squeezed
from benchmarks.peers.trial import LIMIT, Answer

LEAST_RECALL = {"rollbook": 0.79, "rollbook-bare": 0.66}
LATENCY_RIVALS = ("langgraph-exact",)
MOST_LATENCY = 1.0
INGEST_RIVALS = ("langgraph-exact",)
LEAST_INGEST = 1.25


@dataclass(frozen=True)
class Figures:
    key: str
    label: str
    recall: float
    p50: float
    p95: float
    """Milliseconds, like `p50`."""
    ingest: float
    """Turns a second."""
    results: float
    """The mean number in an answer. Well under `LIMIT`, it shows a setting that holds the system back."""
    misses: int

    @property
    def ours(self) -> bool:
        return self.key in LEAST_RECALL


@dataclass(frozen=True)
class Target:
    name: str
    value: float
    bound: float
    at_most: bool = False

    @property
    def met(self) -> bool:
        return self.value <= self.bound if self.at_most else self.value >= self.bound


def evidence_recall(conversations: Sequence[Conversation], answers: Sequence[Answer]) -> float:
    """The mean share of a question's evidence in its answer. Turns are known by their text, which all systems give."""
    remaining = iter(answers)
    shares = []
    for conversation in conversations:
        texts = {turn: squeezed(memory["content"]) for turn, memory in conversation.memories.items()}
        known = set(texts.values())
        for question in conversation.questions:
            found = {squeezed(text) for text in next(remaining).texts[:LIMIT]}
            if strange := found - known:
                raise PeerFailed(f"It answered with a text that is no turn of the conversation: {min(strange)[:200]!r}")
            shares.append(fmean(texts[turn] in found for turn in question.evidence))
    return fmean(shares)


def latencies(answers: Sequence[Answer]) -> tuple[float, float]:
    median, slow = np.percentile([answer.seconds for answer in answers], [50, 95]) * 1000
    return float(median), float(slow)


def targets(measured: Sequence[Figures]) -> Iterator[Target]:
    """Those for which both sides were measured."""
    for ours in (each for each in measured if each.ours):
        yield Target(f"{ours.label}: recall@{LIMIT}", ours.recall, LEAST_RECALL[ours.key])
        for peer in measured:
            if peer.key in LATENCY_RIVALS:
                yield Target(f"{ours.label}: p50 over {peer.label}", ours.p50 / peer.p50, MOST_LATENCY, at_most=True)
                yield Target(f"{ours.label}: p95 over {peer.label}", ours.p95 / peer.p95, MOST_LATENCY, at_most=True)
            if peer.key in INGEST_RIVALS:
                yield Target(f"{ours.label}: ingest over {peer.label}", ours.ingest / peer.ingest, LEAST_INGEST)


def report(measured: Sequence[Figures]) -> str:
    """Markdown tables, ready for the docs."""
    lines = _table(
        ["", f"Recall@{LIMIT}", "p50 ms", "p95 ms", "Turns stored a second", "Results", "Cache misses"],
        [
            [
                f.label,
                f"{f.recall:.3f}",
                f"{f.p50:.1f}",
                f"{f.p95:.1f}",
                f"{f.ingest:,.0f}",
                f"{f.results:.1f}",
                str(f.misses),
            ]
            for f in measured
        ],
    )
    rows = [
        [t.name, f"{t.value:.3f}", f"at {'most' if t.at_most else 'least'} {t.bound:g}", "met" if t.met else "missed"]
        for t in targets(measured)
    ]
    if rows:
        lines += ["", *_table(["", "Measured", "Target", "Outcome"], rows)]
    return "\n".join(lines)


def _table(head: list[str], rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(head, *rows, strict=True)]
    rule = ["-" * width for width in widths]
    return [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in (head, rule, *rows)]
