"""Weighing whether two descriptions are of one person or thing.

Weights are roughly bits: how much likelier an agreement, or a conflict, is within one person than between two. They
only add up to "same" where something personal agrees, since colleagues and families share much else.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from enum import Enum, IntEnum, auto
from functools import lru_cache
from os.path import commonprefix
from typing import Any

from entities_app.values.comparing import bare_name, folded, phone_digits
from entities_app.values.fields import Field, FieldType, items_of
from rollbook_core.reading.tables import cell_text

_BIRTH = re.compile(r"birth|\bborn\b|\bdob\b|\bbday\b|ngay.?sinh|sinh.?nhat|生日|出生")
_STATE = re.compile(
    r"\b(?:tier|status|stage|plan|level|priority|language|style|notes?|summary|xep hang|trang thai|ghi chu)\b"
    r"|等级|状态|备注"
)
"""Names of text fields that say how things stand with a record, and not who it is."""
_NOT_DIGITS = re.compile(r"\D+")
CODE_DIGITS = 7
"""A text with this many digits, and little else, is a number that stands for someone. A postcode has fewer."""


class Verdict(IntEnum):
    DIFFERENT = 0
    UNSURE = 1
    SAME = 2


class Name(IntEnum):
    OTHER = 0
    UNKNOWN = 1
    PART = 2
    """Some words are shared, as in a family."""
    LIKE = 3
    """One is short for the other, or a short word is a letter off."""
    SLIP = 4
    """One is the other, mistyped."""
    SAME = 5


class Role(Enum):
    """What a field says about who a record is."""

    UNIQUE = auto()
    EMAIL = auto()
    PHONE = auto()
    BIRTH = auto()
    DETAIL = auto()
    NOTHING = auto()
    """States, amounts and tags change, and are shared by many."""


IDENTIFYING = (Role.UNIQUE, Role.EMAIL, Role.PHONE)
_CONFLICTS = {Role.UNIQUE: -6, Role.EMAIL: -6, Role.PHONE: -4, Role.BIRTH: -4, Role.DETAIL: -1.5}


@lru_cache(maxsize=2_000)
def role_of(field: Field) -> Role:
    if field.type == FieldType.REFERENCE:
        return Role.NOTHING
    if field.type in (FieldType.EMAIL, FieldType.PHONE):
        return Role.EMAIL if field.type == FieldType.EMAIL else Role.PHONE
    if field.unique:
        return Role.UNIQUE
    if field.many or field.type not in (FieldType.TEXT, FieldType.DATE, FieldType.URL):
        return Role.NOTHING
    if _STATE.search(folded(field.name).replace("_", " ")):
        return Role.NOTHING
    return Role.BIRTH if is_birthday(field.name) else Role.DETAIL


def is_birthday(heading: str) -> bool:
    plain = folded(heading).replace("_", " ")
    return bool(_BIRTH.search(plain)) and not re.search("place|city|country|name|noi|地", plain)


@dataclass
class Profile:
    """All that one side is known by, now or before. Addresses and phones are pooled, whichever field holds them."""

    names: set[str] = field(default_factory=set)
    values: dict[tuple[Role, str], dict[str, Field]] = field(default_factory=dict)

    @classmethod
    def of(cls, fields: Mapping[str, Field], names: Iterable[str], *states: Mapping[str, Any]) -> "Profile":
        profile = cls()
        for attributes in states:
            for name, value in attributes.items():
                if name in fields and (role := role_of(fields[name])) is not Role.NOTHING:
                    pool = profile.values.setdefault((role, "" if role in (Role.EMAIL, Role.PHONE) else name), {})
                    for item in items_of(value):
                        pool.setdefault(_comparable(role, cell_text(item)), fields[name])
        # A record that is named by its address has no name yet.
        addresses = profile.values.get((Role.EMAIL, ""), {})
        profile.names = {bare_name(name) for name in names if name.lower() not in addresses}
        return profile

    @property
    def identified(self) -> bool:
        return any(role in IDENTIFYING for role, _ in self.values)


def _comparable(role: Role, text: str) -> str:
    if role is Role.PHONE:
        return phone_digits(text)
    return text if role in IDENTIFYING else folded(text).replace(" ", "")


@dataclass
class Evidence:
    name: Name
    support: float = 0
    """The weights of all but the name."""
    unique: bool = False
    personal: bool = False
    """An email address or a unique value agrees."""
    anchors: int = 0
    """How many phones, codes and birthdays agree."""
    codes: int = 0
    clashes: int = 0
    """Identifying values that conflict."""
    personal_clash: bool = False
    code_clash: bool = False
    agreements: int = 0
    conflicts: int = 0


def weigh(one: Profile, other: Profile, common: Collection[str] = ()) -> Evidence:
    """`common` names the fields in which many records share the first side's value."""
    names = (_names(a, b) for a in one.names for b in other.names)
    evidence = Evidence(max(names, default=Name.UNKNOWN))
    for (role, name), ours in one.values.items():
        if not (theirs := other.values.get((role, name))):
            continue
        if shared := [text for text in ours if _among(role, text, theirs)]:
            _agree(evidence, role, shared[0], ours[shared[0]], common)
        elif slips := [weight for a in ours for b in theirs if (weight := _slip_weight(role, a, b))]:
            evidence.support += max(slips)
        else:
            _conflict(evidence, role, next(iter(ours)))
    return evidence


def _among(role: Role, text: str, others: Collection[str]) -> bool:
    if role is Role.PHONE and len(text) >= CODE_DIGITS:
        return any(len(each) >= CODE_DIGITS and (each.endswith(text) or text.endswith(each)) for each in others)
    return text in others


def _agree(evidence: Evidence, role: Role, text: str, field: Field, common: Collection[str]) -> None:
    evidence.agreements += 1
    if field.unique or (role is Role.EMAIL and field.name not in common):
        evidence.unique |= field.unique
        evidence.personal = True
        evidence.support += 14
    elif field.name in common:
        evidence.support += 0.5
    elif role is Role.PHONE:
        evidence.anchors += 1
        evidence.support += 8
    elif role is Role.BIRTH or _is_code(field, text):
        evidence.anchors += 1
        evidence.codes += 1
        evidence.support += 8
    else:
        evidence.support += min(1 + len(text) / 3, 4)


def _conflict(evidence: Evidence, role: Role, text: str) -> None:
    is_code = role is Role.BIRTH or (role is Role.DETAIL and text.isdecimal() and len(text) >= CODE_DIGITS)
    evidence.conflicts += 1
    evidence.support += _CONFLICTS[Role.BIRTH if is_code else role]
    evidence.clashes += role in IDENTIFYING
    evidence.personal_clash |= role in (Role.UNIQUE, Role.EMAIL)
    evidence.code_clash |= is_code


def _is_code(field: Field, text: str) -> bool:
    digits = len(_NOT_DIGITS.sub("", text))
    is_day = re.fullmatch(r"\d{1,4}([-/.])\d\d?\1\d{1,4}", text)
    return field.type == FieldType.TEXT and not is_day and digits >= max(CODE_DIGITS, len(text) / 2)


def _slip_weight(role: Role, one: str, other: str) -> float:
    """What two values that differ are worth if one may be the other, mistyped. Neighbouring numbers are no slip."""
    if role is Role.EMAIL:
        (box, host), (other_box, other_host) = (each.rpartition("@")[::2] for each in (one, other))
        numbered = _NOT_DIGITS.sub("", one) != _NOT_DIGITS.sub("", other)
        return 4 if box == other_box and not numbered and len(host) > 6 and _one_slip(host, other_host) else 0
    if role is not Role.DETAIL or min(len(one), len(other)) < 6:
        return 0
    if _NOT_DIGITS.sub("", one) != _NOT_DIGITS.sub("", other):
        return 0
    matcher = SequenceMatcher(None, one, other)
    return 2.5 if matcher.quick_ratio() >= 0.85 and matcher.ratio() >= 0.85 else 0


def _one_slip(one: str, other: str) -> bool:
    """One letter added, left out, changed, or swapped with the next."""
    start = len(commonprefix([one, other]))  # noqa: RUF071
    a, b = one[start:], other[start:]
    return a[1:] == b or a == b[1:] or a[1:] == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])


def _names(one: str, other: str) -> Name:
    ours, theirs = sorted((one.split(), other.split()), key=len)
    if re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return Name.OTHER
    if sorted(ours) == sorted(theirs) or "".join(ours) == "".join(theirs):
        return Name.SAME
    left, right = [word for word in ours if word not in theirs], [word for word in theirs if word not in ours]
    if not left:
        return Name.LIKE
    # A character of Chinese is a word, so one that differs is no slip.
    slips = [a for a in left if a.isascii() and any(_one_slip(a, b) for b in right)]
    if len(slips) == len(left) == len(right) and all(len(word) > 3 for word in (*left, *right)):
        return Name.SLIP
    if all(a in slips or (a.isascii() and any(b.startswith(a) or a.startswith(b) for b in right)) for a in left):
        return Name.LIKE
    return Name.PART if slips or len(left) < len(ours) else Name.OTHER


def judge(evidence: Evidence) -> Verdict:
    """For two sides that share no key."""
    name, support = evidence.name, evidence.support
    if evidence.personal and (name >= Name.LIKE or name is Name.UNKNOWN):
        contradicted = evidence.personal_clash or (name is not Name.SAME and support < 8)
        return Verdict.UNSURE if contradicted else Verdict.SAME
    if evidence.unique:
        return Verdict.UNSURE
    if name is Name.SAME:
        sure = support >= 6 if evidence.anchors else support >= 14 and not (evidence.code_clash or evidence.clashes)
        sure = sure and not evidence.personal_clash and (support >= 12 or not evidence.code_clash)
        doubted = evidence.anchors or support >= -6
    elif name >= Name.LIKE:
        needed = 1 if name is Name.SLIP else 2
        sure = evidence.codes >= needed and support >= 14 and not (evidence.clashes or evidence.code_clash)
        doubted = support >= (4 if name is Name.SLIP else 8)
    elif name is Name.UNKNOWN:
        sure, doubted = False, evidence.anchors > 0 and support >= 6
    else:
        shared = evidence.codes + evidence.personal + (name is Name.PART)
        sure, doubted = False, shared > 0 and not evidence.clashes and support >= (8 if shared > 1 else 14)
    return Verdict.SAME if sure else Verdict.UNSURE if doubted else Verdict.DIFFERENT


def judge_keyed(evidence: Evidence, *, least: float) -> Verdict:
    """For two sides with one key. `least` is the support that they need beside it, which is less for a better key."""
    name, support = evidence.name, evidence.support
    if evidence.personal:
        return Verdict.UNSURE if name is Name.OTHER and evidence.clashes else Verdict.SAME
    if name is Name.SAME:
        return Verdict.SAME if support >= least else Verdict.UNSURE
    if name >= Name.LIKE or name is Name.UNKNOWN:
        # Without the name's word for it, it takes a key that no other file would use to outweigh a clash.
        sure = support > least / 2 and (not evidence.clashes or least < -6)
        return Verdict.SAME if sure or (name is Name.UNKNOWN and not evidence.conflicts) else Verdict.UNSURE
    return Verdict.UNSURE if support >= 0 or (not evidence.clashes and support > least / 2) else Verdict.DIFFERENT
