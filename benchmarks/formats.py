"""Upload real files and check what comes out: `python -m benchmarks.formats FOLDER/manifest.json`.

The manifest lists `{file, contains?, lacks?, together?, page?, refused?}`: phrases that the text must hold and must
not, groups that share a chunk, the page of the first phrase, or the code that the file must fail with. A scan may be
read instead of refused. Letter case, white space and Unicode forms are ignored.
"""

import argparse
import json
import sys
import unicodedata
from itertools import groupby
from pathlib import Path
from typing import Any

from benchmarks.documents import Shelf
from benchmarks.harness import add_server_arguments, connected


def squeezed(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def fault(entry: dict[str, Any], document: dict[str, Any], chunks: list[dict[str, Any]]) -> str:
    """What is wrong, or nothing."""
    code = document["error"] and document["error"]["code"]
    read_by_ocr = entry.get("refused") == "no_text" and any(chunk["ocr"] for chunk in chunks)
    if code != entry.get("refused") and not read_by_ocr:
        return f"ended as {code or 'ready'}, not as {entry.get('refused', 'ready')}"
    pages = {
        page: squeezed("".join(chunk["content"] for chunk in on_page))
        for page, on_page in groupby(chunks, lambda chunk: chunk["page"])
    }
    phrases, text = entry.get("contains", []), squeezed("".join(chunk["content"] for chunk in chunks))
    if missing := [phrase for phrase in phrases if squeezed(phrase) not in text]:
        return f"lacks {missing}"
    if misread := [phrase for phrase in entry.get("lacks", []) if squeezed(phrase) in text]:
        return f"holds {misread}"
    for group in entry.get("together", []):
        if not any(all(squeezed(phrase) in squeezed(chunk["content"]) for phrase in group) for chunk in chunks):
            return f"has no chunk with all of {group}"
    if "page" in entry and squeezed(phrases[0]) not in pages.get(entry["page"], ""):
        return f"does not have its first phrase on page {entry['page']}"
    return ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    add_server_arguments(parser)
    arguments = parser.parse_args()
    entries = json.loads(arguments.manifest.read_text(encoding="utf-8"))
    wrong = 0
    with connected(arguments) as api:
        shelf = Shelf(api)
        ids = [shelf.upload(arguments.manifest.parent / entry["file"])["id"] for entry in entries]
        shelf.wait()
        for entry, id in zip(entries, ids, strict=True):
            document = api.get(f"/documents/{id}")
            if found := fault(entry, document, shelf.all(f"/documents/{id}/chunks?limit=500")):
                wrong += 1
                print(f"{entry['file']} {found}. Warnings: {document['warnings']}")
        shelf.remove()
    print(f"{len(entries) - wrong} of {len(entries)} files give the expected text or refusal.")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
