"""The ways in which people shorten a name: "Ms Okonkwo", "Marguerite", "chị Đào", "王先生" and "小明"."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import regex

from rollbook_core.base.common_words import is_ordinary
from rollbook_core.search.spellings import simplified
from rollbook_core.search.stopwords import ENGLISH, is_vietnamese_syllable
from rollbook_core.search.words import SPACED, fold, normalise

Span = tuple[int, int]

UNIT = regex.compile(r"\p{Han}|[[\p{L}\p{M}\p{N}]--\p{Han}]+", regex.V1)
"""A word, or one Chinese character."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def plain(text: str) -> str:
    """Without letter case, accents, width or Chinese script."""
    return simplified(fold(normalise(text)))


_TITLES = _words("mr mrs ms miss mx dr prof sir madam mme frau herr dear anh chị em cô chú bác ông bà bạn thầy dì cậu")
TITLES = _TITLES | {plain(title) for title in _TITLES}
_NO_NAME = _words("van von der den del della dos das bin binti ltd inc llc corp gmbh company limited the and cong tnhh")
_VIETNAMESE_FAMILIES = _words(
    """nguyen tran le pham hoang huynh phan vu vo dang bui do ho ngo duong ly dinh dao doan trinh truong luong mai lam
    cao ha luu ta thai to chu chau quach ton vuong phung trieu kieu tong la tang mac diep"""
)
_VIETNAMESE_MIDDLES = _words("thi van")
_DOUBLE_FAMILIES = _words("欧阳 司马 上官 诸葛 司徒 东方 皇甫 尉迟 公孙 慕容 令狐 夏侯 长孙 宇文 端木 南宫")
_AFTER_A_FAMILY = (
    "先生|女士|小姐|太太|夫人|老师|医生|大夫|教授|博士|律师|经理|老板|主任|师傅|同学|阿姨|叔叔"
    "|大[哥姐爷妈]|[总董哥姐叔姨某]"
)
_CHINESE_NAME = regex.compile(r"\p{Han}{2,4}")
_CHINESE_FIRM = regex.compile(r"(\p{Han}{2,}?)(?:股份)?(?:有限(?:责任)?)?(?:公司|集团)")
_WORD_BEFORE = regex.compile(r"([\p{L}\p{M}]+)\.?[ \xa0]+$")
_WORD_AFTER = regex.compile(r" +(\p{L}+)")
_WITHIN_A_NAME = regex.compile(r"[ \xa0_.,\-]{1,2}")


@dataclass(frozen=True)
class Text:
    """A text beside its plain form, in which names are looked for."""

    written: str
    plain: str

    @classmethod
    def of(cls, written: str) -> "Text":
        return cls(written, plain(written))

    def find(self, pattern: regex.Pattern[str] | None) -> Iterator[Span]:
        """Where the written text has what the pattern finds in the plain one."""
        if pattern is None or not pattern.search(self.plain):
            return
        letters, origins = (self.plain, None) if self.written.isascii() else self._mapped
        for found in pattern.finditer(letters):
            yield (origins[found.start()][0], origins[found.end() - 1][1]) if origins else found.span()

    @cached_property
    def _mapped(self) -> tuple[str, list[Span]]:
        letters = [(plain(each[0]), each.span()) for each in regex.finditer(r"\X", self.written)]
        return "".join(letter for letter, _ in letters), [span for letter, span in letters for _ in letter]


def any_of(patterns: Iterable[str]) -> regex.Pattern[str] | None:
    """The longest first, so that a name is not taken for its own beginning."""
    ordered = sorted(set(patterns), key=lambda pattern: (-len(pattern), pattern))
    return regex.compile("|".join(ordered), regex.V1) if ordered else None


def may_be_spelt(written: str, word: str) -> bool:
    """People leave accents out, but "Đạo" is not "Đào". Where a tone mark stands is a matter of style."""
    one, other = (sorted(unicodedata.normalize("NFD", simplified(normalise(each)))) for each in (written, word))
    return one == other or plain(written) == simplified(normalise(written))


class PartialNames:
    def __init__(self, names: Iterable[str]) -> None:
        self._spellings: dict[str, set[str]] = {}
        self._calling: set[str] = set()
        """The words that stand for the person even without a title."""
        chinese: list[str] = []
        for name in names:
            units = UNIT.findall(unicodedata.normalize("NFC", name))
            chinese += _chinese_forms("".join(plain(unit) for unit in units if regex.match(r"\p{Han}", unit)))
            words = [unit for unit in units if len(unit) > 1 and not any(map(str.isdigit, unit))]
            for word in words:
                self._spellings.setdefault(plain(word), set()).add(word)
            self._calling.update(_calling_words([plain(word) for word in words]))
        self._chinese = any_of(chinese)
        self._word = any_of(rf"(?<!{SPACED}){regex.escape(word)}(?!{SPACED})" for word in self._spellings)

    def spans(self, text: Text) -> Iterator[Span]:
        yield from text.find(self._chinese)
        runs: list[list[Span]] = []
        for start, end in text.find(self._word):
            if self._is_a_word_of_it(text.written[start:end]):
                if not (runs and _WITHIN_A_NAME.fullmatch(text.written, runs[-1][-1][1], start)):
                    runs.append([])
                runs[-1].append((start, end))
        yield from ((run[0][0], run[-1][1]) for run in runs if self._names(text.written, run))

    def _is_a_word_of_it(self, written: str) -> bool:
        words = self._spellings.get(plain(written), ())
        return any(may_be_spelt(written, word) or (word.isascii() and not written.islower()) for word in words)

    def _names(self, text: str, run: list[Span]) -> bool:
        words = {plain(text[start:end]) for start, end in run}
        start, end = run[0][0], run[-1][1]
        before = _WORD_BEFORE.search(text[max(0, start - 12) : start])
        titled, after = bool(before and normalise(before[1]) in TITLES), _WORD_AFTER.match(text, end)
        if words.isdisjoint(self._calling):
            # "Ms Nguyen" may be her, but "chị Nguyễn Hoa" is someone else.
            ends_here = len(words) == 1 and not (after and after[1].istitle())
            return titled and ends_here and not words <= _VIETNAMESE_MIDDLES
        if titled or len(words) > 1:
            return True
        (word,) = words
        if text[start].islower():
            return not (is_ordinary(word) or is_vietnamese_syllable(word) or len(word) < 4)
        # "Will wants a call", but not "Will you call?"
        return not (word in ENGLISH and after and after[1].lower() in ENGLISH - {"is", "has", "was", "and"})


def _calling_words(words: list[str]) -> list[str]:
    """A Vietnamese goes by the given name alone, and shares the rest with millions."""
    if len(words) > 1 and all(map(is_vietnamese_syllable, words)):
        ends = (words[0] in _VIETNAMESE_FAMILIES, words[-1] in _VIETNAMESE_FAMILIES)
        if ends[0] and (len(words) > 2 or not ends[1]):
            return [words[-1]]
        if any(ends):
            # Abroad, the family name may stand last.
            return [word for word in (words[0], words[-1])[: 1 + ends[0]] if word != "nguyen"]
    return [word for word in words if len(words) == 1 or word not in _NO_NAME | _TITLES - {"anh"}]


def _chinese_forms(name: str) -> list[str]:
    if firm := _CHINESE_FIRM.fullmatch(name):
        return [firm[1]]
    if not _CHINESE_NAME.fullmatch(name):
        return []
    family = name[:2] if name[:2] in _DOUBLE_FAMILIES and len(name) > 2 else name[0]
    given = name.removeprefix(family)
    forms = [f"{family}(?= ?(?:{_AFTER_A_FAMILY}))", f"[小老]{family}", f"[小阿]{given[-1]}"]
    return [*forms, given] if len(given) > 1 else forms
