"""Finds the pictures that an answer shows on the student's computer and that the marker would not see."""

import posixpath
import re
from collections.abc import Collection, Iterable
from urllib.parse import unquote

from gabarito.grader.decode.notebook import SubmittedCell

_PICTURE = re.compile(
    r"""!\[[^]\n]{0,500}\]\(\s*<?([^)>"\n]{1,500})|<img\b[^>]{0,500}?\bsrc\s*=\s*["']?([^"'>]{1,500})"""
    r"""|\]\(([^)\n]{1,500}\.(?:png|jpe?g|gif|svg))\)|^\[[^]\n]{1,100}\]: *(\S{1,500}\.(?:png|jpe?g|gif|svg))\b""",
    re.IGNORECASE | re.MULTILINE,
)
_MOST_NAMED = 5


def missing_pictures(cells: Iterable[SubmittedCell], files: Collection[str]) -> list[str]:
    """The links in these text cells that lead to no attachment and to none of `files`."""
    missing = []
    for cell in cells:
        for found in _PICTURE.finditer(cell.source if cell.type == "markdown" else ""):
            link = unquote(found[found.lastindex or 0].strip())
            attached = link.startswith("attachment:") and link.partition(":")[2] in (cell.attachments or {})
            if not (attached or link.startswith(("data:", "http:", "https:")) or posixpath.normpath(link) in files):
                missing.append(link[:100])
    return list(dict.fromkeys(missing))[:_MOST_NAMED]
