"""Deep recall: the model splits a question into searches, and rewords those that find little.

It sees the question and its own searches, never a memory, so it cannot widen what the actor may read.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated

from django.conf import settings
from django.utils import timezone
from pydantic import BaseModel, StringConstraints

from memory_app.language.sentences import sentence_key
from memory_app.services.prompts import prompt
from rollbook_core.providers.chat import ask
from rollbook_core.providers.errors import NoChatModel, ProviderError
from rollbook_core.providers.models import Purpose
from rollbook_core.search.ranking import Ranked
from rollbook_core.search.searching import Notice
from rollbook_core.tenants.actors import Actor

MOST_SEARCHES = 4
WEAK = 0.35
# The caller is waiting.
MOST_SECONDS = 20

NO_CHAT_MODEL = Notice("shallow_recall", "Deep recall needs a chat model, so this recall was shallow.")

SPLIT = f"""\
Write up to {MOST_SEARCHES} short searches of a store of memories that together answer `question`, one for each thing \
that it asks or depends on. Each stands alone, keeps the question's names and numbers, and is in its language. \
Turn relative dates into calendar dates, counting from `today`. Do not answer the question."""
REWORD = f"""\
The searches in `found_little` were made in a store of memories to answer `question`. Write up to {MOST_SEARCHES} \
others, in the words that a memory holding the answer would use: synonyms, broader terms or related events. \
Keep the question's names and its language. Do not answer the question."""


class Searches(BaseModel):
    queries: list[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]]


@dataclass
class Explored:
    rankings: dict[str, Sequence[Ranked]]
    """By the text searched for, beginning with the question."""
    notices: list[Notice] = field(default_factory=list)


def explore(actor: Actor, question: str, search: Callable[[str], Sequence[Ranked]]) -> Explored:
    """Call outside a transaction. It asks the model at most twice."""
    explored = Explored({question: search(question)})
    rankings = explored.rankings
    try:
        rankings |= {text: search(text) for text in _new_searches(actor, SPLIT, question, rankings, [])}
    except NoChatModel:
        return Explored(rankings, [NO_CHAT_MODEL])
    except ProviderError as error:
        return Explored(rankings, [Notice(NO_CHAT_MODEL.code, f"{error.detail} So this recall was shallow.")])
    # A question of several parts matches no one memory well, so it is judged by its parts.
    if weak := [text for text in list(rankings)[1:] or [question] if _strength(rankings[text]) < 1]:
        try:
            rankings |= {text: search(text) for text in _new_searches(actor, REWORD, question, rankings, weak)}
        except ProviderError as error:
            explored.notices.append(Notice("no_second_try", f"{error.detail} So weak searches were not reworded."))
    return explored


def fuse(rankings: Sequence[Sequence[Ranked]], *, rescale: bool) -> list[Ranked]:
    """Each memory by its best score, best first.

    Scores are relative to the best hit of their own search, so the searches take turns. With `rescale`, one that found
    little gives way to the others.
    """
    best: dict[int, Ranked] = {}
    for ranking in rankings:
        strength = _strength(ranking)
        for hit in ranking:
            if rescale and len(rankings) > 1:
                hit = replace(hit, score=hit.score * strength, parts={**hit.parts, "search_strength": strength})
            best[hit.item] = max(best.get(hit.item, hit), hit, key=lambda each: each.score)
    return sorted(best.values(), key=lambda hit: -hit.score)


def _strength(ranking: Iterable[Ranked]) -> float:
    return min(1.0, max((hit.relevance for hit in ranking), default=0.0) / WEAK)


def _new_searches(
    actor: Actor, instructions: str, question: str, tried: Mapping[str, object], weak: list[str]
) -> list[str]:
    data = {"today": f"{timezone.now():%Y-%m-%d (%A)}", "question": question, "found_little": weak}
    seconds = min(MOST_SECONDS, settings.CHAT_SECONDS)
    answer = ask(actor, Purpose.DEEP_RECALL, prompt(instructions, data), Searches, seconds=seconds)
    seen = set(map(sentence_key, tried))
    new = {key: text for text in answer.value.queries if (key := sentence_key(text)) not in seen}
    return list(new.values())[:MOST_SEARCHES]
