"""The OpenID Connect login, from the platform's first request to a verified message.

The browser keeps a random secret in a cookie, and the nonce is that secret's digest. The state is the nonce and the
platform, signed and dated. So nothing is stored until a platform has signed for it.
"""

import secrets
import threading
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import urlencode

from itsdangerous import BadData, URLSafeSerializer
from joserfc import jws, jwt
from joserfc.errors import ExpiredTokenError, JoseError
from joserfc.jwk import RSAKey

from gabarito.grader.lti.errors import LtiError
from gabarito.grader.lti.keys import ALGORITHM, read_keys
from gabarito.grader.lti.messages import Message, read
from gabarito.grader.lti.records import NEVER, Launch, Platform, Records, key_of

LOGIN_LIFE = timedelta(minutes=10)
_CLOCK_SKEW_SECONDS = 60
_KEYS_LIFE, _KEYS_PAUSE, _KEYS_SECONDS = timedelta(hours=1), timedelta(seconds=5), 5
_SIGNATURES = jws.JWSRegistry(algorithms=[ALGORITHM], strict_check_header=False)


class Login(NamedTuple):
    url: str  # at the platform
    nonce: str
    secret: str  # for the browser's cookie


class Launches:
    def __init__(self, records: Records, signing_key: bytes) -> None:
        self._records, self._states = records, URLSafeSerializer(signing_key, salt="lti state")
        # Most of the server's threads stay free for receipts, however slow a platform is.
        self._fetching = threading.Semaphore(2)
        self._fetched: dict[str, datetime] = {}

    def platform_for(self, asked: Mapping[str, str]) -> Platform:
        found = [
            each
            for each in self._records.platforms.all()
            if each.issuer == asked.get("iss") and (asked.get("client_id") or each.client_id) == each.client_id
        ]
        if not found:  # The page has what to compare with a registration that was typed by hand.
            raise LtiError("unregistered", issuer=asked.get("iss", "")[:100], client=asked.get("client_id", "")[:60])
        if len(found) > 1 or not asked.get("login_hint"):
            raise LtiError("malformed", detail="client_id, login_hint")
        return found[0]

    def begin(self, asked: Mapping[str, str], return_to: str, now: datetime) -> Login:
        platform, nonce = self.platform_for(asked), key_of(secret := secrets.token_urlsafe(32))
        query = {
            "scope": "openid",
            "response_type": "id_token",
            "response_mode": "form_post",
            "prompt": "none",
            "client_id": platform.client_id,
            "redirect_uri": return_to,
            "state": self._states.dumps([platform.key, nonce, now.isoformat()]),
            "nonce": nonce,
        } | {name: asked[name] for name in ("login_hint", "lti_message_hint") if name in asked}
        return Login(
            f"{platform.login_url}{'&' if '?' in platform.login_url else '?'}{urlencode(query)}", nonce, secret
        )

    def verify(self, state: str, token: str, now: datetime) -> str:
        """Keeps the message for the browser that began the login, and returns its nonce."""
        try:
            platform_key, nonce, began = self._states.loads(state)
        except BadData:
            raise LtiError("browser") from None
        if now > datetime.fromisoformat(began) + LOGIN_LIFE:
            raise LtiError("expired")
        if not (platform := self._records.platforms.get(platform_key)):
            raise LtiError("issuer")
        claims = self._signed_claims(platform, token, now)
        _check_claims(claims, platform, nonce, now)
        message = read(claims, Message)
        if platform.deployments and message.deployment not in platform.deployments:
            raise LtiError("deployment", id=message.deployment[:60])
        launches = self._records.launches
        with self._records.transaction():
            if launches.get(nonce):
                raise LtiError("replayed")
            launches.put(Launch(platform.key, now, message, key=nonce))
        return str(nonce)

    def waiting(self, nonce: str, secret: str, now: datetime) -> tuple[Launch, Message]:
        launch = self._records.launches.get(nonce)
        if not launch or now > launch.at + LOGIN_LIFE:
            raise LtiError("expired")
        if not launch.message:
            raise LtiError("replayed")
        if key_of(secret) != nonce:
            raise LtiError("browser")
        return launch, launch.message

    def use_up(self, launch: Launch, secret: str, now: datetime) -> None:
        with self._records.transaction():
            self.waiting(launch.key, secret, now)
            self._records.launches.update(launch.key, message=None)

    def _signed_claims(self, platform: Platform, token: str, now: datetime) -> dict[str, Any]:
        # The courier keeps the keys fresh. They are fetched here for a new platform, or one that has changed its key.
        if now < platform.keys_read_at + _KEYS_LIFE and (claims := _decoded(token, platform)):
            return claims
        if now > self._fetched.get(platform.key, NEVER) + _KEYS_PAUSE or now > platform.keys_read_at + _KEYS_LIFE:
            if not self._fetching.acquire(blocking=False):
                raise LtiError("busy")
            try:
                read_keys(self._records, platform, now, _KEYS_SECONDS)
            finally:
                self._fetching.release()
            self._fetched[platform.key] = now
        if claims := _decoded(token, platform):
            return claims
        raise LtiError("signature")


def forget_old_launches(records: Records, now: datetime) -> None:
    """Their states have expired, so none of them can be replayed."""
    records.launches.delete([each for each in records.launches.all() if now > each.at + 2 * LOGIN_LIFE])


def _decoded(token: str, platform: Platform) -> dict[str, Any] | None:
    for key in platform.keys:
        try:
            return jwt.decode(token, RSAKey.import_key(key), registry=_SIGNATURES).claims
        except (JoseError, ValueError, TypeError):
            continue
    return None


def _check_claims(claims: dict[str, Any], platform: Platform, nonce: str, now: datetime) -> None:
    if claims.get("iss") != platform.issuer:
        raise LtiError("issuer")
    client = platform.client_id
    if claims.get("aud") not in (client, [client]) or (claims.get("azp") or client) != client:
        raise LtiError("audience")
    if claims.get("nonce") != nonce:
        raise LtiError("replayed")
    needed: jwt.ClaimsOption = {"essential": True}
    try:
        jwt.JWTClaimsRegistry(int(now.timestamp()), _CLOCK_SKEW_SECONDS, exp=needed, iat=needed).validate(claims)
    except ExpiredTokenError:
        raise LtiError("expired") from None
    except JoseError as error:
        raise LtiError("malformed", detail=error.description) from None
