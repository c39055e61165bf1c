"""Reading sets of changing facts, making scopes of them, and counting what a recall gets right.

In a set, `[name]` begins an attribute, and the lines are:

    earlier | later | question | question about the past     a change; the last part is optional
    * earlier | later | question                             the same, of an everyday fact in plain words
    = fact | question                                        a fact that never changes
    + one | other | question                                 two facts that both hold
    ~ fact | someone else's | question                       the second does not outdate the first
    text                                                     a bystander
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

LANGUAGES = ("en", "vi", "zh")
CHANGE, PLAIN, LASTING, BOTH, OTHERS, BYSTANDER, PAST, TALK = "change", "*", "=", "+", "~", "bystander", "past", "talk"
UNFILED = ("lasting", "both hold", "someone else", "bystanders")
CHANGED_SHARE = 0.65
START, SPAN = datetime(2024, 1, 1, tzinfo=UTC), timedelta(days=500)
# One person cannot have two facts of one family without the questions about them becoming ambiguous.
_FAMILIES = """home city, street address, housing; job title, employer, employment, department; phone, contact channel;
office, meeting place; medication, dose; diet, favourite food; drink, alcohol; plan, loyalty; account manager,
contact person, manager, leader; exercise, gym, hobby; car, commute; school, subject; contract end, renewal;
order status, delivery day; refund, invoice status; price, discount; appointment, meeting time; deadline, event date;
bank, payment method; destination, hotel; work mode, work hours"""
FAMILY = {name.strip(): each.split(",")[0].strip() for each in _FAMILIES.split(";") for name in each.split(",")}


@dataclass(frozen=True)
class Case:
    kind: str
    attribute: str
    texts: tuple[str, ...]

    @property
    def changes(self) -> bool:
        return self.kind in (CHANGE, PLAIN)

    @property
    def family(self) -> str:
        return self.texts[0] if self.attribute in (*UNFILED, *LANGUAGES) else FAMILY.get(self.attribute, self.attribute)


@dataclass(frozen=True)
class Asked:
    """Memories are named by their place in the scope, from 1."""

    text: str
    kind: str
    right: Set[int]
    stale: Set[int] = frozenset()
    family: str = ""


@dataclass
class Scope:
    memories: list[dict[str, Any]] = field(default_factory=list)
    questions: list[Asked] = field(default_factory=list)

    def add(self, text: str, when: float) -> int:
        self.memories.append({"content": text, "observed_at": (START + when * SPAN).isoformat()})
        return len(self.memories)


def read_cases(path: Path) -> list[Case]:
    cases, attribute = [], ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            attribute = line.strip("[]")
        elif line and not line.startswith("#"):
            marked = line[:2] in ("* ", "= ", "+ ", "~ ")
            kind = line[0] if marked else CHANGE if "|" in line else BYSTANDER
            cases.append(Case(kind, attribute, tuple(part.strip() for part in line[2 * marked :].split("|"))))
    return cases


def own_cases() -> dict[str, list[Case]]:
    return {language: read_cases(Path(__file__).with_name(f"{language}.txt")) for language in LANGUAGES}


def make_scope(cases: Sequence[Case], random: Random, facts: int) -> Scope:
    """Of this many facts that could change, about a third never do. The other kinds come in proportion."""
    scope, families = Scope(), set()
    some = random.random() < 0.3
    room = {BOTH: facts // 8 + some, OTHERS: facts // 13 + some, CHANGE: facts, LASTING: facts // 7}
    for kind, wanted in (room | {BYSTANDER: facts // 3}).items():
        for case in random.sample(cases, len(cases)):
            if wanted and kind == (CHANGE if case.changes else case.kind) and case.family not in families:
                families.add(case.family)
                wanted -= 1
                _add(scope, case, random)
    return scope


def _add(scope: Scope, case: Case, random: Random) -> None:
    early, late = sorted((random.random(), random.random()))
    texts, family = case.texts, case.family
    first = {scope.add(texts[0], random.random() if case.kind in (LASTING, BYSTANDER) else early)}
    if case.kind == LASTING or (case.changes and random.random() > CHANGED_SHARE):
        scope.questions.append(Asked(texts[1 + case.changes], LASTING, first, family=family))
    elif case.kind != BYSTANDER:
        second = {scope.add(texts[1], late)}
        right = second if case.changes else first | second if case.kind == BOTH else first
        stale = first if case.changes else set()
        scope.questions.append(Asked(texts[2], CHANGE if case.changes else case.kind, right, stale, family))
        scope.questions += [Asked(text, PAST, second, first, family) for text in texts[3:]]


def read_beam(path: Path) -> Iterator[Scope]:
    for chat in json.loads(path.read_bytes()):
        scope, places = Scope(), {}
        for number, turn in enumerate(chat["turns"]):
            places[turn["id"]] = scope.add(turn["content"], number / len(chat["turns"]))
            scope.memories[-1]["thread"] = str(turn["part"])
        for asked in chat["questions"]:
            right, stale = ({places[id] for id in asked[name] if id in places} for name in ("updated", "original"))
            scope.questions.append(Asked(asked["question"], "beam", right, stale))
        yield scope


class Tally:
    """The figures of each set of questions."""

    def __init__(self) -> None:
        self._counts: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def note(self, name: str, figure: str, value: float) -> None:
        self._counts[name][figure].append(value)

    def count(self, name: str, asked: Asked, results: Sequence[int], outdated: Mapping[int, int]) -> None:
        hits = [each in asked.right for each in results]
        first = any(hits[:1])
        figures: dict[str, dict[str, float]] = {
            CHANGE: {"current first": first, "current in five": any(hits[:5])},
            LASTING: {"unchanged first": first},
            BOTH: {"both in five": sum(hits[:5]) == len(asked.right)},
            OTHERS: {"own first": first},
            PAST: {"earlier first": not asked.stale.isdisjoint(results[:1])},
            TALK: {"recall@10": sum(hits) / len(asked.right), "recall@1": first, "marked": bool(outdated)},
            "beam": {
                "in ten": any(hits),
                "ahead": any(hits) and asked.stale.isdisjoint(results[: hits.index(True) + 1]),
            },
        }
        for figure, value in figures[asked.kind].items():
            self.note(name, figure, value)
        for old, new in outdated.items() if asked.kind not in (TALK, "beam") else ():
            if old in asked.right or old in asked.stale:
                self.note(name, "wrong guesses", not (old in asked.stale and new in asked.right))

    def show(self) -> None:
        for name, figures in sorted(self._counts.items()):
            print(f"{name}:", ", ".join(f"{f} {fmean(v):.3f} ({len(v)})" for f, v in sorted(figures.items())))
