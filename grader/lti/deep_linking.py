"""The signed replies with which a teacher puts an assignment into the platform."""

import math
import secrets
from typing import Any, NamedTuple

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.desk.view import Offered, View
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.lti.contexts import TAG
from gabarito.grader.lti.keys import ToolKey
from gabarito.grader.lti.messages import CLAIM, DEEP_LINKING, Message
from gabarito.grader.lti.records import Platform


class Choice(NamedTuple):
    assignment: Assignment | None  # None stands for the student's list of assignments
    out_of: int  # on the platform; 0 if it has no grade
    reply: str


def choices(view: View, key: ToolKey, platform: Platform, message: Message) -> list[Choice]:
    def reply(**item: Any) -> str:
        data = message.picking.data if message.picking else None
        claims = {
            "iss": platform.client_id,
            "aud": platform.issuer,
            "nonce": secrets.token_hex(16),
            f"{CLAIM}version": message.version,
            f"{CLAIM}message_type": "LtiDeepLinkingResponse",
            f"{CLAIM}deployment_id": message.deployment,
            f"{DEEP_LINKING}content_items": [{"type": "ltiResourceLink", **item}],
        }
        return key.sign(claims if data is None else claims | {f"{DEEP_LINKING}data": data})

    def choice(offered: Offered) -> Choice:
        assignment, title = offered.assignment, offered.assignment.title
        points = AssignmentSnapshot(offered.course, assignment, list(view.roster)[:1]).max_score
        # Moodle takes only a whole maximum up to 100. Every platform rescales the scores that it is sent.
        most = min(math.ceil(points), 100)
        column = {"lineItem": {"label": title, "scoreMaximum": most, "resourceId": offered.name, "tag": TAG}}
        item = {"title": title, "custom": {"assignment": offered.name}, **(column if points else {})}
        return Choice(assignment, most, reply(**item))

    everything = Choice(None, 0, reply(title=view.course.settings.title or "Gabarito"))
    return [*map(choice, view.offered.values()), everything]
