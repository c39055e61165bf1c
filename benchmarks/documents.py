"""A collection of its own for a benchmark of knowledge."""

import secrets
import time
from pathlib import Path
from typing import Any

from benchmarks.harness import Api


class Shelf:
    def __init__(self, api: Api) -> None:
        self.api = api
        self.name = f"benchmark-{secrets.token_hex(4)}"
        self._documents = f"/collections/{self.name}/documents"
        self.api.post("/collections", {"name": self.name, "shared": False})

    def add(self, title: str, text: str) -> Any:
        return self.api.post(self._documents, {"title": title, "text": text})

    def upload(self, path: Path) -> Any:
        with path.open("rb") as file:
            return self.api.request("POST", self._documents, files={"file": (path.name, file)})

    def wait(self) -> None:
        """Until every document is ready or has failed."""
        while any(self.api.get(f"{self._documents}?status={s}&limit=1")["results"] for s in ("queued", "processing")):
            time.sleep(1)

    def wait_for_vectors(self) -> None:
        """Those of a large document follow its keywords."""
        while self.api.get("/providers")["embedding_job"]:
            time.sleep(1)

    def all(self, path: str) -> list[Any]:
        page = self.api.get(path)
        return [*page["results"], *(self.all(page["next"]) if page["next"] else ())]

    def search(self, query: str, **options: Any) -> list[str]:
        """The ids of the documents that the passages come from."""
        answer = self.api.post("/knowledge/search", {"query": query, "collections": [self.name], **options})
        return [passage["document"]["id"] for passage in answer["results"]]

    def remove(self) -> None:
        self.api.request("DELETE", f"/collections/{self.name}")
