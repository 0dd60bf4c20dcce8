"""The notebook that a whole class shares: each student's questions, enciphered under their id.

This keeps the roster and classmates' statements from being read off the file. Ids can be guessed, so it is no more
than that; there is no key inside.
"""

import base64
import hashlib
import json
import re
import zlib
from typing import Any

from gabarito.exercises.standalone.notebook import NotebookChecks

SPECIAL_FENCE = re.compile(r"^```(svg|python run)\n(.*?)\n```$", re.DOTALL | re.MULTILINE)
_ROUNDS = 4000


def drawer_and_key(id: str, salt: str) -> tuple[str, bytes]:
    derived = hashlib.pbkdf2_hmac("sha512", id.strip().casefold().encode(), salt.encode(), _ROUNDS)
    return derived[:10].hex(), derived[32:]


def enciphered(data: bytes, key: bytes) -> bytes:
    """Its own inverse."""
    pad = hashlib.shake_256(key).digest(len(data))
    return (int.from_bytes(data, "big") ^ int.from_bytes(pad, "big")).to_bytes(len(data), "big")


def unlock(vault: dict[str, Any], id: str) -> dict[str, Any] | None:
    """A student's own details and `items`. Each item was compressed against a sample of its text."""
    drawer, key = drawer_and_key(id, vault["salt"])
    if drawer not in vault["drawers"]:
        return None
    rest, parts = enciphered(base64.b64decode(vault["drawers"][drawer]), key), []
    for sample in ["", *vault["samples"].values()]:
        stream = zlib.decompressobj(zdict=sample.encode())
        parts.append(json.loads(stream.decompress(rest, 2**24)))
        rest = stream.unused_data
    return {**parts[0], "items": dict(zip(vault["samples"], parts[1:], strict=True))}


class SharedChecks(NotebookChecks):
    def open(self, id: object) -> None:
        own = unlock(self.data["vault"], str(id))
        self.items = own["items"] if own else {}
        if own:
            print("✓", self.phrases["welcome"].format(id=f"{id} ({own['initials']})".removesuffix(" ()")), own["due"])
        else:
            print("✗", self.phrases["unknown_student"].format(id=id) if id else self.phrases["no_student"])

    def show(self, id: str, piece: int = 0) -> None:
        display = __import__("IPython.display").display
        if id not in self.items:
            print(self.phrases["no_student"])
            return
        pieces = SPECIAL_FENCE.split(self.items[id]["pieces"][piece])
        for text, kind, content in zip(pieces[::3], [*pieces[1::3], ""], [*pieces[2::3], ""], strict=True):
            display.display(display.Markdown(text))
            if kind == "svg":
                display.display(display.HTML(content))
            elif kind:
                # Collapsed, since it may hold a whole table of data.
                escaped = content.replace("&", "&amp;").replace("<", "&lt;")
                display.display(display.HTML(f"<details><summary>Python</summary><pre>{escaped}</pre></details>"))
                __import__("IPython").get_ipython().run_cell(content)
        if (paste := self.items[id]["paste"]) and piece == len(self.items[id]["pieces"]) - 1:
            display.display(display.Markdown(f"{self.phrases['paste']}\n\n```python\n{paste}\n```"))
