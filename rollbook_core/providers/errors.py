"""How a call to a model fails. The words are ours, since a provider's own may repeat the key or users' text."""

from datetime import timedelta

from rollbook_core.base.errors import Problem, Unavailable


class ProviderError(Problem):
    """The same call would fail again, so a job that lets this through gives up."""

    status = 502
    code = "provider_refused"

    def __init__(
        self, detail: str, *, code: str | None = None, retry_after: timedelta | None = None, said: str = ""
    ) -> None:
        super().__init__(detail, code=code)
        self.retry_after = retry_after
        self.said = said
        """The provider's explanation, without the key. It may quote the request, so it is never stored or logged."""


class ProviderAway(ProviderError, Unavailable):
    """The same call may work later, though not before `retry_after` if that is set."""

    status = 503
    code = "provider_unavailable"


class RequestRejected(ProviderError):
    """The provider does not take the request in this form, and may take a plainer or a shorter one."""

    code = "provider_rejected"


class BadAnswer(ProviderError):
    """The server did not answer as an OpenAI-compatible one does."""

    code = "bad_answer"


class UnusableAnswer(ProviderError):
    """The model answered, and was paid, but nothing that it wrote can be used."""

    code = "unusable_answer"


class CutOff(UnusableAnswer):
    """The model ran out of tokens. It may manage a smaller task."""


class Flagged(ProviderError):
    """The provider's moderation objects to this text, and may take any other."""

    code = "content_flagged"

    def __init__(self, *, said: str = "") -> None:
        super().__init__("The provider's content filter refused this text.", said=said)


class NoChatModel(ProviderError):
    status = 409
    code = "no_chat_model"


class CapReached(ProviderError):
    """Analysis waits. The cap can be raised at any time, so `retry_after` is when to look again."""

    status = 429
    code = "monthly_cap"
    retry_after: timedelta
