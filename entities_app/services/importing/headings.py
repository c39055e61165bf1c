"""What the headings of other programs' files mean. They are compared without case, accents, spaces or punctuation."""

import re
from collections.abc import Sequence

from entities_app.values.comparing import folded
from entities_app.values.people import Part

# {} stands for the type's name.
_KEYS = "key {}id {}key {}code {}number {}no id recordid externalid uid mã mãsố mãkháchhàng mãkh 编号 客户编号"
_PEOPLE = "contact lead person employee staff user member customer client student patient subscriber"
_NAMES = "name {}name fullname displayname họtên họvàtên tênkháchhàng 姓名 名称 名字 客户名称 客户姓名"
_COMPANIES = (
    "company companyname organization organisation organizationname organization1name accountname associatedcompany "
    "côngty têncôngty 公司 公司名称 单位"
)
_TITLES = "title subject tiêuđề 标题"
CURRENCY = "currency currencyisocode currencycode tiềntệ loạitiền 币种 货币"
_PARTS = {
    Part.GIVEN: "firstname givenname forename first",
    Part.MIDDLE: "middlename additionalname middle tênđệm tênlót đệm chữlót 中间名",
    Part.FAMILY: "lastname surname familyname last",
    Part.GIVEN_LAST: "tên 名 名字",
    Part.FAMILY_FIRST: "họ họđệm họlót họvàtênđệm họvàtênlót họvàchữlót họvàđệm 姓 姓氏",
}
_SYNONYMS = {
    "aliases": "alias alsoknownas nickname biệtdanh 别名 昵称",
    "email": "emailaddress mail primaryemail workemail thưđiệntử địachỉemail 邮箱 电子邮件 电子邮箱 电子邮件地址",
    "phone": (
        "phonenumber telephone tel primaryphone mobile mobilephone mobilephonenumber cellphone businessphone workphone "
        "homephone otherphone businessphone2 homephone2 điệnthoại sốđiệnthoại sđt diđộng 电话 手机 手机号 手机号码 "
        "联系电话 移动电话"
    ),
    "company": _COMPANIES,
    "tags": "tag labels categories groupmembership nhãn 标签",
    "birthday": "birthdate dateofbirth dob ngàysinh 生日 出生日期",
    "title": "jobtitle organizationtitle organization1title chứcvụ 职位",
    "website": "webpage websiteurl website1value url 网站",
}
# Google's `E-mail 1 - Value` and Outlook's `E-mail 2 Address`.
_NUMBERED = re.compile(r"(email|phone)(\d)(?:value|address)?")


def plain(heading: str) -> str:
    return re.sub(r"[\s_.:*'/-]+", "", folded(heading)) or heading


def first_of(words: str, headings: Sequence[str], type_name: str = "") -> list[str]:
    """The heading that is the earliest of these words, if any is."""
    known = {plain(heading): heading for heading in reversed(headings)}
    return [known[each] for word in words.split() if (each := plain(word.format(type_name))) in known][:1]


def meaning(heading: str) -> tuple[str, int] | None:
    """The usual name of the field that a heading stands for, and its turn among the columns for that field."""
    spelt = plain(heading)
    if numbered := _NUMBERED.fullmatch(spelt):
        return numbered[1], 50 * (int(numbered[2]) - 1) + 1
    for name, words in _SYNONYMS.items():
        if spelt in (known := [name, *map(plain, words.split())]):
            return name, known.index(spelt)
    return None


def is_company(heading: str) -> bool:
    return bool(first_of(_COMPANIES, [heading]))


def name_part(heading: str) -> Part | None:
    return next((part for part, words in _PARTS.items() if first_of(words, [heading])), None)


def name_headings(type_name: str, headings: Sequence[str]) -> list[str]:
    parts = {part: found[0] for part, words in _PARTS.items() if (found := first_of(words, headings))}
    if not parts.keys() - {Part.MIDDLE}:
        parts = {}
    split = [heading for heading in headings if heading in parts.values()]
    whole = first_of(_NAMES, [each for each in headings if len(split) < 2 or each not in split], type_name)
    # A contact who stands before their company is what the row is about.
    person = first_of("contactname contact", headings)
    company = first_of("{} companyname company organization organisation têncôngty 公司名称 公司", headings, type_name)
    if person and company and headings.index(person[0]) < headings.index(company[0]):
        company = person
    ending = [heading for heading in headings if plain(heading).endswith("name")][:1]
    return whole or split or company or ending or first_of(_TITLES, headings)


def key_heading(type_name: str, headings: Sequence[str], names: Sequence[str]) -> list[str]:
    """A key names the row's own kind: `Account ID` beside a person's name is their employer's."""
    kinds = [type_name.removesuffix("s")]
    if len(names) == 1 and (stem := plain(names[0]).removesuffix("name")) not in ("", "full", "display"):
        kinds.append(stem)
    if not (names and is_company(names[0])):
        kinds += _PEOPLE.split() if any(map(name_part, names)) else ["contact", "lead", "person"]
    own = first_of(" ".join(f"{plain(kind)}id" for kind in kinds), headings)
    return first_of(_KEYS, headings, type_name) or own
