"""Chooses the code page of text that is not Unicode.

Letter statistics need a few sentences, and a table of names may hold one accent. So each code page's reading is first
checked for words that no language would spell, and statistics choose only among the readings that pass.
"""

import unicodedata
from functools import cache

import chardet
import regex

# How much each code page is favoured when statistics are close, by how often files come in it.
_PRIORS = {
    "cp1252": 2.0,
    "gb18030": 2.0,
    "cp1258": 1.5,
    "cp950": 1.5,
    "cp932": 1.3,
    "cp949": 1.0,
    "cp1250": 1.0,
    "cp1251": 1.0,
    "cp1254": 1.0,
    "cp1253": 0.9,
    "cp1255": 0.9,
    "cp1256": 0.9,
    "cp874": 0.9,
    "cp1257": 0.8,
    "euc_jp": 0.7,
    "koi8-r": 0.7,
    "mac-roman": 0.7,
    "cp850": 0.6,
}
# The names by which chardet knows the sets that it groups differently.
_CHARDET_NAMES = {"cp950": "big5hkscs", "euc_jp": "euc_jis_2004"}

# The accented letters of each language. Those of one word all come from one language.
_WESTERN = (
    "àâæçéèêëîïôœùûü",
    "äöüßé",
    "áéíñóúüºª",
    "áâãàçéêíóôõúºª",
    "àèéìòóù",
    "àçèéíïòóúü",
    "åäöéšž",
    "æøåé",
    "áðéíóúýþæö",
    "äöõüšž",
)
_ALPHABETS = {
    "cp1252": _WESTERN,
    "mac-roman": _WESTERN,
    "cp850": _WESTERN,
    "cp1250": ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "áéíóöőúüű", "ăâîşţ", "čćđšž", "äöüß", "çë"),
    "cp1254": ("çğıİöşüâîû",),
    "cp1257": ("ąčęėįšųūž", "āčēģīķļņšūž", "äöõüšž"),
}
_SCRIPTS = {"cp1251": "Cyrillic", "koi8-r": "Cyrillic", "cp1253": "Greek", "cp1255": "Hebrew", "cp1256": "Arabic"}
_SCRIPTS |= {"cp874": "Thai"}
# For each double-byte code page, a codec and the range in which its standard puts the characters of everyday use.
_EVERYDAY = {
    "gb18030": ("gb2312", b"\xb0\xa1", b"\xd7\xfe"),
    "cp950": ("big5", b"\xa4\x40", b"\xc6\x7e"),
    "cp932": ("euc_jp", b"\xb0\xa1", b"\xcf\xfe"),
    "euc_jp": ("euc_jp", b"\xb0\xa1", b"\xcf\xfe"),
    "cp949": ("euc_kr", b"\xb0\xa1", b"\xc8\xfe"),
}

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_CJK_PUNCTUATION = regex.compile(r"[\u3000-\u3011\uff01-\uff5e‘’“”—…·・￥]")
_KANA = regex.compile(r"[ぁ-んァ-ヶー]")
_CJK_IN_LATIN_WORD = regex.compile(r"(?<=[A-Za-z])[^\x00-\x7f](?![^\x00-\x7f])|(?<![^\x00-\x7f])[^\x00-\x7f](?=[a-z])")
_SIGN = r"[^\x00-\x7f\p{L}\p{M}’‘´–—…\xa0\xad·،]"
_ODD_SIGN = regex.compile(
    rf"[\x80-\x9f\ufffd\u2500-\u25ff¤¦¨¯¸¬ˆ˜ˇ˘˙˛˝‡‰ƒ]|(?<=\p{{L}}){_SIGN}+(?=\p{{L}})|(?<![\p{{L}}\p{{M}}])\p{{M}}"
    rf"|(?<=\p{{L}})[£¥§±¶÷×¼½¾¿¡¢¹³‚„]|[¹²³¼½¾±¶÷®™](?=\p{{L}})|{_SIGN}{{3,}}"
    rf"|[´·]{_SIGN}|{_SIGN}[´·]"
)
_ODD_CASE = regex.compile(r"\p{Ll}(?=[^\x00-\x7f])\p{Lu}|(?=[^\x00-\x7f])\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll}")
_ICELANDIC = regex.compile("[ðþýÐÞÝ]")
_TONE = regex.compile("[\u0300\u0301\u0303\u0309\u0323]")
_VIETNAMESE_SYLLABLE = regex.compile(
    r"(ngh?|[cgknpt]h|tr|gi|qu|[bcdđghklmnprstvx])?(o?ă(?=[cmnpt])|[aâeêioôơuưy]{1,3})(ch|n[gh]|[cmnpt])?"
)


def guess_code_page(sample: bytes) -> str:
    """Name the likeliest code page for a sample of a file's non-ASCII passages."""
    oddities = {name: _count_oddities(sample.decode(name, "replace"), name) for name in _PRIORS}
    # A long text may quote a foreign word or two.
    evidence = sum(byte > 0x7F for byte in sample)
    tolerated = min(oddities.values()) + 0.02 * evidence
    plausible = [name for name, count in oddities.items() if count <= tolerated]
    if evidence < 3 and "cp1252" in plausible:  # Statistics on one or two accents are noise.
        plausible = [name for name in plausible if name == "cp1252" or name not in _ALPHABETS]
    if len(plausible) == 1:
        return plausible[0]
    return max(plausible, key=lambda name: _PRIORS[name] * (_confidence(sample, name) + 0.02))


def is_common_cjk(character: str) -> bool:
    """Say whether a character is in everyday use in Chinese, Japanese or Korean."""
    return any(_is_everyday(character, name) for name in _EVERYDAY)


def _confidence(sample: bytes, code_page: str) -> float:
    name = _CHARDET_NAMES.get(code_page, code_page)
    return chardet.detect(sample, include_encodings=[name], no_match_encoding=name)["confidence"]


def _count_oddities(text: str, code_page: str) -> float:
    if code_page in _EVERYDAY:
        rare = sum(_rarity(character, code_page) for character in text if not character.isascii())
        return rare + len(_CJK_IN_LATIN_WORD.findall(text))
    words = [word for word in _WORD.findall(text) if not word.isascii()]
    if code_page in _SCRIPTS and all(len(word) == 1 for word in words):
        return sum(not character.isascii() for character in text)  # The Italian "è" is also the Russian "и".
    misspelt = sum(sum(not c.isascii() for c in word) for word in words if not _is_spellable(word, code_page))
    # Turkish, Baltic and Vietnamese letters read as Icelandic ones, and are far more common.
    icelandic = len(_ICELANDIC.findall(text)) / 4 if code_page == "cp1252" else 0
    return misspelt + icelandic + sum(len(signs) for signs in _ODD_SIGN.findall(text))


def _rarity(character: str, code_page: str) -> float:
    if _is_everyday(character, code_page):
        return 0
    # Names use rarer ideographs, and GBK files may be in traditional characters.
    return 0.5 if "一" <= character <= "鿿" else 2


@cache
def _is_everyday(character: str, code_page: str) -> bool:
    if _CJK_PUNCTUATION.match(character) or (code_page in ("cp932", "euc_jp") and _KANA.match(character)):
        return True
    codec, first, last = _EVERYDAY[code_page]
    return first <= character.encode(codec, "ignore") <= last


def _is_spellable(word: str, code_page: str) -> bool:
    if _ODD_CASE.search(word):
        return False
    if code_page == "cp1258":
        toneless, tones = _TONE.subn("", unicodedata.normalize("NFD", word.lower()))
        return tones <= 1 and bool(_VIETNAMESE_SYLLABLE.fullmatch(unicodedata.normalize("NFC", toneless)))
    if script := _SCRIPTS.get(code_page):
        return bool(regex.fullmatch(rf"[\p{{{script}}}\p{{M}}ـ]+", word))
    accented = [c if c == "İ" else c.lower() for c in word if not c.isascii()]
    if len(accented) == len(word) > 1:
        return False
    return any(all(letter in alphabet for letter in accented) for alphabet in _ALPHABETS[code_page])
