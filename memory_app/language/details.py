"""The names, numbers and dates in a text, which a rewrite must keep. In doubt, a word counts as one."""

import unicodedata
from collections import Counter

import regex

from memory_app.language.sentences import split_sentences
from rollbook_core.search import stopwords
from rollbook_core.search.terms import stem
from rollbook_core.search.words import CLUSTER, SYLLABIC, WORD, fold, normalise

# Whether a model has answered in the language that it was given.


UNIT = regex.compile(rf"{WORD}|[{SYLLABIC}]|{CLUSTER}", regex.V1)
"""A word, or a syllable where no space shows where a word ends."""

_SCRIPTS = (
    "Latin Han Hiragana Katakana Hangul Cyrillic Greek Arabic Hebrew Devanagari Bengali Tamil Telugu Thai Lao Khmer "
    "Myanmar Georgian Armenian Ethiopic"
)
_SCRIPT = regex.compile("|".join(rf"(?P<{name}>\p{{{name}}})" for name in _SCRIPTS.split()) + r"|(?P<other>\p{L})")


def same_language(one: str, other: str) -> bool:
    """Whether the two could be in one language."""
    first, second = _languages(one), _languages(other)
    return not first or not second or bool(first & second)


def _languages(text: str) -> set[str]:
    """What a text could be written in. A few keywords leave several open."""
    units = UNIT.findall(text)
    # Names keep their spelling in every language, so they are no evidence.
    common = [unit for unit in units if unit == unit.lower() or unit.lower() in stopwords.ENGLISH]
    words = [normalise(unit) for unit in common or units]
    scripts = Counter(found.lastgroup or "" for word in words if (found := _SCRIPT.match(word)))
    if not scripts:
        return set()
    script = max(scripts, key=scripts.__getitem__)
    if script in ("Han", "Hiragana", "Katakana"):
        return {"Japanese" if scripts["Hiragana"] else "Chinese"}
    if script != "Latin":
        return {script}
    vietnamese = stopwords.is_vietnamese(words)
    if vietnamese and 3 * sum(not word.isascii() for word in words) > len(words) > 1:
        return {"Vietnamese"}
    if vietnamese or len(words) < 2:
        return {"Vietnamese", "English", "other Latin"}
    english, foreign = sum(word in stopwords.ENGLISH for word in words), len(stopwords.function_words(words))
    if 5 * english >= len(words) and english >= foreign:
        return {"English"}
    return {"other Latin"} if foreign > 2 else {"English", "other Latin"}


_THOUSANDS = regex.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_FIGURE = regex.compile(
    r"(?:(?<![\w-])-)?\d+(?:[.,:/-]\d+)*|[\p{Sc}%]|[零〇二两兩三四五六七八九十百千万萬亿億]+|(?<=[周期第])[一日天]|一(?=[月日号年])"
    r"|[今明昨去][天年]|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion"
    r"|half|once|twice|dozen|first|second|third|today|tomorrow|yesterday|january|february|march|april|june|july|august"
    r"|september|october|november|december|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|hai|ba|bốn|năm|sáu|bảy|tám|chín|mười|mươi|trăm|nghìn|ngàn|triệu|tỷ|thứ tư|chủ nhật|hôm qua|hôm nay|ngày mai)"
    r"(?=s?\b)"
)
_NEGATION = regex.compile(r"\b(?:no|not|never|none|cannot|without|không|chưa|chẳng|đừng)\b|n['’]t\b|[不没沒无無未]")
_ADDRESS = regex.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|https?://\S*[\w/]", regex.ASCII)
# A note often begins with its verb ("Prefers email"). A name of that shape has the verb after it ("James prefers").
_OPENS_WITH_VERB = regex.compile(
    r"[A-Z][a-z]{2,}(?:s|ed|ly) (?!(?:and|or|of|from|will|can|had|\w+(?:s|ed))\b)[a-zA-Z\d]"
)
_SYLLABLE = regex.compile(f"[{SYLLABIC}]")
_SURNAMES = (
    "王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何林高罗羅郑鄭梁谢謝宋唐许許韩韓邓鄧冯馮曹彭曾肖田董潘袁蔡蒋蔣余杜叶葉程苏蘇魏"
    "吕呂丁任卢盧姚沈钟鍾姜崔谭譚陆陸范汪廖石金小老阿김이박최정"
)


def rewrite_fault(originals: list[str], rewritten: str) -> str:
    """Why `rewritten` cannot stand for the originals, as the end of a sentence. Blank if it can."""
    sources = "\n".join(originals)
    if not all(same_language(original, rewritten) for original in originals):
        return "changes the language"
    if figures(sources) - figures(rewritten):
        return "loses a number or a date"
    if figures(rewritten) - figures(sources):
        return "adds a number or a date"
    if _loses_name(sources, rewritten):
        return "loses a name"
    if negated(sources) != negated(rewritten):
        return "adds or loses a negation"
    words = content_words(rewritten)
    if 2 * len(words & content_words(sources)) < max(len(words), 1):
        return "is mostly new words"
    return ""


def other_subjects(one: str, other: str) -> bool:
    """Whether each text opens with a name that the other never mentions."""
    first, second = _opening_name(one), _opening_name(other)
    return bool(first and second) and first not in _words(other) and second not in _words(one)


def figures(text: str) -> set[str]:
    return set(_FIGURE.findall(_THOUSANDS.sub("", normalise(text))))


def negated(text: str) -> bool:
    return bool(_NEGATION.search(normalise(text)))


def content_words(text: str) -> set[str]:
    words = _words(stopwords.UNSPACED.sub(" ", text))
    return {stem(fold(word)) for word in words - stopwords.english_stop_words(list(words))}


def _words(text: str) -> set[str]:
    return set(UNIT.findall(normalise(text)))


def _opening_name(sentence: str) -> str:
    found = UNIT.match(unicodedata.normalize("NFC", sentence))
    if not found or not found[0][0].isupper() or _OPENS_WITH_VERB.match(sentence):
        return ""
    word = normalise(found[0])
    return "" if word in stopwords.english_stop_words(list(_words(sentence))) - {"will"} else word


def _loses_name(sources: str, rewritten: str) -> bool:
    kept = _words(rewritten)
    for sentence in split_sentences(unicodedata.normalize("NFC", sources)):
        first, *others = UNIT.findall(sentence) or [""]
        names = {normalise(word) for word in others if word != word.lower() and word != "I"} | {_opening_name(sentence)}
        if first[1:] != first[1:].lower():
            names.add(normalise(first))
        if names - kept - {""} or _loses_uncased(sentence, kept):
            return True
    return bool(set(_ADDRESS.findall(sources.lower())) - set(_ADDRESS.findall(rewritten.lower())))


def _loses_uncased(sentence: str, kept: set[str]) -> bool:
    """Without capitals, any word may be a name. Only a lone syllable may go, and none that follows a surname."""
    text = stopwords.UNSPACED.sub(" ", normalise(sentence))
    units = list(UNIT.finditer(text))
    function_words = stopwords.function_words([unit[0] for unit in units])
    lost = [u for u in units if u[0] not in kept and u[0] not in function_words and u[0][0].isalpha()]
    ends = {unit.end() for unit in lost}
    return any(
        not _SYLLABLE.match(unit[0])
        or unit.start() in ends
        or any(character in _SURNAMES for character in text[max(unit.start() - 2, 0) : unit.end()])
        for unit in lost
        if unit[0] == unit[0].upper()
    )
