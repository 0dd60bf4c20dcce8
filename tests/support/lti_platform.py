"""A small learning platform on loopback that follows LTI 1.3 Advantage, and refuses a tool that does not."""

import json
import secrets
import threading
import time
from contextlib import contextmanager
from datetime import datetime
from html import escape

import requests
from flask import Flask, abort, request
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey
from werkzeug.serving import WSGIRequestHandler, make_server

SPEC = "https://purl.imsglobal.org/spec/"
CLAIM, PICKED = f"{SPEC}lti/claim/", f"{SPEC}lti-dl/claim/"
ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
LEARNER, TEACHER, ASSISTANT = f"{ROLE}#Learner", f"{ROLE}#Instructor", f"{ROLE}/Instructor#TeachingAssistant"
CLIENT, PAGE = "client-1", 2


def member(id, *roles, **fields):
    usual = {"name": f"Simulated {id}", "email": f"{id}@example.org", "lis_person_sourcedid": id}
    return {"user_id": f"user-{id}", "roles": list(roles or [LEARNER]), **usual, **fields}


def _form(action, fields, target="_self"):
    inputs = "".join(f'<input type="hidden" name="{name}" value="{escape(value)}">' for name, value in fields.items())
    form = f'<form method="post" action="{action}" target="{target}">{inputs}</form>'
    return f"{form}<script>document.forms[0].submit()</script>"


class _Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


class Platform:
    def __init__(self):
        self.first_key = RSAKey.generate_key(2048, auto_kid=True)
        self.app = app = Flask(__name__)
        app.before_request(self._note)
        app.get("/configuration")(self._configuration)
        app.post("/register")(self._register)
        app.get("/keys")(self._keys)
        app.get("/activity/<user>/<what>")(self._activity)
        app.get("/auth")(self._auth)
        app.post("/picked")(self._picked)
        app.post("/token")(self._token)
        app.get("/<course>/members")(self._members)
        app.get("/<course>/items")(self._items)
        app.post("/<course>/items/<item>/scores")(self._score)
        self.server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=_Quiet)
        self.url = f"http://127.0.0.1:{self.server.port}"
        self.reset()

    def reset(self):
        self.key, self.issuer, self.tool, self.tokens, self.asked = self.first_key, self.url, None, {}, []
        self.members = {"ml": [member("teacher", TEACHER), *(member(f"s00{n}") for n in (1, 2, 3))]}
        self.items, self.scores, self.next_page_at = [], [], self.url
        self.failing = {}  # the status to give for each address that has this text in it
        self.read_tool_keys = lambda: requests.get(self.tool["jwks_uri"], timeout=30).json()

    @property
    def gradebook(self):
        latest = {each["userId"].removeprefix("user-"): each.get("scoreGiven") for each in self.scores}
        return {id: score for id, score in latest.items() if score is not None}

    def login(self, user, what="hw", course="ml"):
        hint = json.dumps([what, course])
        return {"iss": self.url, "client_id": CLIENT, "login_hint": f"user-{user}", "lti_message_hint": hint}

    def id_token(self, asked, changes=(), key=None):
        """Answers an authentication request. A change to None leaves that claim out."""
        fixed = {"scope": "openid", "response_type": "id_token", "response_mode": "form_post", "prompt": "none"}
        assert (fixed | {"client_id": CLIENT}).items() <= dict(asked).items()
        assert asked["redirect_uri"] in self.tool["redirect_uris"]
        what, course = json.loads(asked["lti_message_hint"])
        person = next(each for each in self.members[course] if each["user_id"] == asked["login_hint"])
        grades = {"lineitems": f"{self.url}/{course}/items"}
        claims = {
            "iss": self.url,
            "aud": CLIENT,
            "sub": person["user_id"],
            "iat": int(time.time()),
            "exp": int(time.time()) + 60,
            "nonce": asked["nonce"],
            "name": person["name"],
            "email": person["email"],
            f"{CLAIM}lis": {"person_sourcedid": person["lis_person_sourcedid"]},
            f"{CLAIM}version": "1.3.0",
            f"{CLAIM}deployment_id": "1",
            f"{CLAIM}roles": person["roles"],
            f"{CLAIM}context": {"id": course, "title": f"Course <{course}>"},
            f"{SPEC}lti-ags/claim/endpoint": grades,
            f"{SPEC}lti-nrps/claim/namesroleservice": {"context_memberships_url": f"{self.url}/{course}/members"},
        }
        if what == "pick":
            settings = {"deep_link_return_url": f"{self.url}/picked", "accept_types": ["ltiResourceLink"], "data": "d"}
            claims |= {f"{CLAIM}message_type": "LtiDeepLinkingRequest", f"{PICKED}deep_linking_settings": settings}
        else:
            claims |= {f"{CLAIM}message_type": "LtiResourceLinkRequest", f"{CLAIM}resource_link": {"id": what}}
            claims[f"{CLAIM}custom"] = {"assignment": what}
            grades["lineitem"] = next((each["id"] for each in self.items if each["resourceId"] == what), None)
        claims = {name: value for name, value in (claims | dict(changes)).items() if value is not None}
        return jwt.encode({"alg": "RS256", "kid": self.key.kid}, claims, key or self.key)

    def add_column(self, name="hw"):
        self.items.append({"id": f"{self.url}/ml/items/{len(self.items)}?v=1", "resourceId": name, "tag": "gabarito"})

    def _note(self):
        self.asked.append(request.url)
        for text, status in self.failing.items():
            if text in request.url:
                return {"error": "it is out of order"}, status, {"Location": f"{self.url}/moved"}

    def _configuration(self):
        paths = {"authorization_endpoint": "auth", "token_endpoint": "token", "registration_endpoint": "register"}
        return {"issuer": self.issuer, "jwks_uri": f"{self.url}/keys"} | {
            k: f"{self.url}/{v}" for k, v in paths.items()
        }

    def _register(self):
        assert request.authorization.token == "may-register"
        assert request.json["token_endpoint_auth_method"] == "private_key_jwt"
        self.tool, own = request.json, f"{SPEC}lti-tool-configuration"
        return self.tool | {"client_id": CLIENT, own: self.tool[own] | {"deployment_id": "1"}}

    def _keys(self):
        return {"keys": [self.key.as_dict(private=False)]}

    def _activity(self, user, what):
        frame = '<iframe name="tool" width="700" height="400"></iframe>'
        return frame + _form(self.tool["initiate_login_uri"], self.login(user, what), "tool")

    def _auth(self):
        asked = request.args.to_dict()
        return _form(asked["redirect_uri"], {"state": asked["state"], "id_token": self.id_token(asked)})

    def _from_the_tool(self, token, audience):
        claims = jwt.decode(token, KeySet.import_key_set(self.read_tool_keys()), ["RS256"]).claims
        assert (claims["iss"], claims["aud"]) == (CLIENT, audience) and claims["iat"] <= time.time() < claims["exp"]
        return claims

    def _picked(self):
        claims = self._from_the_tool(request.form["JWT"], self.url)
        assert claims[f"{CLAIM}message_type"] == "LtiDeepLinkingResponse" and claims["nonce"]
        assert (claims[f"{CLAIM}deployment_id"], claims[f"{PICKED}data"]) == ("1", "d")
        (item,) = claims[f"{PICKED}content_items"]
        self.add_column(item["custom"]["assignment"])
        self.items[-1] |= item["lineItem"]
        return f"<p id=picked>{escape(item['title'])}</p>"

    def _token(self):
        claims = self._from_the_tool(request.form["client_assertion"], f"{self.url}/token")
        assert request.form["grant_type"] == "client_credentials" and claims["sub"] == CLIENT and claims["jti"]
        assert set(request.form["scope"].split()) <= set(self.tool["scope"].split())
        self.tokens[token := secrets.token_hex(8)] = request.form["scope"]
        return {"access_token": token, "token_type": "Bearer", "expires_in": 3600}

    def _needs(self, scope):
        if f"{SPEC}{scope}" not in self.tokens.get(request.authorization.token, "").split():
            abort(401)

    def _page(self, rows):
        start = request.args.get("from", 0, int)
        link = {"Link": f'<{self.next_page_at}{request.path}?from={start + PAGE}>; rel="next"'}
        return rows[start : start + PAGE], link if rows[start + PAGE :] else {}

    def _members(self, course):
        self._needs("lti-nrps/scope/contextmembership.readonly")
        assert request.headers["Accept"] == "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
        rows, link = self._page(self.members[course])
        return {"id": request.url, "context": {"id": course}, "members": rows}, link

    def _items(self, course):
        self._needs("lti-ags/scope/lineitem.readonly")
        return self._page([each for each in self.items if f"/{course}/" in each["id"]])

    def _score(self, course, item):
        self._needs("lti-ags/scope/score")
        score = request.json
        assert request.content_type == "application/vnd.ims.lis.v1.score+json" and request.args["v"] == "1"
        assert ("scoreGiven" in score) == ("scoreMaximum" in score) == (score["gradingProgress"] == "FullyGraded")
        assert score["activityProgress"] and datetime.fromisoformat(score["timestamp"]).tzinfo
        if any(each["userId"] == score["userId"] and each["timestamp"] >= score["timestamp"] for each in self.scores):
            abort(409)
        self.scores.append(score)
        return "", 500 if self.failing.get("after storing") else 204


@contextmanager
def running_platform():
    platform = Platform()
    threading.Thread(target=platform.server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield platform
    finally:
        platform.server.shutdown()
