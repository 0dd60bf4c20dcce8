"""The comment that says which question a cell answers, and what students type or paste onto its line."""

import re
from collections.abc import Collection, Mapping

MARK_WORDS = "gabarito: answer "
# Matches only a whole mark, so that removing it never removes a student's text.
ANSWER_MARK = re.compile(rf"^[ \t]*(?:#|<!--) ?{MARK_WORDS}([\w-]+?)(?: ?-->|[ \t]*$)[ \t]*\n?", re.MULTILINE)
MOST_MARKS = 100  # in one cell
_CODE = re.compile(r"(?:def|class|import) |from \S+ import |[@%#]|\w+ *=")

Expected = Mapping[str, Collection[str]]  # by question, the names of its fields or its function


def answer_mark(id: str, cell_type: str = "code") -> str:
    return f"# {MARK_WORDS}{id}" if cell_type == "code" else f"<!-- {MARK_WORDS}{id} -->"


def definition_of(name: str) -> re.Pattern[str]:
    """Matches where a function or a class of that name is defined."""
    return re.compile(rf"def {re.escape(name)}\(|class {re.escape(name)} *[(:]")


def mend_marks(source: str, expected: Expected, cell_name: str = "") -> str:
    """`source` with each mark alone on its line, and whatever shared that line just below it.

    `cell_name` is the question that the cell's metadata names, if any.
    """
    text, *tails = source.split(MARK_WORDS, MOST_MARKS)
    done, previous = [], None
    for tail in tails:
        if not (id := _marked_id(tail, expected, cell_name)):
            done.append(text + MARK_WORDS)
            text = tail
            continue
        above, newline, before = text.rpartition("\n")
        tail = tail[len(id) :]
        if in_html := "<!--" in before:
            before, tail = "".join(before.rsplit("<!--", 1)), tail.replace("-->", "", 1)
        after, end, below = tail.partition("\n")
        before, after = before.rstrip(" \t" if in_html else " \t#"), after.strip()
        if after and not in_html and not _CODE.match(after):
            after = f"# {after}"
        mark = "" if id == previous else answer_mark(id, "markdown" if in_html else "code")
        done.append(above + newline + "".join(f"{line}\n" for line in (mark, before) if line))
        text, previous = (after + end if after else "") + below, id
    return "".join(done) + text


def _marked_id(tail: str, expected: Expected, cell_name: str) -> str | None:
    """The question that `tail` starts with. Text that was pasted at the end of the line runs on from the id."""
    line = tail[:2000].partition("\n")[0].partition("-->")[0].strip()
    ids = sorted((id for id in expected if line.startswith(id)), key=len, reverse=True)
    for id in ids:
        start = re.match(r"(?:def +|class +)?(\w+) *[=(:]", line[len(id) :])
        if start and start[1] in expected[id]:
            return id
    word = re.split(r"[^\w-]", line, maxsplit=1)[0]
    if word == line and word in expected:
        return word
    if cell_name and line.startswith(cell_name):
        return cell_name if cell_name in expected else None
    # An unknown id that stands alone belongs to a question that is no longer asked.
    return word if word in expected else next((id for id in ids if word != line), None)


def split_at_marks(source: str) -> list[str]:
    """Undoes the merging of answer cells."""
    starts = [mark.start() for mark in ANSWER_MARK.finditer(source)][1:MOST_MARKS]
    return [source[start:end] for start, end in zip([0, *starts], [*starts, len(source)], strict=True)]
