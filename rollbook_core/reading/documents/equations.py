"""Equations on one line, such as `(a+b)/2` and `x^2`, from Office's markup and from MathML."""

from rollbook_core.reading.documents.marks import apart, bracketed, lowered, spelt_out
from rollbook_core.reading.documents.office import Element, local_name, setting


def office_math(element: Element) -> str:
    def part(name: str) -> str:
        return "".join(map(office_math, element.iterfind(f"{{*}}{name}")))

    def sign(path: str, default: str) -> str:
        given = setting(element, path)
        return default if given is None else given

    match name := local_name(element):
        case "t":
            return element.text or ""
        case "del" | "moveFrom":
            return ""
        case "f":
            return _fraction(part("num"), part("den"))
        case "sSup" | "sSub" | "sSubSup":
            return _scripts(part("e"), part("sub"), part("sup"))
        case "sPre":
            return _scripts("", part("sub"), part("sup")) + part("e")
        case "limLow":
            return _scripts(part("e"), part("lim"), "")
        case "limUpp":
            return _scripts(part("e"), "", part("lim"))
        case "rad":
            return _root(part("e"), part("deg"))
        case "nary":
            return f"{_scripts(sign('naryPr/chr', '∫'), part('sub'), part('sup'))} {part('e')}"
        case "func":
            return f"{part('fName')} {part('e')}"
        case "acc":
            return part("e") + sign("accPr/chr", "\u0302")
        case "d":
            inside = sign("dPr/sepChr", "|").join(map(office_math, element.iterfind("{*}e")))
            return sign("dPr/begChr", "(") + inside + sign("dPr/endChr", ")")
    between = {"m": "; ", "eqArr": "; ", "mr": ", ", "oMathPara": "\n"}.get(name, "")
    return between.join(filter(None, map(office_math, element)))


def mathml(element: Element) -> str:
    name = local_name(element) or ""
    if name in ("annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [mathml(child) for child in element]
    first, second, third = [*parts, "", "", ""][:3]
    match name:
        case "mfrac":
            return _fraction(first, second)
        case "msup" | "mover":
            return _scripts(first, "", second)
        case "msub" | "munder" | "msubsup" | "munderover":
            return _scripts(first, second, third)
        case "msqrt":
            return _root("".join(parts), "")
        case "mroot":
            return _root(first, second)
        case "mfenced":
            return element.get("open", "(") + ", ".join(parts) + element.get("close", ")")
    between = {"mtable": "; ", "mtr": ", "}.get(name, "")
    return (element.text or "").strip().strip("\u2061\u2062\u2063\u2064") + between.join(parts)


def _fraction(top: str, bottom: str) -> str:
    return apart(f"{bracketed(spelt_out(top))}/{bracketed(spelt_out(bottom))}")


def _scripts(base: str, below: str, above: str) -> str:
    return base + lowered(below) + (apart(f"^{bracketed(spelt_out(above))}") if above else "")


def _root(radicand: str, degree: str) -> str:
    return f"({radicand})^(1/{degree})" if degree else f"√({radicand})"
