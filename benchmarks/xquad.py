"""Knowledge search on XQuAD, through the API: `python -m benchmarks.xquad xquad.en.json xquad.vi.json …`.

One collection a language and one document a paragraph, under a title that gives nothing away. A hit is a passage
from the question's own paragraph. Then every second article is deleted, and its questions should find nothing.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from benchmarks.documents import Shelf
from benchmarks.harness import add_server_arguments, connected, percentiles


@dataclass(frozen=True)
class Question:
    text: str
    document: str
    article: int


def load(shelf: Shelf, path: Path) -> list[Question]:
    articles = json.loads(path.read_text(encoding="utf-8"))["data"]
    paragraphs = [(number, each) for number, article in enumerate(articles) for each in article["paragraphs"]]
    questions = []
    for place, (article, paragraph) in enumerate(paragraphs):
        document = shelf.add(f"p{place}", paragraph["context"])["id"]
        questions += [Question(asked["question"], document, article) for asked in paragraph["qas"]]
    shelf.wait()
    return questions


def measure(shelf: Shelf, questions: list[Question], every: int) -> str:
    asked = questions[::every]
    unfiltered, filtered, seconds = [], [], []
    for question in asked:
        unfiltered.append(question.document in shelf.search(question.text, min_relevance=0))
        filtered.append(question.document in shelf.search(question.text))
        seconds.append(shelf.api.seconds)
    for document in {question.document for question in questions if question.article % 2}:
        shelf.api.request("DELETE", f"/documents/{document}")
    silent = [not shelf.search(question.text) for question in asked if question.article % 2]
    return (
        f"{len(asked)} questions, recall@3 {mean(unfiltered):.3f} with no threshold and {mean(filtered):.3f} with the "
        f"default; nothing for {mean(silent):.3f} of {len(silent)} whose article is left out; {percentiles(seconds)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only every Nth question")
    add_server_arguments(parser)
    arguments = parser.parse_args()
    with connected(arguments) as api:
        for path in arguments.files:
            shelf = Shelf(api)
            print(f"{path.name}: {measure(shelf, load(shelf, path), arguments.every)}", flush=True)
            shelf.remove()


if __name__ == "__main__":
    main()
