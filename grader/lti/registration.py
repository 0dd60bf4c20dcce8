"""Registers a platform: by an address that works once, or by hand."""

import secrets
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from msgspec import Struct, field

from gabarito.grader.lti.calls import call, checked_origin
from gabarito.grader.lti.errors import LtiError
from gabarito.grader.lti.messages import COLUMNS_SCOPE, MEMBERS_SCOPE, SCORE_SCOPE, read
from gabarito.grader.lti.records import Invitation, Platform, Records, key_of

# The instructor usually has to send it to the platform's administrator.
INVITATION_LIFE = timedelta(days=7)
_TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"


class Addresses(NamedTuple):
    """Ours, as a platform needs them."""

    site: str
    login: str
    launch: str
    keys: str


class _Configuration(Struct):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    registration_endpoint: str
    authorization_server: str = ""


class _Deployed(Struct):
    deployment_id: str | None = None


class _Registered(Struct):
    client_id: str
    tool: _Deployed = field(default_factory=_Deployed, name=_TOOL)


def invite(records: Records, now: datetime) -> str:
    """The secret part of a new address. The one before it stops working."""
    token = secrets.token_urlsafe(24)
    with records.transaction():
        records.invitations.delete(records.invitations.all())
        records.invitations.put(Invitation(now + INVITATION_LIFE, key=key_of(token)))
    return token


def invitation(records: Records, token: str, now: datetime) -> Invitation:
    found = records.invitations.get(key_of(token))
    if not found or now > found.expires:
        raise LtiError("invitation")
    return found


def register(
    records: Records, ours: Addresses, title: str, token: str, configuration_url: str, their_token: str, now: datetime
) -> None:
    with records.transaction():
        records.invitations.delete([used := invitation(records, token, now)])
    try:
        site = checked_origin(configuration_url, ours.site)
        found = read(call("GET", configuration_url, [site]).json(), _Configuration)
        # Otherwise anybody's server could claim to be the university's.
        if checked_origin(found.issuer, ours.site) != site:
            raise LtiError("foreign_address", address=site)
        urls = (found.authorization_endpoint, found.token_endpoint, found.jwks_uri)
        origins = [checked_origin(each, ours.site) for each in (*urls, found.registration_endpoint)]
        reply = call("POST", found.registration_endpoint, origins, token=their_token, json=_description(ours, title))
        made = read(reply.json(), _Registered)
        deployments = [made.tool.deployment_id] if made.tool.deployment_id else []
        save_platform(records, ours, found.issuer, made.client_id, *urls, deployments, found.authorization_server)
    except LtiError:
        with records.transaction():  # The administrator can mend the cause and try the same address again.
            if not records.invitations.all():
                records.invitations.put(used)
        raise


def save_platform(
    records: Records,
    ours: Addresses,
    issuer: str,
    client_id: str,
    login_url: str,
    token_url: str,
    keys_url: str,
    deployments: list[str],
    token_audience: str = "",
) -> Platform:
    """Saving the same issuer and client id again corrects the rest, and keeps the linked courses."""
    for url in (issuer, login_url, token_url, keys_url):
        checked_origin(url, ours.site)
    if not client_id:
        raise LtiError("malformed", detail="client_id")
    key = key_of(issuer, client_id)
    platform = Platform(issuer, client_id, login_url, token_url, keys_url, deployments, token_audience, key=key)
    records.platforms.put(platform)
    return platform


def drop_mistyped(records: Records, right: Platform) -> None:
    """Removes earlier tries at typing this registration. One that a course has come through was not mistyped."""
    used = {right.key, *(each.platform for each in records.contexts.all())}
    records.platforms.delete(each for each in records.platforms.all() if each.key not in used and _is_try(each, right))


def _is_try(earlier: Platform, right: Platform) -> bool:
    if earlier.client_id == right.client_id:  # Two platforms may give out the same id, but share no address.
        addresses = ({each.login_url, each.token_url, each.keys_url} for each in (earlier, right))
        return bool(set.intersection(*addresses))
    # A platform may have the tool twice, but then deploys each under an id of its own.
    return earlier.login_url == right.login_url and bool(set(earlier.deployments) & set(right.deployments))


def _description(ours: Addresses, title: str) -> dict[str, Any]:
    picking = {
        "type": "LtiDeepLinkingRequest",
        "target_link_uri": ours.launch,
        # Canvas offers a tool only in the places that it names.
        "placements": ["ContentArea", "assignment_selection", "link_selection"],
    }
    return {
        "application_type": "web",
        "response_types": ["id_token"],
        "grant_types": ["implicit", "client_credentials"],
        "token_endpoint_auth_method": "private_key_jwt",
        "client_name": f"Gabarito: {title}" if title else "Gabarito",
        "initiate_login_uri": ours.login,
        "redirect_uris": [ours.launch],
        "jwks_uri": ours.keys,
        "scope": " ".join([SCORE_SCOPE, COLUMNS_SCOPE, MEMBERS_SCOPE]),
        _TOOL: {
            "domain": ours.site.partition("://")[2],
            "target_link_uri": ours.launch,
            "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
            "messages": [picking],
        },
    }
