"""Checking a server against what a release's API once answered."""

import json
from urllib.parse import quote


def as_then(now, then, left_out=()):
    """An answer without the fields that it has gained since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {
            name: then[name] if name in left_out else as_then(now[name], then[name], left_out)
            for name in then
            if name in now
        }
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [as_then(*pair, left_out) for pair in zip(now, then, strict=True)]
    return now


def check_contents(send, contents, left_out=()):
    def ask(method, path, body=None):
        reply = send(method, f"/api/v1{quote(path, safe='/?=&')}", body)
        assert reply.status in (200, 201), (path, reply.text)
        return reply

    for path, then in contents["answers"].items():
        assert as_then(ask("GET", path).json(), then, left_out) == then, path
    for document, text in contents["files"].items():
        assert ask("GET", f"/documents/{document}/file").text == text
    events = ask("GET", "/audit?limit=500").json()["results"][-len(contents["events"]) :]
    assert as_then(events, contents["events"]) == contents["events"]
    # The first query shares no word with its answer, and the second only a number.
    for path, query, wanted in (
        ("/memories/recall", "allergies to peanuts", "almond blend"),
        ("/memories/recall", "8817", "arrived dented"),
        ("/entities/search", "Millie", "amelia-hart"),
        ("/knowledge/search", "How long does a refund take?", "Refunds take 12 days."),
        ("/sessions/ticket-4291/recall?scope=/support", "before the weekend", "Will it be here"),
    ):
        assert wanted in str(ask("POST", path, {"query": query, "limit": 3}).json()["results"]), query
    ask("POST", "/memories", {"content": "New rows get numbers that no old row has."})
    assert ask("GET", "/audit/verify").json()["ok"]


def contents_of(release):
    return json.loads((release / "contents.json").read_text())
