import secrets
from dataclasses import dataclass, field

from tests.entities_app.records import create


def marker():
    """A word that no other test has stored."""
    return "Zq" + "".join(secrets.choice("bcdfghjklmnpqrstvwx") for _ in range(10))


@dataclass
class Customer:
    word: str = field(default_factory=marker)

    def __post_init__(self):
        self.name = f"Lan {self.word}"
        self.reference = f"customer/{self.word}"
        self.path = f"/entities/{self.reference}"
        self.about = {"entities": [self.reference], "scope": "/shared"}

    def created_by(self, api, **attributes):
        create(api, self.name, key=self.word, **attributes)
        return self


def say(api, session, *texts, scope="/shared", headers=None, **body):
    messages = [{"role": "user", "content": text} for text in texts]
    api.post(f"/sessions/{session}/messages", {"messages": messages, **body}, query={"scope": scope}, headers=headers)


def once():
    return {"Idempotency-Key": secrets.token_hex()}
