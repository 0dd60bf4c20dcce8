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
