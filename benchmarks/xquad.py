"""Knowledge search on XQuAD, through the API: `python -m benchmarks.xquad xquad.en.json xquad.vi.json …`.

One collection a language and one document a paragraph, under a title that gives nothing away. A hit is a passage
from the question's own paragraph. Then every second article is deleted, and its questions should find nothing.
The files are translations of each other, so the first one's paragraphs are also asked about in the other languages.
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
    paragraph: int
    article: int


@dataclass(frozen=True)
class Language:
    paragraphs: list[str]
    questions: list[Question]


def read(path: Path) -> Language:
    articles = json.loads(path.read_text(encoding="utf-8"))["data"]
    paragraphs = [(number, each) for number, article in enumerate(articles) for each in article["paragraphs"]]
    questions = [
        Question(asked["question"], place, article)
        for place, (article, paragraph) in enumerate(paragraphs)
        for asked in paragraph["qas"]
    ]
    return Language([paragraph["context"] for _, paragraph in paragraphs], questions)


def measure(shelf: Shelf, paragraphs: list[str], asked: dict[str, list[Question]], every: int) -> None:
    documents = [shelf.add(f"p{place}", text)["id"] for place, text in enumerate(paragraphs)]
    shelf.wait()
    shelf.wait_for_vectors()
    found = {}
    for name, questions in asked.items():
        unfiltered, filtered, seconds = [], [], []
        for question in questions[::every]:
            unfiltered.append(documents[question.paragraph] in shelf.search(question.text, min_relevance=0))
            filtered.append(documents[question.paragraph] in shelf.search(question.text))
            seconds.append(shelf.api.seconds)
        found[name] = (
            f"{len(seconds)} questions, {percentiles(seconds)}; recall@3 {mean(unfiltered):.3f} with no threshold "
            f"and {mean(filtered):.3f} with the default"
        )
    for place in {question.paragraph for questions in asked.values() for question in questions if question.article % 2}:
        shelf.api.request("DELETE", f"/documents/{documents[place]}")
    for name, questions in asked.items():
        silent = [not shelf.search(question.text) for question in questions[::every] if question.article % 2]
        print(f"  {name}: {found[name]}; nothing for {mean(silent):.3f} of {len(silent)} left out", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only every Nth question")
    add_server_arguments(parser)
    arguments = parser.parse_args()
    languages = {path.name: read(path) for path in arguments.files}
    with connected(arguments) as api:
        for place, (name, language) in enumerate(languages.items()):
            print(f"The paragraphs of {name}, asked from")
            asked = {other: each.questions for other, each in languages.items() if other == name or not place}
            shelf = Shelf(api)
            measure(shelf, language.paragraphs, asked, arguments.every)
            shelf.remove()


if __name__ == "__main__":
    main()
