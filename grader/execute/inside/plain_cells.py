"""Compiles a cell of plain Python without building its syntax tree, which would take longer than running most cells."""

import re
import warnings
from types import CodeType

STATEMENT_START = re.compile(r"^(?=[^\s#)\]}])(?!(?:else|elif|except|finally)\b)", re.MULTILINE)
_UNNAMED = "<plain cell>"
_BLOCK = re.compile(r"(?:def|class|if|for|while|try|with)\b")


def compile_plain(source: str) -> list[CodeType] | None:
    """Code that displays the value of a last expression, as IPython's does. None if that takes IPython itself."""
    starts = [found.start() for found in STATEMENT_START.finditer(source)] or [0]
    # IPython compiles each statement by itself, so that every bare string becomes `__doc__`.
    if any(source[start] in "'\"" for start in starts):
        return None
    head, last = source[: starts[-1]], source[starts[-1] :]
    is_block = _BLOCK.match(last)
    if "\r" in source or "\f" in source or (not is_block and (";" in last or last.startswith("match"))):
        return None
    # If both parts compile, then `last` really is one whole statement.
    parts = [(head, "exec"), ("\n" * head.count("\n") + last, "exec" if is_block else "single")]
    # Errors and warnings are left to IPython. `catch_warnings` would upset the judge's other threads.
    warnings.filterwarnings("error", module=_UNNAMED)
    try:
        return [compile(text, _UNNAMED, mode, dont_inherit=True) for text, mode in parts]
    except Exception:
        return None


def renamed(code: CodeType, filename: str) -> CodeType:
    constants = (renamed(each, filename) if isinstance(each, CodeType) else each for each in code.co_consts)
    return code.replace(co_filename=filename, co_consts=tuple(constants))
