"""Collections of documents. Only admins change them."""

from collections.abc import Sequence
from pathlib import Path

from rollbook_client._requests import Plan, given, segment, wait_for
from rollbook_client._running import Listing, Resource, Runner, operation, paged
from rollbook_client.types import Collection, Document, Passage, Results


def _documents(collection: str) -> str:
    return f"collections/{segment(collection)}/documents"


class Knowledge(Resource[Runner]):
    @operation
    def search(
        self,
        query: str,
        *,
        collections: Sequence[str] | None = None,
        limit: int | None = None,
        min_relevance: float | None = None,
    ) -> Plan[Results[Passage]]:
        """Find the passages that answer a question, with their citations."""
        body = {"query": query, "collections": collections, "limit": limit, "min_relevance": min_relevance}
        return Results(Passage, (yield from self._call("POST", "knowledge/search", given(body))))

    @paged
    def collections(self) -> Listing[Collection]:
        """The collections that you may read."""
        return Listing(Collection, "collections", {})

    @paged
    def documents(self, collection: str) -> Listing[Document]:
        """A collection's documents, by title."""
        return Listing(Document, _documents(collection), {})

    @operation
    def create_collection(self, name: str, *, shared: bool = True) -> Plan[Collection]:
        """Create a collection. A taken name raises `Conflict`."""
        answer = yield from self._call("POST", "collections", {"name": name, "shared": shared})
        return Collection.model_validate(answer)

    @operation
    def add_file(
        self, collection: str, path: str | Path, *, title: str | None = None, encoding: str | None = None
    ) -> Plan[Document]:
        """Upload a file. The same title again makes a new version. `encoding` is that of a text file."""
        fields = given({"title": title, "encoding": encoding})
        file = Path(path).name, Path(path).read_bytes()
        answer = yield from self._call("POST", _documents(collection), fields, file=file, slow=True)
        return Document.model_validate(answer)

    @operation
    def add_text(self, collection: str, text: str, *, title: str) -> Plan[Document]:
        """Add plain text or Markdown."""
        answer = yield from self._call("POST", _documents(collection), {"title": title, "text": text})
        return Document.model_validate(answer)

    @operation
    def add_url(
        self, collection: str, url: str, *, title: str | None = None, encoding: str | None = None
    ) -> Plan[Document]:
        """Have the server fetch a page or a file."""
        body = given({"url": url, "title": title, "encoding": encoding})
        answer = yield from self._call("POST", _documents(collection), body)
        return Document.model_validate(answer)

    @operation
    def wait(self, document: Document, *, timeout: float = 900) -> Plan[Document]:
        """Wait until a document is searchable. One that cannot be read raises `JobFailed`."""

        def read() -> Plan[Document]:
            return Document.model_validate((yield from self._call("GET", f"documents/{segment(document.id)}")))

        return (yield from wait_for(document, read, timeout))

    @operation
    def rename_document(self, id: str, title: str) -> Plan[Document]:
        """Give a document another title. A taken one raises `Conflict`."""
        return Document.model_validate((yield from self._call("PATCH", f"documents/{segment(id)}", {"title": title})))

    @operation
    def reread_document(self, id: str) -> Plan[Document]:
        """Read a document's stored original again, as a new version."""
        return Document.model_validate((yield from self._call("POST", f"documents/{segment(id)}/reread")))

    @operation
    def delete_document(self, id: str) -> Plan[None]:
        """Delete a document for good, with all its versions."""
        yield from self._call("DELETE", f"documents/{segment(id)}", slow=True)
