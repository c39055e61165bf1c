"""Cutting a text of any script into sentences, and telling statements from small talk."""

import textwrap
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files

import regex

from rollbook_core.search.words import SPACED, fold, normalise

LONGEST_SENTENCE = 1_000
LONGEST_SMALL_TALK = 120

# Something always follows these.
_LEADING = (
    r"(?:Mrs?|Ms|Messrs|Dr|Prof|Rev|Hon|Gen|Capt|Sgt|Lt|Col|St|Mt|Jr|Sr|Tp|TP|Th[Ss]|P?GS|[TB]S|\p{Lu}"
    r"|(?i:vs|approx|appr|ca|cf|incl|excl|esp|viz|attn|e\.g|i\.e))"
)
# These may also end a sentence, as in "I work for Acme Ltd. It pays well."
_TRAILING = (
    r"(?i:co|corp|inc|ltd|llc|plc|pte|pty|pvt|bros|cty|tnhh|dept|univ|assn|intl|ave|blvd|rd|hwy|apt|ste|bldg|etc"
    r"|acct|tel|ext|ref|qty|fig|vol|[ap]\.m)"
)
# After any other word of this length, a full stop ends a sentence even if the next begins in lower case.
_LONG_ABBREVIATION = r"(?i:approx|assoc|equiv|estim|messrs|suppl|transl)"
_OPENER = (
    r"(?:I|We|You|He|She|It|They|My|Our|Your|His|Her|Its|Their|The|This|That|These|Those|There|An?|And|But|So|Then|If"
    r"|When|What|Where|Who|Why|How|Is|Are|Was|Do|Does|Did|Can|Could|Will|Would|Please|Thanks?|Also|In|On|At|For|After"
    r"|Tôi|Mình|Em|Anh|Chị|Chúng|Họ|Bạn|Xin|Vui|Nhưng)\b"
)
_CLOSING = r"[\p{Pe}\p{Pf}\"']*+"
_SENTENCE_END = regex.compile(
    rf"(?<!\b(?:{_LEADING}|{_TRAILING})|\.)\.++{_CLOSING}(?=\s++[^\p{{Ll}}\d\p{{Sc}}#]|[\p{{Han}}])"
    rf"|(?<=\b{_TRAILING})\.{_CLOSING}(?=\s++{_OPENER}|\s*+\p{{Han}})"
    rf"|(?<=\p{{L}}{{5}}|\d)(?<!\b{_LONG_ABBREVIATION})\.(?=\s)"
    rf"|(?<![!?])[!?]++{_CLOSING}(?=\s|\p{{Han}})"
    rf"|[\p{{Sentence_Terminal}}--[.!?．]]++{_CLOSING}",
    regex.V1,
)
_WRAPPED_LINE = regex.compile(r"(?<=[^\n]{60}[\p{L},])\r?\n(?=\p{Ll}++[ ,.])")
_LIST_MARK = regex.compile(r"^\s*(?:(?:[-*+>]|#{1,6}|\d{1,2}[.)])\s+|[•·]\s*|\d{1,2}、)")
_LABEL = regex.compile(r"^\w[\w ]{0,30}[:：]\s*")
_QUESTION = regex.compile(rf"(?:[?？؟]|[吗嗎][。！]?){_CLOSING}$")
# A statement with a question at its end: "I am allergic to peanuts, is that ok?"
_CLAUSE_END = regex.compile(r"[,;:]\s|[，；：]|\s[-–—]\s|—|\s(?:so|but|and|nên|nhưng|vậy)\s")
_ABOUT_ONESELF = regex.compile(
    r"(?:\W*(?:also|and|but|well|btw|since|as|because|by the way|vì|mà|因为)\b\W*)?"
    r"(?:(?:i|we|my|our|tôi|toi|mình|minh|em|tớ|chúng tôi"
    r"|(?:con|vợ|chồng|mẹ|bố|nhà|đơn|đơn hàng)(?: của)? (?:tôi|mình|em))"
    r"(?:['’]\w+\s+\w+|\s+\w+\s+\w+)|我\p{Han}{3})",
    regex.IGNORECASE,
)
_ONLY_ASKING = regex.compile(
    r"\b(?:wonder(?:ing)?|(?:like|want|wanted|need) to (?:ask|know)|questions?|hỏi|có thể|có được)\b"
    r"|问|問|可以|能不能|想知道",
    regex.IGNORECASE,
)
_REQUEST_TO_REMEMBER = regex.compile(r"\b(?:remember|note) that\b|\bghi nhớ\b|记住|記住", regex.IGNORECASE)


def _plain(text: str) -> str:
    return fold(normalise(text)).replace("’", "'")


@cache
def _any_of(*kinds: str) -> regex.Pattern[str]:
    """Compiled on first use, since that is slow and most commands never need it."""
    listed = tomllib.loads((files(__package__) / "small_talk.toml").read_text(encoding="utf-8"))
    phrases = {normalise(phrase.strip()) for kind in kinds for phrase in listed[kind].split(",")}
    edge = rf"(?:(?<!{SPACED})|(?!{SPACED}))"
    # Vietnamese is often typed without accents, but accents that are typed tell words apart.
    return regex.compile(
        rf"{edge}\L<phrases>{edge}", regex.V1 | regex.IGNORECASE, phrases=phrases | set(map(_plain, phrases))
    )


_ADDRESSEE = regex.compile(r"\W*(?:(?:\p{Lu}[\p{Ll}\p{M}]+\W*){1,2}|\p{Han}{1,2}(?:先生|女士|小姐|老师|经理|总)\W*)")
_AFTER_GREETING = regex.compile(r"\s*[,，、]\s*")


def split_sentences(text: str) -> Iterator[str]:
    for line in _WRAPPED_LINE.sub(" ", text).splitlines():
        line = _LIST_MARK.sub("", line)
        ends = [found.end() for found in _SENTENCE_END.finditer(line)]
        for start, end in zip([0, *ends], [*ends, len(line)], strict=True):
            # Thai has no full stop, and a log may have none either.
            if len(sentence := line[start:end].strip()) > LONGEST_SENTENCE or not sentence.isprintable():
                yield from textwrap.wrap(sentence, LONGEST_SENTENCE, break_on_hyphens=False)
            elif sentence:
                yield sentence


def statements(text: str) -> list[str]:
    """The sentences that say something: no greetings, filler or bare questions."""
    return list(_statements(split_sentences(text)))


def states_anything(text: str) -> bool:
    # The longest sentence is the likeliest to, and the quickest to tell from small talk.
    return any(_statements(sorted(split_sentences(text), key=lambda each: (each.endswith("?"), -len(each)))))


def _statements(sentences: Iterable[str]) -> Iterator[str]:
    said = (_without_greeting(each) for each in sentences if not _is_small_talk(each))
    return (each for each in said if not _only_asks(each))


def sentence_key(sentence: str) -> str:
    """Equal for sentences that differ only in letter case, spacing and the mark that ends them."""
    return regex.sub(r"\s+|(?<!\p{Sentence_Terminal})\p{Sentence_Terminal}++$", "", normalise(sentence.strip()))


def _only_asks(sentence: str) -> bool:
    if not _QUESTION.search(sentence) or _REQUEST_TO_REMEMBER.search(sentence):
        return False
    leading = (clause.strip() for clause in _CLAUSE_END.split(sentence)[:-1])
    return not any(
        _ABOUT_ONESELF.match(clause) and not _ONLY_ASKING.search(clause) and not _is_small_talk(clause)
        for clause in leading
    )


def _is_small_talk(sentence: str) -> bool:
    if not any(map(str.isalnum, sentence)):
        return True
    said = _LABEL.sub("", sentence).replace("’", "'")
    # After a label, a bare "yes" or "good" is the value of a field.
    needed = _any_of("greetings") if _LABEL.match(sentence) else _any_of("greetings", "fillers")
    if len(said) > LONGEST_SMALL_TALK or not needed.search(said):
        return False
    rest = _any_of("greetings", "fillers", "padding").sub(" ", said)
    return not any(map(str.isalnum, rest)) or bool(_any_of("greetings").match(said) and _ADDRESSEE.fullmatch(rest))


def _without_greeting(sentence: str) -> str:
    greeting = _any_of("greetings").match(sentence)
    comma = greeting and _AFTER_GREETING.match(sentence, greeting.end())
    return sentence[comma.end() :] if comma else sentence


# Recalled context that comes back inside a text. Remembering it would store the same things over and over.


CONTEXT_TAG = "rollbook-context"
"""Wraps the block that `POST /context` gives. Stored text inside it cannot hold a tag."""

_OPEN, _CLOSE = f"<{CONTEXT_TAG}>", f"</{CONTEXT_TAG}>"
_BLOCK = regex.compile(rf"{_OPEN}(?:(?!{_OPEN}).)*?{_CLOSE}", regex.DOTALL)
# What is left of a block that was cut: tags on lines of their own, and "- [author, date] text" with its further lines.
_SCRAP = regex.compile(
    r"^[ \t]*(?:</?[\w-]+>[ \t\r]*$|- \[[^\n]{1,400}?, \d{4}-\d\d-\d\d\] .*(?:\n  .*)*)", regex.MULTILINE
)


def without_context(text: str) -> str:
    return _SCRAP.sub("", _BLOCK.sub("\n", text))
