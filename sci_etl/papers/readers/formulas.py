"""Formulas in MathML, and in Word's own markup, as one line of text."""

from lxml.etree import _Element as Element

from .scripts import END_SUP, SUP, fraction, grouped, index

_INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065), " ")


def mathml_text(element: Element) -> str:
    """Return a MathML element, whose tags have no namespace, with its scripts marked."""
    if element.tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if element.tag == "mspace":
        return " "
    parts = [mathml_text(child) for child in element]
    match element.tag, parts:
        case "msup", [base, power]:
            return base + SUP + power + END_SUP
        case (("msub" | "munder"), [base, below]):
            return base + index(below) + " " * (len(below) > 1)
        case (("msubsup" | "munderover"), [base, below, power]):
            return base + index(below) + SUP + power + END_SUP + " "
        case "mmultiscripts", [base, *scripts]:
            split = next((n for n, child in enumerate(element, -1) if child.tag == "mprescripts"), len(scripts))
            return _script_pairs(scripts[split + 1 :]) + base + _script_pairs(scripts[:split])
        case "mfrac", [top, bottom]:
            return fraction(top, bottom)
        case "mroot", [base, degree]:
            return f"{grouped(base)}^(1/{degree})"
        case "msqrt", _:
            return "√" + grouped("".join(parts))
        case "mfenced", _:
            return element.get("open", "(") + element.get("separators", ",")[:1].join(parts) + element.get("close", ")")
        case "mtable", _:
            return "; ".join(parts)
        case (("mtr" | "mlabeledtr"), _):
            return " ".join(parts)
    text = (element.text or "").translate(_INVISIBLE_OPERATORS)
    return (text if element.tag == "mtext" else text.strip("\n\t ") or " " * (element.tag == "mo")) + "".join(parts)


def _script_pairs(scripts: list[str]) -> str:
    return "".join(SUP + script + END_SUP if place % 2 else index(script) for place, script in enumerate(scripts))


def word_math_text(element: Element) -> str:
    """Return an Office Math element, whose tags have no namespace, with its scripts marked."""
    name = element.tag
    if name == "t":
        return element.text or ""
    if name in ("del", "moveFrom") or name.endswith("Pr"):
        return ""
    children = [(child.tag, word_math_text(child)) for child in element]
    part = dict(children)
    texts = [text for _, text in children if text]
    base = part.get("e", "")
    scripts = (index(part["sub"]) if part.get("sub") else "") + SUP + part.get("sup", "") + END_SUP

    def setting(key: str, default: str) -> str:
        found = element.find(f"{name}Pr/{key}")
        return default if found is None else "".join(map(str, found.values()))

    match name:
        case "sSup" | "sSub" | "sSubSup":
            return base + scripts
        case "sPre":
            return scripts + base
        case "nary":
            return f"{setting('chr', '∫')}{scripts} {base}"
        case "f":
            return fraction(part.get("num", ""), part.get("den", ""))
        case "rad":
            return f"{grouped(base)}^(1/{part['deg']})" if part.get("deg") else "√" + grouped(base)
        case "d":
            return setting("begChr", "(") + setting("sepChr", "|").join(texts) + setting("endChr", ")")
        case "m" | "eqArr":
            return "; ".join(texts)
        case "mr" | "func" | "limLow" | "limUpp":
            return " ".join(texts)
    return "".join(texts)
