"""What can go wrong between us and a platform."""

from gabarito.templates.phrases import say


class LtiError(Exception):
    """`reason` names the phrase `lti.refused_<reason>`, which `values` fill."""

    def __init__(self, reason: str, **values: object) -> None:
        super().__init__(reason)
        self.reason, self.values = reason, values

    def told(self, language: str) -> str:
        return say(f"lti.refused_{self.reason}", language, **self.values)


class Unavailable(LtiError):
    """The platform would fail any other request in the same way just now."""


def told(error: Exception, language: str) -> str:
    return error.told(language) if isinstance(error, LtiError) else str(error)
