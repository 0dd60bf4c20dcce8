"""A platform's services: the list of a course's people, its gradebook's columns, and scores."""

import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct

from gabarito.grader.lti.calls import Reply, call, origin
from gabarito.grader.lti.errors import LtiError, Unavailable
from gabarito.grader.lti.keys import ToolKey
from gabarito.grader.lti.messages import COLUMNS_SCOPE, MEMBERS_SCOPE, SCORE_SCOPE, LineItem, Member, Members, read
from gabarito.grader.lti.records import Context, Platform

MOST_PAGES = 1000
Tokens = dict[tuple[str, str], tuple[str, float]]  # by platform and scope: the access token, and when it ends


class _Granted(Struct):
    access_token: str
    expires_in: float = 300


class Services:
    def __init__(self, platform: Platform, context: Context, key: ToolKey, tokens: Tokens) -> None:
        self._platform, self._context, self._key, self._tokens = platform, context, key, tokens
        self._origins = {origin(platform.issuer), origin(platform.token_url), *context.origins}

    def members(self) -> list[Member]:
        accept = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
        pages = self._pages(self._context.members_url, MEMBERS_SCOPE, accept)
        return [member for page in pages for member in read(page, Members).members]

    def columns(self) -> list[LineItem]:
        pages = self._pages(
            self._context.columns_url, COLUMNS_SCOPE, "application/vnd.ims.lis.v2.lineitemcontainer+json"
        )
        return [item for page in pages for item in read(page, list[LineItem])]

    def post_score(self, column_url: str, score: dict[str, Any]) -> None:
        parts = urlsplit(column_url)  # Moodle's addresses have a query, which stays at the end.
        url = parts._replace(path=f"{parts.path.rstrip('/')}/scores").geturl()
        self._call(
            "POST", url, SCORE_SCOPE, json=score, headers={"Content-Type": "application/vnd.ims.lis.v1.score+json"}
        )

    def _pages(self, url: str, scope: str, accept: str) -> Iterator[Any]:
        seen: set[str] = set()
        while url:
            if url in seen or len(seen) >= MOST_PAGES:
                raise LtiError("malformed", detail='Link: rel="next"')
            seen.add(url)
            reply = self._call("GET", url, scope, headers={"Accept": accept})
            yield reply.json()
            url = reply.next_page

    def _call(self, method: str, url: str, scope: str, **options: Any) -> Reply:
        try:
            return call(method, url, self._origins, token=self._token(scope), **options)
        except LtiError as error:
            if error.values.get("status") == 401:  # The next try gets a new token.
                self._tokens.pop((self._platform.key, scope), None)
            raise

    def _token(self, scope: str) -> str:
        platform = self._platform
        token, ends = self._tokens.get((platform.key, scope), ("", 0))
        if token and time.monotonic() < ends:
            return token
        client, audience = platform.client_id, platform.token_audience or platform.token_url
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": self._key.sign({"iss": client, "sub": client, "aud": audience}),
            "scope": scope,
        }
        try:
            granted = read(call("POST", platform.token_url, self._origins, data=form).json(), _Granted)
        except LtiError as error:
            raise Unavailable(error.reason, **error.values) from None
        self._tokens[platform.key, scope] = granted.access_token, time.monotonic() + granted.expires_in - 60
        return granted.access_token
