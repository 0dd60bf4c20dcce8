"""Our signing key, and the platforms' public ones."""

import secrets
import time
from datetime import datetime
from functools import lru_cache
from typing import Any

import msgspec
from joserfc import jwt
from joserfc.jwk import RSAKey

from gabarito.grader.desk.store import Store
from gabarito.grader.lti.calls import SECONDS, call, origin
from gabarito.grader.lti.messages import read
from gabarito.grader.lti.records import Platform, Records

ALGORITHM = "RS256"
_LIFE_SECONDS = 600


class ToolKey:
    """It is made on first use. It lies in `server/`, which git ignores, encrypted with the course's secret."""

    def __init__(self, store: Store, secret: bytes) -> None:
        if not store.setting("lti_key"):
            made = RSAKey.generate_key(2048).as_pem(private=True, password=secret.hex())
            store.write("INSERT OR IGNORE INTO setting VALUES ('lti_key', ?)", made.decode())
        self._key = _opened(store.setting("lti_key"), secret)

    def public(self) -> dict[str, Any]:
        return {"keys": [self._key.as_dict(private=False, kid=self._key.thumbprint(), alg=ALGORITHM, use="sig")]}

    def sign(self, claims: dict[str, Any]) -> str:
        now = int(time.time())
        # It is dated a little early, for a platform whose clock is behind.
        usual = {"iat": now - 30, "exp": now + _LIFE_SECONDS, "jti": secrets.token_hex(16)}
        return jwt.encode({"alg": ALGORITHM, "kid": self._key.thumbprint()}, usual | claims, self._key)


@lru_cache(maxsize=4)
def _opened(pem: str, secret: bytes) -> RSAKey:
    return RSAKey.import_key(pem, password=secret.hex())


class _KeySet(msgspec.Struct):
    keys: list[dict[str, Any]]


def read_keys(records: Records, platform: Platform, now: datetime, seconds: float = SECONDS) -> None:
    reply = call("GET", platform.keys_url, [origin(platform.keys_url)], seconds=seconds)
    platform.keys = [each for each in read(reply.json(), _KeySet).keys if each.get("kty") == "RSA"]
    records.platforms.update(platform.key, keys=platform.keys, keys_read_at=now)
