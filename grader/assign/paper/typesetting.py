"""Markdown to Typst. Text becomes string literals, which Typst never interprets; pandoc translates the maths."""

import json
import re
import subprocess
from collections.abc import Sequence
from functools import lru_cache

import pypandoc
from markdown_it.token import Token

from gabarito.errors import InputError
from gabarito.templates.html import markdown_parser
from gabarito.templates.markup import portable_markdown

# A formula waits between NULs, which neither Markdown nor `string` lets through, until all are translated at once.
_FORMULA = re.compile("\0([ID][^\0]*)\0")
_SPACED_BAR = re.compile(r" ?(\\\|) ?")
_DECIMAL_COMMA = re.compile(r"(\d+)\{,\}(\d+)")  # pandoc would put a space after it
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f]")
_OPENING = {
    "strong_open": "#strong[",
    "em_open": "#emph[",
    "link_open": "#[",
    "heading_open": "#subheading[",
    "blockquote_open": "#quote(block: true)[",
    "bullet_list_open": "#list(",
    "list_item_open": "[",
    "th_open": "strong[",
    "td_open": "[",
    "hardbreak": "#linebreak()",
    "softbreak": '#" "',
    "hr": "#line(length: 100%)",
}
_CLOSING = {
    **dict.fromkeys(("strong_close", "em_close", "link_close", "heading_close", "blockquote_close"), "]"),
    **dict.fromkeys(("list_item_close", "th_close", "td_close"), "],"),
    **dict.fromkeys(("bullet_list_close", "ordered_list_close", "table_close"), ")"),
    "paragraph_close": "\n\n",
}
_PUNCTUATION = _OPENING | _CLOSING


def string(text: str) -> str:
    escaped = _CONTROL.sub(" ", text).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'


def array(entries: Sequence[str]) -> str:
    return "(" + "".join(f"{entry}," for entry in entries) + ")"


@lru_cache(maxsize=4096)
def content(markdown: str) -> str:
    """A Typst content block, once it has been through `with_maths`."""
    parser = markdown_parser()
    tokens: list[Token] = []
    # Blocks alone: most paragraphs and cells recur from one student to the next, and `_inline` remembers them.
    parser.block.parse(portable_markdown(markdown.replace("\0", " ").replace("\r\n", "\n")), parser, {}, tokens)
    return f"[{_write(tokens).strip()}]"


def line(markdown: str) -> str:
    """Like `content`, for a title: a leading "1." or "#" stays text."""
    return f"[{_inline(markdown)}]"


def with_maths(sources: Sequence[str]) -> list[str]:
    """The sources with their formulas translated, each distinct one once, in a single run of pandoc."""
    formulas = list(dict.fromkeys(formula for source in sources for formula in _FORMULA.findall(source)))
    translated = dict(
        zip(formulas, _translate([_DECIMAL_COMMA.sub(r"\\text{\1,\2}", each[1:]) for each in formulas]), strict=True)
    )

    def equation(match: re.Match[str]) -> str:
        maths = translated[match[1]]
        return f"$ {maths} $" if match[1][0] == "D" else f"${maths}$"

    return [_FORMULA.sub(equation, source) for source in sources]


@lru_cache(maxsize=16384)
def _inline(markdown: str) -> str:
    return _write(markdown_parser().parseInline(markdown)[0].children or [])


def _write(tokens: Sequence[Token]) -> str:
    return "".join(_piece(token, tokens, index) for index, token in enumerate(tokens))


def _piece(token: Token, tokens: Sequence[Token], index: int) -> str:
    match token.type:
        case "inline":
            return _inline(token.content)
        case "image":
            raise InputError(
                f"the picture {token.attrs.get('src')!r:.80} cannot be set on paper. "
                "Put it in a fence marked svg, or remove it."
            )
        case "text":
            return f"#{string(token.content)}" if token.content else ""
        case "code_inline":
            return f"#raw({string(token.content)})"
        case "math_inline":
            return f"\0I{token.content}\0"
        case "math_block" | "math_inline_double":
            return f"\0D{token.content}\0"
        case "fence" if token.info == "svg":
            return f"#drawing({string(token.content)})"
        case "fence" | "code_block":
            return f"#raw(block: true, {string(token.content.rstrip())})"
        case "ordered_list_open":
            return f"#enum(start: {token.attrs.get('start', 1)}, "
        case "table_open":
            header = next(at for at in range(index, len(tokens)) if tokens[at].type == "tr_close")
            return f"#data({sum(each.type == 'th_open' for each in tokens[index:header])}, "
    return _PUNCTUATION.get(token.type, "")


def _translate(formulas: list[str]) -> list[str]:
    if not formulas:
        return []
    separator = {"t": "RawBlock", "c": ["typst", "\x1e"]}
    paragraphs = ({"t": "Para", "c": [{"t": "Math", "c": [{"t": "InlineMath"}, latex]}]} for latex in formulas)
    blocks = [block for paragraph in paragraphs for block in (paragraph, separator)]
    document = json.dumps({"pandoc-api-version": [1, 23], "meta": {}, "blocks": blocks})
    command = [pypandoc.get_pandoc_path(), "--from=json", "--to=typst", "--wrap=none", "--quiet"]
    done = subprocess.run(command, input=document, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        raise InputError(f"pandoc could not translate the formulas: {done.stderr.strip()}")
    equations = [equation.strip() for equation in done.stdout.split("\x1e")[:-1]]
    for latex, equation in zip(formulas, equations, strict=True):
        # What pandoc does not understand, it writes out as escaped text.
        if not equation.startswith("$"):
            raise InputError(
                f"the formula ${latex.strip()}$ cannot be set on paper: pandoc does not understand it. "
                "Use standard LaTeX commands only, such as \\operatorname{argmin}."
            )
    # Typst keeps the spaces that pandoc leaves around a bar, and would print |T| as | T |.
    return [_SPACED_BAR.sub(r"\1", equation[1:-1].strip()) for equation in equations]
