"""Whether a query wants what holds now, or an earlier memory for its own sake."""

from datetime import UTC, datetime
from functools import cached_property

import numpy as np
import regex

from memory_app.changes.vocabulary import Cue, Vocabulary
from rollbook_core.search.features import DAY_SECONDS
from rollbook_core.search.ranking import Ranked, Ranking
from rollbook_core.search.terms import STOP_TERMS, Kind
from rollbook_core.search.traits import ASKS, traits_of
from rollbook_core.search.words import fold, normalise

_PAST = regex.compile(
    r"\b(?:previous(?:ly)?|former(?:ly)?|original(?:ly)?|initial(?:ly)?|earlier"
    r"|used? to(?= )(?<!(?:do|does|should|can)\b.*)"
    r"|at first|in the past|back then|start with|prior to|(?<!how |years? )old"
    r"|(?:did|was|were|had)\b.*\b(?:before|first)"
    r"|before(?=\W*$)|truoc (?:day|kia|do)|(?:hoi|luc|ngay) (?:truoc|xua)|(?:ban|luc) dau)\b"
    r"|[以之从從]前|原[来來先本定价價名]|本来|过去|過去|曾|最[初早]|起初|一开始|当初|[旧舊]"
)
_PAST_WITH_ACCENTS = regex.compile(r"\b(?:cũ|từng(?! (?:ngày|tuần|tháng|năm|bước|cái))|trước khi)\b")
_WHAT_HAPPENED = regex.compile(
    r"(?:\w+ ){0,4}?(?:what|when|where|who|whom|why|how|which)\b(?:(?!\b(?:is|are|do|does|ha(?:s|ve))\b).)*?\bdid\b"
    r"|.*\bđã\b.*\b(?:khi nào|lúc nào|hôm nào|gì|ở đâu)\W*$|.*(?:[了过過]什[么麼]|什[么麼][时時]候.*的\W*$)"
)
_DAYS_TRIED = 370
_SHORT_NUMBER = regex.compile(r"\d{1,3}")
_YES_OR_NO = regex.compile(r"^\W*(?:is|are|am|do|does|did|ha(?:s|ve)|can|will)\b|(?:\b(?:không|chưa|à)|[吗嗎])\W*$")
_BARE_NAME = regex.compile(r"\p{Han} ?\p{Han}{1,2}")
_UNSURE_KINDS = (Kind.ROOT, Kind.SLIP, Kind.FUNCTION)


def asks_about_the_past(question: str) -> bool:
    text = normalise(question[:500])
    return bool(_PAST.search(fold(text)) or _PAST_WITH_ACCENTS.search(text))


def asks_what_happened(ranking: Ranking, best: Ranked) -> bool:
    """Whether a conversation is asked about an event, as in "What did Ann paint?". Nothing later outdates an event."""
    question = ranking.question
    if not ranking.records.threaded[best.row] or question.periods or asks_about_the_past(question.text):
        return False
    return bool(_WHAT_HAPPENED.match(normalise(question.text[:200])))


class Intent:
    """Records are named by their rows in the ranking."""

    def __init__(self, ranking: Ranking, vocabulary: Vocabulary) -> None:
        self._ranking, self._vocabulary = ranking, vocabulary

    @cached_property
    def asks(self) -> bool:
        return bool(traits_of(self._ranking.question.text) & ASKS)

    @cached_property
    def _sought(self) -> frozenset[int]:
        """The question's codes and numbers, or all its terms if it is a bare name.

        A short number in a question for yes or no is a value to check, as in "Do they still have 10 seats?".
        """
        question, vocabulary = self._ranking.question, self._vocabulary
        if _BARE_NAME.fullmatch(question.text.strip()):
            terms = [term.hash for term in question.terms]
            return frozenset(() if vocabulary.any_of(Cue.COMMON, terms) else terms)
        units = {unit for term in question.terms for unit in term.covers}
        if names := [term.hash for term in question.terms if term.kind is Kind.NAME and units == {*term.covers}]:
            # "Basic Plan" is none.
            return frozenset(() if all(vocabulary.any_of(Cue.COMMON, [unit]) for unit in units) else names)
        short = [each for each in question.terms if each.kind != Kind.PHRASE and _SHORT_NUMBER.fullmatch(each.typed)]
        checked = _YES_OR_NO.search(normalise(question.text[:500]))
        return frozenset(term.hash for term in question.terms if term.is_code or (term in short and not checked))

    def looks_up(self, row: int, other: int) -> bool:
        """Whether the question seeks something that one record holds, and the other does not."""
        terms = self._ranking.records.term_set
        return bool(self._sought and (self._sought & terms(row)) - terms(other))

    def _quotes(self, row: int, other: int) -> bool:
        """Whether a query of keywords is just what tells a record from a later one that is worded like it."""
        if self.asks:
            return False
        own, others = (self._ranking.records.term_set(each) - STOP_TERMS for each in (row, other))
        asked = {term.hash for term in self._ranking.question.terms if term.kind not in _UNSURE_KINDS}
        rest, vocabulary = own - asked, self._vocabulary
        alike = asked <= own and not asked <= others and 0 < len(rest) <= 2 * len(rest & others)
        return alike and not vocabulary.any_of(Cue.CHANGE, list(others - own))

    def wants_earlier(self, old: int, new: int, start: float, end: float) -> bool:
        """Whether the question looks the earlier one up, is about the past, or names a time from `start` to `end`."""
        question = self._ranking.question
        if self.looks_up(old, new) or self._quotes(old, new):
            return True
        if not question.periods:
            return asks_about_the_past(question.text)

        def named(seconds: float) -> bool:
            return any(period.covers(datetime.fromtimestamp(seconds, UTC), 0) for period in question.periods)

        days = np.arange(start, end, max(DAY_SECONDS, (end - start) / _DAYS_TRIED)).tolist()
        return asks_about_the_past(question.text) or (not named(end) and any(map(named, days)))
