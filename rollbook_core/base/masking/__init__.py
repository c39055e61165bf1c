"""Putting a label in the place of each secret in what a caller sends."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from rollbook_core.base.masking.finding import PASSWORD_LABEL, Secret, find_secrets, is_lone_password

USUAL = (Secret.CARD, Secret.PASSWORD, Secret.KEY)
GAPS = {
    Secret.CARD: "[card number]",
    Secret.PASSWORD: "[password]",
    Secret.KEY: "[key]",
    Secret.IBAN: "[IBAN]",
    Secret.NATIONAL_ID: "[national id]",
}
ADDRESSES = {
    *("id", "ids", "key", "keys", "namespace", "namespace_prefix", "prefix", "suffix", "root", "scope", "scopes"),
    *("session", "session_scope", "about", "entity", "entities", "supersedes", "by", "into", "other", "thread", "type"),
    *("collections", "filter", "filters", "index", "cursor", "owner", "remove", "tool_call_id", "csrfmiddlewaretoken"),
    *("user_id", "agent_id", "run_id", "app_id", "memory_id"),
}
"""The fields by which a request finds things. Masked, two of them would lead to the same place."""
_LISTS_OF_REQUESTS = ("memories", "messages", "items", "gets", "searches", "listings", "puts")
_NAMES_A_PASSWORD = re.compile(r"(?:.* )?(?:password|passwd|pwd|passphrase|passcode|m[ậa]t kh[ẩa]u)|.*密[码碼]")
_BETWEEN_WORDS = re.compile(r"[_\-]|(?<=[a-z])(?=[A-Z])")
_SHORTEST = 3


class Masker:
    """Masks these kinds of secret, and counts them by field."""

    def __init__(self, kinds: Collection[str]) -> None:
        self._kinds = kinds
        self._counts: Counter[tuple[str, Secret]] = Counter()

    @property
    def report(self) -> list[dict[str, Any]]:
        return [{"field": field, "kind": kind.value, "count": count} for (field, kind), count in self._counts.items()]

    @property
    def totals(self) -> dict[Secret, int]:
        return dict(Counter(kind for _, kind in self._counts.elements()))

    def request(self, body: Mapping[str, Any], path: str = "") -> dict[str, Any]:
        """All but its `ADDRESSES`."""
        masked = dict(body)
        for name, value in body.items():
            if name in _LISTS_OF_REQUESTS and isinstance(value, list):
                masked[name] = self._parts(value, f"{path}{name}")
            elif name not in ADDRESSES:
                masked[name] = self.value(value, f"{path}{name}")
        return masked

    def value(self, value: Any, field: str, label: str = "") -> Any:
        """Any JSON. A key is the `label` of its value, as in `{"cvv": 123}`."""
        if isinstance(value, dict):
            return {self._text(name, field): self.value(inner, field, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [self.value(inner, field, label) for inner in value]
        if type(value) is int:
            return value if (masked := self._text(str(value), field, label)) == str(value) else masked
        return self._text(value, field, label) if isinstance(value, str) else value

    def _parts(self, parts: list[Any], path: str) -> list[Any]:
        """In a conversation, a password may be the whole answer to the message before."""
        masked, asked = [], False
        for position, part in enumerate(parts):
            place = f"{path}.{position}"
            part = self.request(part, f"{place}.") if isinstance(part, dict) else self.value(part, place)
            said = part.get("content") if isinstance(part, dict) and "role" in part else None
            if asked and isinstance(said, str) and is_lone_password(said.strip()):
                part["content"] = self._gap(f"{place}.content", Secret.PASSWORD)
            asked = isinstance(said, str) and Secret.PASSWORD in self._kinds and bool(PASSWORD_LABEL.search(said))
            masked.append(part)
        return masked

    def _text(self, text: str, field: str, label: str = "") -> str:
        if len(text) < _SHORTEST or text in GAPS.values() or (text.startswith("data:") and " " not in text):
            return text
        label = _BETWEEN_WORDS.sub(" ", label[-60:]).lower()
        if Secret.PASSWORD in self._kinds and _NAMES_A_PASSWORD.fullmatch(label):
            return self._gap(field, Secret.PASSWORD)
        lead = f"{label}: " if label else ""
        pieces, done = [], 0
        for found in find_secrets(lead + text, self._kinds):
            if found.start >= len(lead):
                pieces += [text[done : found.start - len(lead)], self._gap(field, found.kind)]
                done = found.end - len(lead)
        return "".join([*pieces, text[done:]])

    def _gap(self, field: str, kind: Secret) -> str:
        self._counts[field, kind] += 1
        return GAPS[kind]
