"""Whether one memory could outdate another at all, by what their rows say."""

import regex

from memory_app.changes.model import vocabulary
from memory_app.language.sentences import statements
from memory_app.models import USER, Memory
from rollbook_core.search import stopwords
from rollbook_core.search.traits import FIRST_PERSON, traits_of
from rollbook_core.search.words import normalise

_OPENING = 100
_LABEL = regex.compile(r"(\p{L}[\p{L}\p{M} ]{0,20}?)[:：](?!//)")
_OPENING_NAME = regex.compile(
    r"(?:(?:Anh|Chị|Cô|Ông|Bà|Mrs?\.?|Ms\.?) (?=\p{Lu}))?(?P<name>\p{Lu}[\p{Ll}\p{M}]+)(?<!ed|ing|ly)\b"
    r"|(?P<name>[小老阿王李张張刘劉陈陳杨楊赵趙吴吳徐孙孫朱郭郑鄭]\p{Han})"
)
_OPENING_RELATIVE = regex.compile(
    r"(?:[^:：]{1,20}[:：] ?)?(?:(?:my|our|his|her|their|the (?:user|customer)'s|the|an?) (?:\w+ )?"
    r"|(?:我|他|她|客户)们?家?的?|[đc]\w+ )?"
    r"(?P<who>(?:(?:grand)?(?:mother|father|son|daughter|parents|ma|pa)|m[ou]m|dad|brother|sister|wife|husband|partner"
    r"|(?:girl|boy)?friend|cousin|aunt|uncle|nephew|niece|neighbou?rs?|colleague|co-?worker|(?:room|flat)mate|competitor"
    r"|mẹ|má|bố|(?:anh|chị|em|con) (?:trai|gái|họ)|(?:ba|anh|chị|em|ông|bà|cháu|bạn) (?:tôi|thân)|bạn mình"
    r"|vợ(?! chồng)|chồng"
    r"|hàng xóm|đồng nghiệp)\b|[妈媽爸哥姐弟妹]|[父母]亲|老[婆公]|妻子|丈夫|儿子|女儿|朋友|闺蜜|邻居|同事|室友)"
    r"(?! and (?:i|me)\b| và tôi| với tôi|[和跟]我)"
)
_POINTS_BACK = regex.compile(
    r".*\b(?:(?:gave|bought|got|moved|drives|made|left|with|to) (?:me|us)|gave birth|(?:vừa|mới) sinh)\b"
    r"|.*(?:(?:cho|với) (?:tôi|mình)|[给和跟]我|生了)"
)
_NO_NAMES = regex.compile("customer|client|user|patient|please|note|tôi|mình|em|anh|chị|khách|chúng|bên")


def may_outdate(earlier: Memory, later: Memory, question: str | None = None) -> bool:
    if later.public_id in earlier.holds_despite or earlier.scope != later.scope or earlier.is_item or later.is_item:
        return False
    if earlier.fact and later.fact and earlier.fact != later.fact:
        return False
    if (earlier.about or later.about) and set(earlier.about).isdisjoint(later.about):
        return False
    if (
        _only_asks(later.content)
        or _relative(earlier.content, later.content)
        or _relative(later.content, earlier.content)
    ):
        return False
    if earlier.role and later.role:
        # Both sides of a session speak of its user. An assistant may only be repeating what it was served.
        named = earlier.speaker not in ("", earlier.role) and later.speaker not in ("", later.role)
        return later.role == USER if earlier.role != later.role else not named or earlier.speaker == later.speaker
    if earlier.speaker and later.speaker and earlier.speaker != later.speaker:
        return False
    return not about_different_people(earlier.content, later.content, question)


def about_different_people(earlier: str, later: str, question: str | None) -> bool:
    """Whether each opens with a name that the other lacks. If there is a question, it must confirm the first name."""
    # "Yesterday I moved" opens with a capital, and is about its speaker.
    own = (traits_of(earlier[:_OPENING]) | traits_of(later[:_OPENING])) & FIRST_PERSON
    for pattern in (_LABEL,) if own else (_LABEL, _OPENING_NAME):
        first, second = pattern.match(earlier), pattern.match(later)
        if first is None or second is None:
            continue
        one, other = normalise(first[1]), normalise(second[1])
        if one not in normalise(later) and other not in normalise(earlier):
            confirmed = pattern is _LABEL or question is None or one in normalise(question)
            # After a title, even a common word is a name.
            return confirmed and all(each.start(1) or _is_name(normalise(each[1])) for each in (first, second))
    return False


def _only_asks(text: str) -> bool:
    """A question changes nothing, unless it also states something, as in "I have moved, can you note that?"."""
    return text.rstrip().endswith(("?", "？")) and not statements(text)


def _relative(text: str, other: str) -> bool:
    """Whether the text opens with someone near its speaker, such as "my mother", whom the other does not speak of."""
    found = _OPENING_RELATIVE.match(normalise(text[:_OPENING]))
    return bool(found and found["who"] not in normalise(other) and not _POINTS_BACK.match(normalise(text)))


def _is_name(word: str) -> bool:
    return not (_NO_NAMES.fullmatch(word) or word in stopwords.ENGLISH or vocabulary().lists(word))
