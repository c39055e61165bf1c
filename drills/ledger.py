"""Writes to one tenant, a record of those that were acknowledged, and the check of the tenant against that record."""

import itertools
import secrets
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from drills.caller import Caller
from drills.expectations import expect

IMPORT_ROWS = 5


@dataclass(frozen=True)
class Write:
    path: str
    key: str
    options: dict[str, Any]
    answer: Any


class Ledger:
    """Its name is that of a new scope, session, collection and entity type, so all that they hold is its own."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self.name = f"drill-{secrets.token_hex(4)}"
        self.writes: list[Write] = []
        self._numbers = itertools.count(1)
        self._memories: list[str] = []
        self._messages: list[str] = []
        self._documents: dict[str, bytes] = {}
        self._records: list[str] = []
        self._imports: list[str] = []
        caller.post("/collections", json={"name": self.name})
        caller.send("PUT", f"/entity-types/{self.name}", json={"fields": [{"name": "note", "type": "text"}]})

    def remember(self) -> None:
        content = f"Parcel {next(self._numbers)} left the depot."
        # Outside a thread, a memory that was stored twice would be merged into one, and hide that.
        self._write("/memories", json={"content": content, "scope": self.name, "thread": "parcels"})
        self._memories.append(content)

    def say(self) -> None:
        content = f"Where is parcel {next(self._numbers)}?"
        self._write(f"/sessions/{self.name}/messages", json={"messages": [{"role": "user", "content": content}]})
        self._messages.append(content)

    def upload(self, text: str = "") -> str:
        """Returns the document's id."""
        number = next(self._numbers)
        content = f"Route {number} runs along the coast. {text}".encode()
        document = self._write(f"/collections/{self.name}/documents", files={"file": (f"{number}.txt", content)})
        self._documents[document["id"]] = content
        return str(document["id"])

    def import_records(self, note: str = "Pays on time.") -> None:
        keys = [f"client-{next(self._numbers)}" for _ in range(IMPORT_ROWS)]
        table = "key,name,note\n" + "".join(f"{key},{key},{note}\n" for key in keys)
        job = self._write("/entities/import", data={"type": self.name}, files={"file": ("clients.csv", table.encode())})
        self._records += keys
        self._imports.append(job["id"])

    def close_session(self, text: str) -> str:
        """Start a job that shows the chat model this text. Returns the job's id."""
        path = f"/sessions/{self.name}-{next(self._numbers)}"
        self._write(f"{path}/messages", json={"messages": [{"role": "user", "content": text}]})
        return str(self._write(f"{path}/close")["id"])

    def _write(self, path: str, **options: Any) -> Any:
        key = secrets.token_hex(8)
        answer = self.caller.post(path, once=key, **options)
        self.writes.append(Write(path, key, options, answer))
        return answer

    def send_again(self) -> None:
        """As a client would that had missed every answer."""
        for write in self.writes:
            again = self.caller.post(write.path, once=write.key, **write.options)
            expect(again == write.answer, f"POST {write.path} got another answer the second time.")

    def check(self) -> None:
        """Once the jobs have ended, each acknowledged write is there exactly once, and nothing else is."""
        get, every = self.caller.get, self.caller.all
        _same("memories", self._memories, (each["content"] for each in every("/memories", scope=self.name)))
        if self._messages:
            _same("messages", self._messages, (each["content"] for each in every(f"/sessions/{self.name}/messages")))
        records = every("/entities", type=self.name)
        _same("records", self._records, (each["key"] for each in records for _ in range(each["version"])))
        for job in (get(f"/jobs/{id}") for id in self._imports):
            expect((job.get("result") or {}).get("created") == IMPORT_ROWS, f"An import ended as {job}.")
        documents = every(f"/collections/{self.name}/documents")
        _same("documents", self._documents, (each["id"] for each in documents for _ in range(each["version"])))
        for document in documents:
            self._check_document(document)

    def _check_document(self, document: dict[str, Any]) -> None:
        path, content = f"/documents/{document['id']}", self._documents[document["id"]]
        expect(document["status"] == "ready", f"A document ended as {document}.")
        expect(self.caller.send("GET", f"{path}/file").content == content, f"{path}/file is not what was uploaded.")
        chunks = [chunk["content"] for chunk in self.caller.all(f"{path}/chunks")]
        expect(len(set(chunks)) == len(chunks), f"{path} has a chunk twice.")
        expect(set(" ".join(chunks).split()) >= set(content.decode().split()), f"{path} lacks some of its text.")


def _same(kind: str, acknowledged: Iterable[str], found: Iterable[str]) -> None:
    wanted, there = Counter(list(acknowledged)), Counter(found)
    expect(not wanted - there, f"Acknowledged {kind} are lost: {list(wanted - there)[:5]}")
    expect(not there - wanted, f"These {kind} were applied twice: {list(there - wanted)[:5]}")
