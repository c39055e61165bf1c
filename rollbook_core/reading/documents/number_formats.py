"""A number as a spreadsheet's format shows it: `15%`, `$1,200`, `(3.50)`. Dates are not done here."""

import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal

from rollbook_core.reading.tables import cell_text

BUILT_IN = {1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00"}
BUILT_IN |= {5: "$#,##0;($#,##0)", 6: "$#,##0;($#,##0)", 7: "$#,##0.00;($#,##0.00)", 8: "$#,##0.00;($#,##0.00)"}
BUILT_IN |= {37: "#,##0;(#,##0)", 38: "#,##0;(#,##0)", 39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;(#,##0.00)"}
BUILT_IN |= {41: "#,##0;(#,##0)", 42: "$#,##0;($#,##0)", 43: "#,##0.00;(#,##0.00)", 44: "$#,##0.00;($#,##0.00)"}
"""The formats that a file names only by number."""

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|e[+-]0+|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne}
_DIGITS = ("0", "#", "?")
_EXACT = Context(prec=800, rounding=ROUND_HALF_UP)


def formatted(number: float, code: str) -> str:
    tokens, is_signed = _section(number, code)
    places = [at for at, token in enumerate(tokens) if token in _DIGITS or token.lower() == "general"]
    if not places:
        # Such as a dash for zero. A format that hides the number altogether is not followed.
        return ("@" not in tokens and "".join(map(_literal, tokens)).strip()) or cell_text(number)
    first, last = places[0] - (tokens[places[0] - 1 : places[0]] == ["."]), places[-1] + 1
    while tokens[last : last + 1] == [","] or re.fullmatch(r"(?i)e[+-]0+", "".join(tokens[last : last + 1])):
        last += 1
    if "/" in tokens[first:last]:
        return cell_text(number)
    value = abs(Decimal(repr(number))).scaleb(2 * tokens.count("%"), _EXACT)
    before, after = ("".join(map(_literal, part)) for part in (tokens[:first], tokens[last:]))
    return "-" * (is_signed and number < 0) + f"{before}{_figures(value, tokens[first:last])}{after}".strip()


def _section(number: float, code: str) -> tuple[list[str], bool]:
    """The part of the format that applies, and whether it leaves the minus sign to us."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        sections.append([]) if token == ";" else sections[-1].append(token)
    conditions = [next(filter(None, map(_CONDITION.fullmatch, section)), None) for section in sections]
    if any(conditions):
        for section, condition in zip(sections, conditions, strict=True):
            if not condition or _TESTS[condition[1]](number, float(condition[2])):
                return section, not {"-", "\\-", "(", "\\("} & set(section)
        return [], True
    at = 1 if number < 0 else 2 if number == 0 else 0
    return (sections[at], False) if at < len(sections) and "@" not in sections[at] else (sections[0], True)


def _figures(value: Decimal, pattern: list[str]) -> str:
    if pattern[0].lower() == "general":
        return cell_text(float(value))
    while pattern[-1] == ",":
        value, pattern = value.scaleb(-3, _EXACT), pattern[:-1]
    point = pattern.index(".") if "." in pattern else len(pattern)
    whole, decimals = pattern[:point], [token for token in pattern[point:] if token in _DIGITS]
    if pattern[-1][0] in "eE":
        return f"{float(value):.{len(decimals)}E}"
    digits, _, fraction = f"{value.quantize(Decimal(1).scaleb(-len(decimals)), context=_EXACT):f}".partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    digits = digits.zfill(whole.count("0"))
    if "," in whole:
        digits = f"{int(digits):,}"
    else:
        # Signs may stand between the digits, as in a phone number.
        left = list(digits)
        shown = [(left.pop() if left else "") if token in _DIGITS else _literal(token) for token in reversed(whole)]
        digits = "".join(left + shown[::-1])
    return f"{digits}.{fraction}" if fraction else digits


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*" or token == "@":
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')
