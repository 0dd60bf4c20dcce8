"""Every request to a platform: over HTTPS, never redirected, and limited in time and size."""

import time
from collections.abc import Collection
from contextlib import suppress
from ipaddress import ip_address
from typing import Any, NamedTuple
from urllib.parse import urljoin

import msgspec
import requests
import urllib3

from gabarito.grader.lti.errors import LtiError, Unavailable

SECONDS = 20
MOST_BYTES = 20 * 2**20
_BUSY = (429, 502, 503, 504)


class Reply(NamedTuple):
    content: bytes
    next_page: str

    def json(self) -> Any:
        try:
            return msgspec.json.decode(self.content)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise LtiError("malformed", detail="JSON") from None


def origin(url: str) -> str:
    """Read by the parser that the request will use. It is empty for anything but a plain web address."""
    with suppress(ValueError):
        parts = urllib3.util.parse_url(url)
        if parts.scheme in ("http", "https") and parts.host and not parts.auth and not set(parts.host) & set(" ;,'*"):
            usual = parts.port in (None, 443 if parts.scheme == "https" else 80)
            return f"{parts.scheme}://{parts.host}{'' if usual else f':{parts.port}'}"
    return ""


def checked_origin(url: str, own_url: str) -> str:
    """A platform on this machine, where HTTP will do, is only for a server that is itself being tried out here."""
    found = origin(url)
    if not (found and (_is_local(own_url) if _is_local(found) else found.startswith("https:"))):
        raise LtiError("address", address=url[:200])
    return found


def _is_local(url: str) -> bool:
    host = (urllib3.util.parse_url(url).host or "").strip("[]")
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def call(
    method: str, url: str, origins: Collection[str], *, token: str = "", seconds: float = SECONDS, **options: Any
) -> Reply:
    """Calls `url` if it is at one of `origins`. The `options` are those of `requests`."""
    if not (site := origin(url)) or site not in origins:
        raise LtiError("foreign_address", address=site or url[:200])

    def authorise(request: requests.PreparedRequest) -> requests.PreparedRequest:
        # As `auth`, this also keeps `requests` from sending a password that it finds in ~/.netrc.
        request.headers.update({"Authorization": f"Bearer {token}"} if token else {})
        return request

    deadline, content = time.monotonic() + seconds, bytearray()
    try:
        with requests.request(
            method, url, auth=authorise, timeout=seconds, allow_redirects=False, stream=True, **options
        ) as response:
            while chunk := response.raw.read1(2**16, decode_content=True):
                content += chunk
                if time.monotonic() > deadline:
                    raise requests.Timeout
                if len(content) > MOST_BYTES:
                    raise LtiError("malformed", detail=f"> {MOST_BYTES // 2**20} MB")
    except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
        raise Unavailable("unreachable", address=site, detail=type(error).__name__) from None
    if not 200 <= (status := response.status_code) < 300:
        text = "" if content.lstrip().startswith(b"<") else content[:2000].decode(errors="replace")  # not a whole page
        detail = " ".join(f"{response.reason} {text}".split())[:200]
        raise (Unavailable if status in _BUSY else LtiError)("status", address=site, status=status, detail=detail)
    following = response.links.get("next", {}).get("url")
    return Reply(bytes(content), urljoin(url, following) if following else "")
