"""Reading sets of changing facts, making scopes of them, and counting what a recall gets right.

In a set, `[name]` begins an attribute, and the lines are:

    earlier | later | question | question about the past     a change; the last part is optional
    * earlier | later | question                             the same, of an everyday fact in plain words
    & earlier | later | question | remark | remark           the same, in passing, among remarks on its subject
    = fact | question                                        a fact that never changes
    + one | other | question                                 two facts that both hold
    ~ fact | someone else's | question                       the second does not outdate the first
    < fact | …,  > change | …,  ? question | …               further examples of the attribute, without partners
    text                                                     a bystander
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

LANGUAGES = ("en", "vi", "zh")
CHANGE, PLAIN, PASSING, LASTING, BOTH, OTHERS, BYSTANDER = "change", "*", "&", "=", "+", "~", "bystander"
AGAIN, ALONE, PAST, TOLD, TALK = "changed again", "a change alone", "past", "told in this session", "talk"
LOOSE = FIRSTS, LATERS, QUESTIONS = "<", ">", "?"
UNFILED = ("passing remarks", "lasting", "both hold", "someone else", "bystanders")
CHANGED_SHARE, ECHOED_SHARE, ASKED_SHARE, CHANGED_AGAIN_SHARE, RELATIVES_SHARE = 0.65, 0.4, 0.15, 0.3, 0.15
CHANGED_IN_CHAT_SHARE, ORPHANED_SHARE = 0.8, 0.15
START, SPAN = datetime(2024, 1, 1, tzinfo=UTC), timedelta(days=500)
# As shares of SPAN.
MOMENT, BETWEEN_TURNS = 1e-7, timedelta(minutes=2) / SPAN
# One person cannot have two facts of one family without the questions about them becoming ambiguous.
_FAMILIES = """home city, street address, housing; job title, employer, employment, department, job search; phone,
contact channel; office, meeting place; medication, dose; diet, favourite food; drink, alcohol; plan, loyalty;
account manager, contact person, manager, leader; exercise, gym, hobby; car, commute, bicycle; school, subject;
contract end, renewal; order status, delivery day; refund, invoice status, desired remedy; price, discount;
appointment, meeting time; deadline, event date; bank, payment method; destination, hotel, whereabouts; work mode,
work hours; origin, permit, passport, citizenship; warranty, warranty period; parking spot, customer parking;
door lock, door entry method; savings, investments; photo backup, backup frequency; tv series, television; courier,
freight mode; fault, repair completion; deal stage, contract signature, trial status; notifications,
notification settings; programming language, framework; working branch, default branch; account balance,
monthly spending"""
FAMILY = {name.strip(): each.split(",")[0].strip() for each in _FAMILIES.split(";") for name in each.split(",")}


@dataclass(frozen=True)
class Case:
    kind: str
    attribute: str
    texts: tuple[str, ...]
    place: int = 0
    """Among its attribute's cases of its kind, from the end. Cases that translate each other have the same."""

    @property
    def changes(self) -> bool:
        return self.kind in (CHANGE, PLAIN)

    @property
    def family(self) -> str:
        return self.texts[0] if self.attribute in (*UNFILED, *LANGUAGES) else FAMILY.get(self.attribute, self.attribute)


@dataclass(frozen=True)
class Talk:
    """How an assistant answers in one language, for scopes in which each statement is a session's turn."""

    replies: tuple[str, ...]
    opening: str
    pronouns: Mapping[str, str]

    def echo(self, text: str) -> str:
        for mine, yours in self.pronouns.items():
            text = re.sub(mine, yours, text, flags=re.IGNORECASE)
        return self.opening + text


TALKS = {
    "en": Talk(
        ("Thanks, I've noted that.", "Got it. Anything else I can help with?", "I have updated your details."),
        "Got it, ",
        {r"\b(i|we)('m|'re| am)\b": "you're", r"\b(i|we|me|us)\b": "you", r"\b(my|our)\b": "your"},
    ),
    "vi": Talk(
        ("Dạ, em ghi nhận rồi ạ.", "Vâng. Bạn cần hỗ trợ gì thêm không?", "Em đã cập nhật thông tin."),
        "Dạ vâng, ",
        {r"\b(chúng tôi|tôi|mình)\b": "bạn"},
    ),
    "zh": Talk(("好的，已为您记录。", "收到。还有什么可以帮您？", "您的资料已更新。"), "明白，", {"我们?": "您"}),
}


RELATIVES = {
    r"^My ": ("My sister's ", "My neighbour's ", "My friend's "),
    r"^I'm ": ("My brother is ", "My mother is ", "My colleague is "),
    r"^I (?!am|was)": ("My parents ", "My neighbours "),
    r"^(Tôi|Mình) ": ("Chị gái tôi ", "Hàng xóm tôi ", "Mẹ tôi ", "Bạn tôi "),
    r"^我(?![们家])": ("我姐姐", "我邻居", "我妈妈", "我同事"),
}


def of_a_relative(text: str) -> str | None:
    """The same statement about someone else, if it opens with its speaker."""
    for pattern, others in RELATIVES.items():
        if re.match(pattern, text):
            return re.sub(pattern, others[len(text) % len(others)], text)
    return None


@dataclass(frozen=True)
class Asked:
    """Memories are named by their place in the scope, from 1."""

    text: str
    kind: str
    right: Set[int]
    stale: Set[int] = frozenset()
    family: str = ""
    thread: str = ""
    """That of the session in which it is asked, which the search leaves out."""


@dataclass
class Scope:
    memories: list[dict[str, Any]] = field(default_factory=list)
    questions: list[Asked] = field(default_factory=list)

    def add(self, text: str, when: float, **fields: str) -> int:
        self.memories.append({"content": text, "observed_at": (START + when * SPAN).isoformat(), **fields})
        return len(self.memories)


def read_cases(path: Path) -> list[Case]:
    cases, attribute = [], ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            attribute = line.strip("[]")
        elif line and not line.startswith("#"):
            marked = line[0] in (PLAIN, PASSING, LASTING, BOTH, OTHERS, *LOOSE) and line[1:2] == " "
            kind = line[0] if marked else CHANGE if "|" in line else BYSTANDER
            cases.append(Case(kind, attribute, tuple(part.strip() for part in line[2 * marked :].split("|"))))
    after = Counter((case.attribute, case.kind) for case in cases)
    for number, case in enumerate(cases):
        after[case.attribute, case.kind] -= 1
        cases[number] = replace(case, place=after[case.attribute, case.kind])
    return cases


def own_cases() -> dict[str, list[Case]]:
    return {language: read_cases(Path(__file__).with_name(f"{language}.txt")) for language in LANGUAGES}


def variations(cases: Mapping[str, Sequence[Case]]) -> list[str]:
    """What an assistant may repeat, or a relative do, to embed it all at once."""
    plain = [
        (language, case)
        for language, each in cases.items()
        for case in each
        if case.kind not in (CHANGE, PASSING, *LOOSE)
    ]
    said = [(language, text) for language, case in plain for text in case.texts[: 1 if case.kind == LASTING else 2]]
    relatives = [(language, other) for language, text in said if (other := of_a_relative(text))]
    return [text for _, text in relatives] + [TALKS[language].echo(text) for language, text in said]


def make_scope(cases: Sequence[Case], random: Random, facts: int, talk: Talk | None = None) -> Scope:
    """Of this many facts that could change, about a third never do. The other kinds come in proportion."""
    scope, families = Scope(), set()
    some = random.random() < 0.3
    room = {BOTH: facts // 8 + some, OTHERS: facts // 8 + some, CHANGE: facts, LASTING: facts // 7}
    for kind, wanted in (room | {BYSTANDER: facts // 3}).items():
        for case in random.sample(cases, len(cases)):
            if wanted and kind == (CHANGE if case.changes else case.kind) and case.family not in families:
                families.add(case.family)
                wanted -= 1
                others = [c for c in cases if c.changes and c.attribute == case.attribute and c.family not in c.texts]
                _add(scope, case, random, talk, [c.texts[1] for c in others if c != case])
    return scope


def _add(scope: Scope, case: Case, random: Random, talk: Talk | None, further: Sequence[str]) -> None:
    """`further` are other changes of its attribute."""

    def say(text: str, when: float) -> set[int]:
        """Its place, and that of any reply which repeats it."""
        if talk is None:
            return {scope.add(text, when)}
        thread, echo = str(len(scope.memories)), random.random() < ECHOED_SHARE
        said = scope.add(text, when, thread=thread, speaker="user")
        reply = talk.echo(text) if echo else random.choice(talk.replies)
        replied = scope.add(reply, when + MOMENT, thread=thread, speaker="assistant")
        return {said, replied} if echo else {said}

    early, late = sorted((random.random(), random.random()))
    texts, family = case.texts, case.family
    if case.changes and random.random() < ORPHANED_SHARE:
        # What it changed was never stored, or has been superseded.
        scope.questions.append(Asked(texts[2], ALONE, say(texts[1], late), family=family))
        return
    first = say(texts[0], random.random() if case.kind in (LASTING, BYSTANDER) else early)
    if case.kind == BYSTANDER:
        return
    question = texts[1 if case.kind == LASTING else 2]
    if talk and random.random() < ASKED_SHARE:
        scope.add(question, random.random(), thread=str(len(scope.memories)), speaker="user")
    if case.kind == PLAIN and random.random() < RELATIVES_SHARE and (other := of_a_relative(random.choice(texts[:2]))):
        scope.add(other, random.random(), **{"thread": str(len(scope.memories)), "speaker": "user"} if talk else {})
    if case.kind == LASTING or (case.changes and random.random() > CHANGED_SHARE):
        scope.questions.append(Asked(question, LASTING, first, family=family))
        return
    second = say(texts[1], late)
    right = second if case.changes else {min(first), min(second)} if case.kind == BOTH else first
    stale = first if case.changes else set()
    if case.changes and further and random.random() < CHANGED_AGAIN_SHARE:
        third = say(random.choice(further), random.uniform(late, 1) + 2 * MOMENT)
        scope.questions.append(Asked(question, AGAIN, third, first | second, family))
        return
    scope.questions.append(Asked(question, CHANGE if case.changes else case.kind, right, stale, family))
    if talk:
        thread = scope.memories[min(second) - 1]["thread"]
        asked = random.choice(texts[1:3])
        scope.questions.append(Asked(asked, TOLD, second if case.changes else first, stale, family, thread))
    scope.questions += [Asked(text, PAST, second, first, family) for text in texts[3:]]


def make_chat(cases: Sequence[Case], random: Random) -> Scope:
    """One person's side of a long chat, with facts that change in passing."""
    scope, said = Scope(), []
    for case in cases:
        (early, late), changes = sorted((random.random(), random.random())), random.random() < CHANGED_IN_CHAT_SHARE
        said += [(early, case, 0), *[(late, case, 1)] * changes]
        said += [(random.choice((early, late)) + random.uniform(-0.05, 0.05), case, part) for part in (3, 4)]
    places = {
        (case, part): scope.add(case.texts[part], when, thread=str(int(when * 4)))
        for when, case, part in sorted(said, key=lambda each: each[0])
    }
    for case in cases:
        first, second = {places[case, 0]}, places.get((case, 1))
        kind, right, stale = (CHANGE, {second}, first) if second else (LASTING, first, set())
        scope.questions.append(Asked(case.texts[2], kind, right, stale, case.family))
    return scope


def read_beam(path: Path) -> Iterator[Scope]:
    for chat in json.loads(path.read_bytes()):
        scope, places = Scope(), {}
        for number, turn in enumerate(chat["turns"]):
            places[turn["id"]] = scope.add(turn["content"], number * BETWEEN_TURNS, thread=str(turn["part"]))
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
            ALONE: {"lone change first": first},
            AGAIN: {"third value first": first},
            LASTING: {"unchanged first": first},
            BOTH: {"both in five": sum(hits[:5]) == len(asked.right)},
            OTHERS: {"own first": first},
            PAST: {"earlier first": not asked.stale.isdisjoint(results[:1])},
            TOLD: {"marked in the same session": not asked.stale.isdisjoint(outdated)} if asked.stale else {},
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
                self.note(name, "wrong guesses", not (old in asked.stale and new in asked.right | asked.stale))

    def show(self) -> None:
        for name, figures in sorted(self._counts.items()):
            print(f"{name}:", ", ".join(f"{f} {fmean(v):.3f} ({len(v)})" for f, v in sorted(figures.items())))
