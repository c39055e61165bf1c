"""Spell out what type shows by its place or font: `10^6`, `$250[1]`, `CO₂`, `μ`.

How a raised or lowered run is spelt depends on what stands before it. So readers only wrap it, in characters that
Unicode reserves for a program's own use, and `spelt_out` finishes the job on a whole block.
"""

import regex

_UP, _DOWN, _END, _APART = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"
_ANY = regex.compile("[\ufdd0-\ufdd3]")
_WRAPPED = regex.compile(f"([{_UP}{_DOWN}])([^{_UP}{_DOWN}{_END}]*){_END}")
_NEIGHBOURS = regex.compile(f"([{_UP}{_DOWN}])([^{_UP}{_DOWN}{_END}]*)(?:{_END}\\1([^{_UP}{_DOWN}{_END}]*))+")
_SET_FRACTION = regex.compile(rf"{_UP}(\d+){_END}[/⁄]{_DOWN}(\d+){_END}")
_BETWEEN_FIGURES = regex.compile(rf"(?<=\d){_APART}+(?=\d)")
_READS_IN_LINE = regex.compile(r"st|nd|rd|th|er|re|ème|e|TM|SM|[^\w\s]+|\[.*\]")
_NOTE = regex.compile(r"\d{1,3}(?:[,–-] ?\d{1,3})*|\p{Ll}")
# Nobody raises a price, a whole word or the end of a clause to a power.
_TAKES_A_NOTE = regex.compile(r"(?:^|\p{Sc} ?[\d.,]+|\d ?\p{Sc}|\d[.,]\d{3}|\p{L}{4}|\p{Han}|[\s.,;:!?%\"”’。，])\Z")
_LOW_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")

# Adobe's Symbol encoding, from 0x20 and from 0xA0.
_SYMBOL = dict(
    enumerate(" !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼", 0x20)
) | dict(enumerate("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ 〉∫", 0xA0))
_WINGDINGS = dict(
    zip(
        b"\x28\x2a\x4a\x4c\x6c\x6e\x6f\x71\x76\x78\xa7\xa8\xd8\xdf\xe0\xe8\xfb\xfc\xfd\xfe",
        "☎✉☺☹●■☐☐❖☒▪☐➢←→➔✗✓☒☑",
        strict=True,
    )
)
_FONTS = {
    name: table | {0xF000 + code: sign for code, sign in table.items()}
    for name, table in (("symbol", _SYMBOL), ("wingdings", _WINGDINGS))
}


def raised(text: str) -> str:
    return f"{_UP}{spelt_out(text)}{_END}" if text.strip() else text


def lowered(text: str) -> str:
    return f"{_DOWN}{spelt_out(text)}{_END}" if text.strip() else text


def shifted(text: str, shift: float) -> str:
    """Raised if `shift` is above zero, and lowered if it is below."""
    return raised(text) if shift > 0 else lowered(text) if shift < 0 else text


def apart(text: str) -> str:
    """Keep text from running into a figure beside it, as the half of 2½ would."""
    return f"{_APART}{text}{_APART}"


def bracketed(term: str) -> str:
    """A term as it can stand after `^` or beside `/`."""
    term = term.strip()
    return term if regex.fullmatch(r"[-−+]?[\w.,\ufdd3]*|\([^()]*\)|\d*[+−-]", term) else f"({term})"


def in_font(text: str, font: str | None, *, private_only: bool = False) -> str:
    """What a font of symbols shows for these codes. With `private_only`, ordinary letters are left alone."""
    table = _FONTS.get((font or "").strip("'\" ").lower().removesuffix("mt"))
    if table is None:
        return text
    return "".join(table.get(ord(sign), sign) if sign >= "\uf000" or not private_only else sign for sign in text)


def unmarked(text: str) -> str:
    return _ANY.sub("", text)


def spelt_out(text: str) -> str:
    if text.isascii() or not _ANY.search(text):
        return text
    text = _NEIGHBOURS.sub(lambda runs: runs[1] + runs[2] + "".join(runs.captures(3)), text)
    text = _SET_FRACTION.sub(apart(r"\1/\2"), text)
    return unmarked(_BETWEEN_FIGURES.sub(" ", _WRAPPED.sub(_spelling, text)))


def _spelling(run: regex.Match[str]) -> str:
    before = unmarked(run.string[max(run.start() - 20, 0) : run.start()])
    text, space = run[2].strip(), " " * run[2][-1:].isspace()
    if run[1] == _DOWN:
        is_formula = text.isdecimal() and (before[-1:].isalpha() or before.endswith(")"))
        return (text.translate(_LOW_DIGITS) if is_formula else f"_{bracketed(text)}{_APART}") + space
    if _READS_IN_LINE.fullmatch(text) and text not in "+-−":
        return text + space
    if _NOTE.fullmatch(text) and _TAKES_A_NOTE.search(before):
        return f"[{text}]{space}"
    return f"^{bracketed(text)}{_APART}{space}"
