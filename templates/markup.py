"""Fills Markdown templates, writing numbers as each language does.

The delimiters are `<< value >>` and `<% statement %>`, because Jinja's braces collide with LaTeX's.
"""

import numbers
import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Any

import jinja2
from jinja2.runtime import Context

from gabarito.templates.locales import decimal_separator, decimals_list_separator
from gabarito.templates.rounding import half_up

# Stands for the decimal separator until we know whether the number fell in prose, maths or code.
_POINT = "\ue000"
# The dollar of "US$5" or "(R$)" opens no formula, though that of "R$^2$" or "H$2$O" does.
CURRENCY_SIGN = re.compile(r"(?<=[A-Z])\$(?=[\d),/]|<<)(?![^\s$(]*\$)")
INLINE_MATHS = rf"(?<![\\\d])(?!{CURRENCY_SIGN.pattern})\$(?=\S)(?:\\.|[^$\\])+?(?<=\S)\$(?!\d)"
_CODE_OR_MATHS = re.compile(rf"(?P<code>```.*?```|`[^`\n]+`)|(?P<maths>\$\$.+?\$\$|{INLINE_MATHS})", re.DOTALL)
# What is matched first is left alone: code, maths between dollars, and an escaped backslash.
_UNPORTABLE = re.compile(
    rf"{_CODE_OR_MATHS.pattern}|~~~.*?~~~|\\\\"
    r"|\\\((?P<inline>(?:\\[^()]|[^\\])+)\\\)|\\\[(?P<display>(?:\\[^][]|[^\\])+)\\\]"
    r"|(?<=[^\s.:!?])(?P<wrap>\n)(?=1[.)] )",
    re.DOTALL,
)
_TABLE = re.compile(r"^.*\|.*\n[ :|-]*-[ :|-]*\n(?:.*\|.*(?:\n|$))*", re.MULTILINE)
_NUMBERED_LINE = re.compile(r" *\d+[.)] ")
_NEXT_ITEM = re.compile(r"[^\n]*(?:\n[^\n]+){0,20}?\n+[12][.)] ")
_WORD_JOINER = "\u2060"
_WRITTEN_AS_THEY_ARE = (str, bool, jinja2.Undefined)
_NUMBERS = (int, float, numbers.Real)  # The abstract class is slow to ask, so it comes last.
_DECIMAL = re.compile(rf"\d+{_POINT}\d+")
_MARKDOWN_PUNCTUATION = re.compile(r"[\\`*_\[\]<>|$#&!~]")


def render(source: str, language: str, values: Mapping[str, Any]) -> str:
    """Fills `source`. A value with a `to_markdown(language)` method, such as a figure, writes itself."""
    source = portable_markdown(source)
    if "<<" not in source and "<%" not in source:
        return source.strip()
    text = _template(source).render({**values, "language": language}).strip()
    if _POINT in text and decimal_separator(language) != ".":
        text = _CODE_OR_MATHS.sub(_separator_in_place, text)
    return _with_separator(text, language)


@lru_cache(maxsize=4096)
def portable_markdown(source: str) -> str:
    r"""Rewrites what Jupyter, Colab and our pages would otherwise misread.

    Maths in `\(...\)` or `\[...\]` gets dollars. A sentence that ends in "1." just after a line break is joined to its
    line, as Markdown would start a list there. In a table, the bars of `$|T|$` would end the cell.
    """
    if any(sign in source for sign in ("\\(", "\\[", "\n1")):
        source = _UNPORTABLE.sub(_made_portable, source)
    if "|" in source and "$" in source:
        source = _TABLE.sub(lambda table: re.sub(INLINE_MATHS, _without_bars, table[0]), source)
    return source


def _without_bars(maths: re.Match[str]) -> str:
    if "\n" in maths[0]:  # These are stray dollars in two rows.
        return maths[0]
    return re.sub(r"(?<!\\)\|(?![^<>]*>>)", r"{\\vert}", maths[0])


def number(value: float, language: str, places: int | None = None) -> str:
    """A number as plain text, with no thousands separator."""
    return _with_separator(_digits(value, places), language)


def literal(text: str) -> str:
    """Escapes somebody's text so that Markdown shows it as typed, on one line."""
    return _MARKDOWN_PUNCTUATION.sub(lambda match: f"&#{ord(match[0])};", " ".join(text.split()))


def _made_portable(match: re.Match[str]) -> str:
    source, start, end = match.string, match.start(), match.end()
    if match["wrap"]:
        above = source[source.rfind("\n", 0, start) + 1 : start]
        is_list = above.startswith("#") or _NUMBERED_LINE.match(above) or _NEXT_ITEM.match(source, end)
        return "\n" if is_list else " "
    if not (latex := (match["inline"] or match["display"] or "").strip()):
        return match[0]
    # Markdown could take a line of the formula for a list or a heading. A LaTeX comment needs its line break.
    latex = latex if "%" in latex else " ".join(latex.split())
    if match["display"]:
        return f"$${latex}$$"
    # A dollar that touches a digit, a capital, a template's value or another formula would not be read as maths.
    before = _WORD_JOINER if re.match(r"[\d$>A-Z]", source[start - 1 : start]) else ""
    after = _WORD_JOINER if re.match(r"[\d$<]|\\[(\[]", source[end : end + 2]) else ""
    return f"{before}${latex}${after}"


def _with_separator(text: str, language: str) -> str:
    return text.replace(_POINT, decimal_separator(language)) if _POINT in text else text


def _separator_in_place(match: re.Match[str]) -> str:
    if match["code"]:
        return match["code"].replace(_POINT, ".")
    # A bare comma in maths is punctuation, and gets a space after it.
    return _DECIMAL.sub(lambda decimal: rf"\text{{{decimal[0]}}}", match["maths"])


def _digits(value: float, places: int | None = None) -> str:
    text = f"{value:.10f}".rstrip("0").rstrip(".") if places is None else f"{half_up(value, places):.{places}f}"
    return (text if text.strip("-0.") else text.lstrip("-")).replace(".", _POINT)


def _write(value: Any, language: str, places: int | None = None) -> str:
    if value is None or isinstance(value, _WRITTEN_AS_THEY_ARE):
        return str(value)
    if isinstance(value, _NUMBERS):
        return _digits(float(value), places)
    if hasattr(value, "to_markdown"):
        return str(value.to_markdown(language))
    if isinstance(value, Iterable):
        entries = [_write(entry, language, places) for entry in value]
        has_decimals = any(_POINT in entry for entry in entries)
        return (decimals_list_separator(language) if has_decimals else ", ").join(entries)
    return str(value)


@jinja2.pass_context
def _finalize(context: Context, value: Any, places: int | None = None) -> str:
    return _write(value, context["language"], places)


@jinja2.pass_context
def _table(context: Context, header: Iterable[Any], rows: Iterable[Iterable[Any]], places: int | None = None) -> str:
    def cell(value: Any) -> str:
        return _write(value, context["language"], None if isinstance(value, numbers.Integral) else places)

    titles = [cell(title) for title in header]
    lines = [titles, [":-:"] * len(titles), *([cell(value) for value in row] for row in rows)]
    return "\n\n" + "\n".join("| " + " | ".join(line) + " |" for line in lines) + "\n\n"


_environment = jinja2.Environment(
    variable_start_string="<<",
    variable_end_string=">>",
    block_start_string="<%",
    block_end_string="%>",
    comment_start_string="<#",
    comment_end_string="#>",
    undefined=jinja2.StrictUndefined,
    finalize=_finalize,
)
_environment.filters["places"] = _finalize
_environment.globals.update(table=_table, zip=zip)
_template = cache(_environment.from_string)
