"""A formula as one line of ordinary HTML. A gap's feedback pops up in a box that shows neither MathJax nor MathML."""

import re
from collections.abc import Callable
from xml.etree.ElementTree import Element, fromstring

from gabarito.templates.formulas import mathml

_SPACED = set("=≈≠<>≤≥+−×←→∈∣")
_ACCENTS = {"^": "\u0302", "ˆ": "\u0302", "¯": "\u0304", "‾": "\u0304", "~": "\u0303", "˜": "\u0303"}
_LEADING_SIGN = re.compile(r"(^|<su[bp]>) ?([−+]) ")
_ONE_TERM = re.compile(r"(?:[\d.,]+|\w\W?)(?:<su[bp]>.*?</su[bp]>)?")


def flat_formula(latex: str, escape: Callable[[str], str]) -> str:
    def flat(element: Element) -> str:
        parts, text = [flat(child) for child in element], element.text or ""
        match element.tag, parts:
            case "msub" | "munder", [base, below]:
                return f"{base}<sub>{below}</sub>"
            case "mover", [base, above] if len(above) == 1:
                return base + _ACCENTS.get(above, above)
            case "msup" | "mover", [base, above]:
                return f"{base}<sup>{above}</sup>"
            case "msubsup" | "munderover", [base, below, above]:
                return f"{base}<sub>{below}</sub><sup>{above}</sup>"
            case "mfrac", [top, bottom] if element.get("linethickness") is None:
                # The outer brackets keep whatever follows out of the denominator.
                return f"{escape('(')}{grouped(top)}/{grouped(bottom)}{escape(')')}"
            case "msqrt", _:
                return f"√{grouped(''.join(parts))}"
            case "mroot", [base, index]:
                return f"<sup>{index}</sup>√{grouped(base)}"
            case "mfrac" | "mtable", _:
                return "; ".join(parts)
            case "mtr", _:
                return " ".join(parts)
            case "mspace", _:
                return " "
        is_spaced = text in _SPACED or (element.tag in ("mi", "mo") and len(text) > 1 and text.isalpha())
        return "".join(parts) or (f" {escape(text)} " if is_spaced else escape(text))

    def grouped(term: str) -> str:
        return term if _ONE_TERM.fullmatch(term) else escape("(") + term.strip() + escape(")")

    pieces = mathml(latex, False).replace("<wbr>", "")
    line = " ".join(flat(fromstring(f"<mrow>{pieces}</mrow>")).split())
    return "<em>" + _LEADING_SIGN.sub(r"\1\2", line) + "</em>"
