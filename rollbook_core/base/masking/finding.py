"""Finding secrets in text. Numbers are known by their checksums, keys by their prefixes, passwords by their labels."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from enum import StrEnum

import regex
from stdnum import iban, luhn
from stdnum.cn import ric
from stdnum.us import ssn

from rollbook_core.base.common_words import is_ordinary

Span = tuple[int, int]


class Secret(StrEnum):
    CARD = "card"
    PASSWORD = "password"
    KEY = "key"
    IBAN = "iban"
    NATIONAL_ID = "national_id"


@dataclass(frozen=True)
class Found:
    start: int
    end: int
    kind: Secret


def find_secrets(text: str, kinds: Collection[str]) -> list[Found]:
    """In order and apart. Of two that overlap, the kind that is surer of itself names both."""
    narrow = text if text.isascii() else text.translate(_NARROW)
    surest = [(kind, find) for kind, find in _FINDERS.items() if kind in kinds]
    spans = sorted((start, rank, end, kind) for rank, (kind, find) in enumerate(surest) for start, end in find(narrow))
    found: list[Found] = []
    for start, _, end, kind in spans:
        if found and start < found[-1].end:
            found[-1] = Found(found[-1].start, max(end, found[-1].end), found[-1].kind)
        elif not _GAP.match(narrow, start):
            found.append(Found(start, end, kind))
    return found


_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "，；！？（）"}
_NARROW |= dict.fromkeys(map(ord, "\xa0\u2009\u202f\u3000"), ord(" ")) | dict.fromkeys(map(ord, "‐‑‒–"), ord("-"))
"""Full-width signs and unusual spaces, one for one, so that positions stay as they are."""
_GAP = regex.compile(r"\[(?:card number|password|key|IBAN|national id)\]")
_BEFORE, _AFTER = r"(?<![A-Za-z0-9_])", r"(?![A-Za-z0-9_])"
_IS = r"""["']?\s*(?:(?:is|was|là|la|是|为|為|[:=#])\s*){0,2}["']?"""


def _digits(text: str) -> str:
    return regex.sub(r"[^0-9]", "", text)


# Cards.

_GROUPS = regex.compile(
    rf"(?<![A-Za-z0-9_+]|[0-9][.,])([0-9]{{3,19}}+)(?:(?: ?- ?| {{1,2}}|\.)([0-9]{{3,19}}+))*{_AFTER}"
)
_ISSUED = regex.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:5[0-8]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|35\d{14}"
    r"|(?:6\d|81)\d{14,17}|9704\d{12}(?:\d{3})?"
)
"""Visa; Mastercard, Maestro and Mir; American Express; Diners; JCB; Discover and UnionPay; Napas."""
_PRINTED = {(4, 4, 4, 4), (4, 4, 4, 4, 3), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3), (8, 8), (6, 13)}
_SECURITY_CODE = regex.compile(
    rf"(?i)(?:{_BEFORE}cv[vc]2?|security code|digits on the back|mã bảo mật|số (?:ở )?mặt sau(?: thẻ)?|安全[码碼]"
    rf"|背面的?(?:后|後)?三位(?:数字?|數字?)?){_IS}\K[0-9]{{3,4}}{_AFTER}"
)


def _cards(text: str) -> Iterator[Span]:
    """An expiry date or a second card may follow, so each run of groups is tried."""
    for run in _GROUPS.finditer(text):
        groups, taken = [*run.spans(1), *run.spans(2)], 0
        for first in range(len(groups)):
            for some in (groups[first : first + count] for count in (4, 5, 3, 2, 1) if first >= taken):
                digits = "".join(text[start:end] for start, end in some)
                printed = len(some) == 1 or tuple(end - start for start, end in some) in _PRINTED
                if printed and _ISSUED.fullmatch(digits) and luhn.is_valid(digits):
                    yield some[0][0], some[-1][1]
                    taken = first + 1
    yield from (found.span() for found in _SECURITY_CODE.finditer(text))


# Passwords.

PASSWORD_LABEL = regex.compile(
    r"(?i)(?<![A-Za-z])(?:pass ?(?:word|phrase|code)|passwd|pwd|pw|pin(?: code| number)?|m[ậa]t kh[ẩa]u|mã pin|mk|pass)"
    r"(?![A-Za-z])|密[码碼]|口令"
)
_WHOSE = (
    r"(?: (?:for|to|of|on|của|cua|cho)(?: [\p{L}\p{N}@.\-]+){1,4}?"
    r"| (?:mới|moi|cũ|wifi|email|tôi|mình|em|anh|chị)){0,3}?"
)
_TOLD = regex.compile(
    rf"""(?i){_WHOSE}["']?\s*(?P<link>(?:(?:is now|is|was|will be|(?:(?:re)?set |changed )?to"""
    r"""|là|la|thành)(?=[\s:])"""
    r"""|就?是|为|為|[改设設][成为為]|[:=])\s*(?:[:=]\s*)?)"""
    r"""(?:["'“‘「`](?P<quoted>[^\n"'”’」`]{3,100})["'”’」`]|(?P<bare>[^\s\p{Han}，。；！？、（）]{3,100}))"""
)
_UNLINKED = regex.compile(r" ?(?P<bare>[!-~]{4,100})")
_PHRASE = regex.compile(r"[^\n.,;!?]+")
_ALSO_A_WORD = ("pass", "pin", "pw", "mk", "pwd")
_CODE = regex.compile(r"""[\[{<$%*]|\w[\w.]*[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]+)+$|https?:|[-=>]+$""")
_OF_CODE = regex.compile(r"(?i)pass(?:word|wd)|^(?:str|string|text|none|null|true|false|varchar|undefined|required)$")
_IN_A_URL = regex.compile(r"://[^\s:/@]*:\K[^\s/@]+(?=@)")
_VIETNAMESE = regex.compile(r"(?i)\p{L}*[^\x00-\x7f]\p{L}*|khong|dung|sai|bao|cua|nhu|the|roi|moi")


def _passwords(text: str) -> Iterator[Span]:
    yield from (found.span() for found in _IN_A_URL.finditer(text) if not _CODE.match(found[0]))
    for label in PASSWORD_LABEL.finditer(text):
        name, told = label[0].lower(), _TOLD.match(text, label.end())
        if told and told["quoted"]:
            if name not in _ALSO_A_WORD or _is_unlike_a_word(told["quoted"]):
                yield told.span("quoted")
        elif (
            told
            and name == "passphrase"
            and (phrase := _PHRASE.match(text, told.start("bare")))
            and len(phrase[0].split()) > 3
        ):
            yield phrase.span()
        elif told and (value := _value(told["bare"])) and _is_password(name, told["link"].strip().lower(), value):
            yield told.start("bare"), told.start("bare") + len(value)
        elif (told := _UNLINKED.match(text, label.end())) and (value := _value(told["bare"])):
            sure = name not in _ALSO_A_WORD or (name == "pin" and value.isdigit())
            if sure and value[0].isalnum() and regex.search(r"[0-9]{2}|[A-Za-z][0-9]", value) and "-" not in value:
                yield told.start("bare"), told.start("bare") + len(value)


def _value(token: str) -> str:
    """Without the sentence's own punctuation. Blank for a piece of a program."""
    value = token.rstrip(".,;:)}\"'?`")
    return "" if _CODE.match(value) and not regex.match(r"[$%*]\w*\d", value) else value


def _is_unlike_a_word(value: str) -> bool:
    return regex.search(r"\p{L}.*[0-9]|[0-9].*\p{L}{3}|^[0-9]{4,}$|\w[!@#$%^&*]+\w", value) is not None


def _is_password(label: str, link: str, value: str) -> bool:
    """None is told by "my password is wrong", or by "the password is hashed"."""
    if _is_unlike_a_word(value):
        return label not in _ALSO_A_WORD or not link.endswith("to")
    word = value.lower().rstrip("!")
    if label in _ALSO_A_WORD or link.endswith("to") or _OF_CODE.search(value) or _VIETNAMESE.fullmatch(word):
        return False
    plain_word = is_ordinary(word) or regex.search(
        r"(?:ed|ing|ly|ble|ss)$|^(?:strong|short|long|blank|simple|private)$|[-_'’/]", word
    )
    return len(word) > 3 and not plain_word and not word.isdigit()


def is_lone_password(text: str) -> bool:
    """Whether a whole message could be the answer to a question for a password."""
    return (
        regex.fullmatch(r"[!-~]{4,100}", text) is not None
        and _is_unlike_a_word(text)
        and "@" not in text.rpartition(".")[0]
    )


# Keys.

_KNOWN_KEY = regex.compile(
    r"(?<![A-Za-z0-9_/+\-])(?:"
    r"rb_[0-9a-f_]{40,}|sk-(?=[\w\-]*[0-9])[\w\-]{20,}|(?:[sr]k_(?:live|test)|whsec)_\w{16,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}(?!\w)"
    r"|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w\-]{20,}|xox[abeprs]-[\w\-]{10,}|AIza[\w\-]{35}|ya29\.[\w\-]{20,}"
    r"|(?:hf|npm|gsk|shpat)_[A-Za-z0-9]{30,}|pypi-[\w\-]{50,}|SG\.[\w\-]{20,}\.[\w\-]{20,}"
    r"|eyJ[\w\-]{8,}\.eyJ[\w\-]{8,}\.[\w\-]*)"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[\s\S]{0,20000}?-----END [A-Z ]*-----|[\w\s+/=\\]*)",
    regex.ASCII,
)
_LABELLED_KEY = regex.compile(
    r"(?i)(?:(?<![a-z])(?:(?:api|access|secret|private|licen[cs]e)[ _\-]?key"
    r"|(?:access|auth|api|refresh)?token|secret|bearer)"
    rf"|kh[oó][aá] (?:api|bí mật)|密[钥鑰]|令牌){_IS}\K"
    rf"(?=[\w+/.\-]{{0,60}}[0-9])(?=[\w+/.\-]{{0,60}}[a-z])[a-z0-9][a-z0-9_+/.\-]{{14,}}[a-z0-9]=*"
)


def _keys(text: str) -> Iterator[Span]:
    return (found.span() for pattern in (_KNOWN_KEY, _LABELLED_KEY) for found in pattern.finditer(text))


# Accounts and national ids.

_IBAN = regex.compile(rf"{_BEFORE}[A-Za-z]{{2}}[0-9]{{2}}(?:[ \-]?([A-Za-z0-9])){{11,30}}")
_CHINESE_ID = regex.compile(
    rf"{_BEFORE}[1-8][0-9]{{5}} ?(?:19|20)[0-9]{{2}}[01][0-9][0-3][0-9] ?[0-9]{{3}}[0-9Xx]{_AFTER}"
)
# It has no checksum: a province from 001 to 096, then sex and century, the year of birth and six more digits.
_VIETNAMESE_ID = regex.compile(
    rf"(?<![A-Za-z0-9_+]|[0-9][ .,\-])0(?!00|9[7-9])[0-9]{{2}} ?[0-3][0-9]{{2}}"
    rf" ?[0-9]{{3}} ?[0-9]{{3}}{_AFTER}(?![ .,\-][0-9])"
)
_AMERICAN_ID = regex.compile(rf"(?<![A-Za-z0-9_\-])[0-9]{{3}}-[0-9]{{2}}-[0-9]{{4}}{_AFTER}(?!-)")
_LABELLED_ID = regex.compile(
    r"(?i)(?:(?<![a-z])(?:national id|id card|identity card|social security|ssn|cccd|cmnd|cmt|c[ăa]n c[ưu][ớo]c"
    r"|ch[ứu]ng minh)|身[份分][证證])[^0-9\n]{0,25}?\K(?<![a-z])[a-z]?[0-9](?:[ \-]?[0-9]){7,17}x?(?![a-z0-9])"
)


def _ibans(text: str) -> Iterator[Span]:
    for found in _IBAN.finditer(text, overlapped=True):
        for end in found.ends(1)[10:]:
            ends_here = not (text[end : end + 1].isascii() and text[end : end + 1].isalnum())
            if ends_here and iban.is_valid(text[found.start() : end].replace("-", ""), check_country=False):
                yield found.start(), end


def _national_ids(text: str) -> Iterator[Span]:
    for found in _CHINESE_ID.finditer(text):
        number = found[0].replace(" ", "").upper()
        if ric.calc_check_digit(number) == number[-1]:
            yield found.span()
    yield from (found.span() for found in _AMERICAN_ID.finditer(text) if ssn.is_valid(found[0]))
    yield from (found.span() for pattern in (_VIETNAMESE_ID, _LABELLED_ID) for found in pattern.finditer(text))


_FINDERS: dict[Secret, Callable[[str], Iterator[Span]]] = {
    Secret.IBAN: _ibans,
    Secret.NATIONAL_ID: _national_ids,
    Secret.CARD: _cards,
    Secret.KEY: _keys,
    Secret.PASSWORD: _passwords,
}
