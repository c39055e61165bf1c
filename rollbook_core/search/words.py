"""Cutting text of any script into words, and folding the ways one word is written."""

import hashlib
import unicodedata

import regex

# Scripts in which one character is a syllable, and often a word.
SYLLABIC = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー"
# Alphabets written without spaces. Their unit is a consonant with the vowels and marks that cling to it.
CLUSTERED = r"[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&[\p{L}\p{M}]]"
_CLINGING = (
    r"[្္]\p{L}"  # A stacked consonant.
    r"|[ั็ืັ]\p{M}?[ก-ฮກ-ຮ]"  # A vowel that a consonant always follows.
    r"|(?<=เ.)ี\p{M}?ย"  # A vowel written on three sides.
    r"|\p{L}\p{M}?[์်]"  # A silent or final consonant.
    r"|[\p{M}ะาำະາຳ]"
)
CLUSTER = rf"[เ-ไເ-ໄ]?{CLUSTERED}(?:{_CLINGING})*"
SPACED = rf"[[\p{{L}}\p{{N}}]--[{SYLLABIC}{CLUSTERED}]]"
WORD = rf"{SPACED}[{SPACED}\p{{M}}]*(?:(?<=\b[a-zA-Z])(?:\+\+|#)(?!\w))?"

# Marks are optional in these scripts. In others, such as Devanagari, they are the vowels.
_OPTIONAL_MARKS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Arabic}\p{Hebrew}])\p{M}+")
_PLAIN_LETTERS = str.maketrans(
    {"đ": "d", "ð": "d", "ı": "i", "ł": "l", "ø": "o", "æ": "ae", "œ": "oe", "ى": "ي", "ی": "ي", "ک": "ك", "ة": "ه"}
)
# Soft hyphens, joiners, variation selectors and the Arabic stretching stroke change only how a word looks.
_INVISIBLE = regex.compile(r"[[\p{Default_Ignorable_Code_Point}ـ]--[\u200b]]", regex.V1)


def normalise(text: str) -> str:
    """Even out width, ligatures and letter case. Accents stay."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).replace("İ", "i").casefold()


def fold(word: str) -> str:
    """Drop the accents of a normalised word, as people do when they type in a hurry."""
    if word.isascii():
        return word
    if word.isdecimal():
        return "".join(str(unicodedata.decimal(digit)) for digit in word)
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def stable_hash(text: str) -> int:
    """A signed 64-bit number that is the same in every process and release, since the index stores it."""
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)
