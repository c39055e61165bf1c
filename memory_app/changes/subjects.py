"""Whether one memory could outdate another at all, by what their rows say."""

import re
from functools import cache, cached_property

import regex

from memory_app.changes.model import vocabulary
from memory_app.changes.vocabulary import Cue, term_of
from memory_app.language.sentences import states_anything
from memory_app.models import USER, Memory
from rollbook_core.search import stopwords
from rollbook_core.search.terms import document_terms
from rollbook_core.search.traits import FIRST_PERSON, traits_of
from rollbook_core.search.words import normalise

_OPENING = 100
_LABEL = regex.compile(r"(\p{L}[\p{L}\p{M} ]{0,20}?)[:：](?!//)")
_OPENING_NAME = regex.compile(
    r"(?:(?:Anh|Chị|Cô|Ông|Bà|Mrs?\.?|Ms\.?) (?=\p{Lu}))?(?P<name>\p{Lu}[\p{Ll}\p{M}]+)(?<!ed|ing|ly)\b"
    r"|(?P<name>[小老阿王李张張刘劉陈陳杨楊赵趙吴吳徐孙孫朱郭郑鄭]\p{Han})"
)
_WHO = (
    r"(?P<who>(?:(?:grand)?(?:mother|father|son|daughter|parents|ma|pa)|m[ou]m|dad|brother|sister|wife|husband|partner"
    r"|(?:girl|boy)?friend|cousin|aunt|uncle|nephew|niece|neighbou?rs?|colleague|co-?worker|(?:room|flat)mate|competitor"
    r"|mẹ|má|bố|(?:anh|chị|em|con) (?:trai|gái|họ)|(?:ba|anh|chị|em|ông|bà|cháu|bạn) (?:tôi|thân)|bạn mình"
    r"|(?:cậu|dì|chú|bác|thím|mợ|dượng) (?:tôi|mình|em|anh|út|tư)|vợ(?! chồng)|chồng"
    r"|hàng xóm|đồng nghiệp)\b|[妈媽爸哥姐弟妹]|[父母]亲|老[婆公]|妻子|丈夫|儿子|女儿|朋友|闺蜜|邻居|同事|室友)"
    r"(?! and (?:i|me)\b| và tôi| với tôi|[和跟]我)"
)
_OPENING_RELATIVE = regex.compile(
    r"(?:[^:：]{1,20}[:：] ?)?(?:(?:my|our|his|her|their|the (?:user|customer)'s|the|an?) (?:\w+ )?"
    rf"|(?:我|他|她|客户)们?家?的?|[đc]\w+ |nhà )?{_WHO}"
)
# What is theirs, or goes to them, unless that is how things are to be from now on.
_RELATIVES_OWN = regex.compile(
    rf"(?:\b(?:send|ship|gift)\b.*\b(?:to|for) my |\bcủa |\bgửi\b.*\bcho |[寄送]给我?){_WHO}"
)
_FROM_NOW_ON = regex.compile(r"\b(?:instead|from now on|everything|từ nay|từ giờ|thay)\b|以后|改|都")
# One of many, known by its number.
_NUMBERED = regex.compile(
    r"(?:\b(?:order|ticket|invoice|case|booking|parcel|shipment|claim|đơn(?: hàng)?)|[订訂工][单單]|发票|發票|包裹)"
    r"(?: no\.| số|[号號])? ?#?([a-z]{0,4}-?\d[a-z\d-]{2,})"
)
_POINTS_BACK = regex.compile(
    r".*\b(?:(?:gave|bought|got|moved|drives|made|left|with|to) (?:me|us)|gave birth|(?:vừa|mới) sinh)\b"
    r"|.*(?:(?:cho|với) (?:tôi|mình)|[给和跟]我|生了)"
)
_OPENING_PRONOUN = regex.compile(r"(?:s?he|nó|(?:anh|chị|cô|ông|bà) ấy)\b|[他她]")
_DIGITS = re.compile(r"\d\d")
_NO_NAMES = regex.compile("customer|client|user|patient|please|note|tôi|mình|em|anh|chị|khách|chúng|bên")


class Subjects:
    """It reads each text once, however many pairs that is in. If there is a question, it must confirm a name."""

    def __init__(self, question: str | None = None) -> None:
        self._question = None if question is None else normalise(question)
        self._read = cache(_Text)

    def may_outdate(self, earlier: Memory, later: Memory, *, asking: bool = False) -> bool:
        """With `asking`, even if the later one is a question."""
        if later.public_id in earlier.holds_despite or earlier.scope != later.scope or earlier.is_item or later.is_item:
            return False
        if earlier.fact and later.fact and earlier.fact != later.fact:
            return False
        if (earlier.about or later.about) and set(earlier.about).isdisjoint(later.about):
            return False
        in_sessions = earlier.role and later.role
        if not (_one_speaks(earlier, later) if in_sessions else len({earlier.speaker, later.speaker} - {""}) < 2):
            return False
        old, new = self._read(earlier.content), self._read(later.content)
        if old.numbers and new.numbers and old.numbers.isdisjoint(new.numbers):
            return False
        if (not asking and new.only_asks) or new.has_other_relative(old) or not self._goes_on(old, new):
            return False
        return bool(in_sessions) or not self._name_others(old, new)

    def is_beside(self, memory: Memory) -> bool:
        """Whether it is about a relative, and the question about nobody of the kind."""
        relative = self._read(memory.content).relative
        return relative is not None and relative not in (self._question or relative) and not self._asks_of_others

    @cached_property
    def _asks_of_others(self) -> bool:
        return vocabulary().any_of(Cue.OTHERS, list(document_terms(self._question or "").counts))

    def _goes_on(self, earlier: "_Text", later: "_Text") -> bool:
        """What is said of a relative may go on without naming them: "He has outgrown it"."""
        if not earlier.has_other_relative(later):
            return True
        asked = self._question is not None and (earlier.relative or "") in self._question
        return not later.of_oneself and (asked or bool(_OPENING_PRONOUN.match(later.plain)))

    def _name_others(self, earlier: "_Text", later: "_Text") -> bool:
        """Whether each opens with a name that the other lacks."""
        for part in ("label", "name"):
            first, second = getattr(earlier, part), getattr(later, part)
            if first is None or second is None:
                continue
            if first[1] == second[1]:
                return False
            one, other = normalise(first[1]), normalise(second[1])
            if one not in later.plain and other not in earlier.plain:
                confirmed = part == "label" or self._question is None or one in self._question
                # After a title, even a common word is a name.
                return confirmed and all(each.start(1) or _is_name(normalise(each[1])) for each in (first, second))
        return False


def _one_speaks(earlier: Memory, later: Memory) -> bool:
    """Both sides of a session speak of its user. An assistant may only be repeating what it was served."""
    named = earlier.speaker not in ("", earlier.role) and later.speaker not in ("", later.role)
    return later.role == USER if earlier.role != later.role else not named or earlier.speaker == later.speaker


class _Text:
    def __init__(self, text: str) -> None:
        self._text, self.plain, self.label = text, normalise(text), _LABEL.match(text)
        opening = self.plain[:_OPENING]
        found = _OPENING_RELATIVE.match(opening)
        if not found and (theirs := _RELATIVES_OWN.search(opening)) and not _FROM_NOW_ON.search(self.plain):
            found = theirs
        self.numbers = frozenset(_NUMBERED.findall(self.plain) if _DIGITS.search(self.plain) else ())
        self.relative = found["who"] if found and not _POINTS_BACK.match(self.plain) else None

    @cached_property
    def name(self) -> regex.Match[str] | None:
        # "Yesterday I moved" opens with a capital, and is about its speaker.
        return None if not (found := _OPENING_NAME.match(self._text)) or self.of_oneself else found

    @cached_property
    def of_oneself(self) -> bool:
        return bool(traits_of(self._text[:_OPENING]) & FIRST_PERSON)

    @cached_property
    def only_asks(self) -> bool:
        """A question changes nothing, unless it also states something, as in "I have moved, can you note that?"."""
        return self._text.rstrip().endswith(("?", "？")) and not states_anything(self._text)

    def has_other_relative(self, other: "_Text") -> bool:
        """Whether it opens with someone near its speaker, such as "my mother", whom the other does not speak of."""
        return self.relative is not None and self.relative not in other.plain


def _is_name(word: str) -> bool:
    return not (
        _NO_NAMES.fullmatch(word) or word in stopwords.ENGLISH or vocabulary().any_of(Cue.COMMON, [term_of(word)])
    )
