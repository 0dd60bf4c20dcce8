"""The words that we recognise in other people's tables, in any language. They are listed in `recognised.toml`."""

import tomllib
from pathlib import Path

RECOGNISED: dict[str, dict[str, list[str]]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
TRUTH_FORM = {
    "kind": "truth",
    "words": {word: side == "true" for side, words in RECOGNISED["truths"].items() for word in words},
}
