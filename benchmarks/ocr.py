"""OCR's speed and character error rate: `python -m benchmarks.ocr FONT XQUAD.json...`.

Each file's paragraphs are set in FONT on A4 pages, which are then tilted, blurred, speckled and saved as JPEG at
200 dpi, as an office scanner would. White space is not counted.
"""

import argparse
import json
import random
import resource
import tempfile
import unicodedata
from pathlib import Path

import numpy as np
import regex
from django.conf import settings
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from rollbook_core.base.limits import MB, Limits
from rollbook_core.reading.parsing import Caps, parse_document
from rollbook_core.reading.source import Source
from rollbook_ops.embedded.tesseract import find_ocr

DPI, LINES, WIDTH = 200, 40, 1_300


def wrapped(text: str, font: ImageFont.FreeTypeFont) -> list[str]:
    lines = [""]
    for word in regex.findall(r"\p{Han}|[^\s\p{Han}]+\s*", text):
        if font.getlength(lines[-1] + word) > WIDTH:
            lines.append("")
        lines[-1] += word
    return lines


def scanned(lines: list[str], font: ImageFont.FreeTypeFont, draw: random.Random) -> Image.Image:
    page = Image.new("L", (1_654, 2_339), 245)
    for at, line in enumerate(lines):
        ImageDraw.Draw(page).text((170, 330 + 44 * at), line, 20, font)
    page = page.rotate(draw.uniform(-1.5, 1.5), Image.Resampling.BICUBIC, fillcolor=245)
    noise = np.random.default_rng(draw.randrange(99)).normal(0, 6, (page.height, page.width))
    return Image.fromarray(
        (np.asarray(page.filter(ImageFilter.GaussianBlur(0.6))) + noise).clip(0, 255).astype("uint8")
    )


def edits(truth: str, found: str) -> int:
    """Levenshtein's distance, a row at a time."""
    letters, steps = np.array([ord(letter) for letter in found]), np.arange(len(found) + 1)
    row = steps
    for letter in truth:
        row = np.concatenate([[row[0] + 1], np.minimum(row[1:] + 1, row[:-1] + (letters != ord(letter)))])
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])


def squeezed(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("font", type=Path)
    options.add_argument("files", type=Path, nargs="+")
    options.add_argument("--pages", type=int, default=5)
    options.add_argument("--face", type=int, default=0, help="in a collection of fonts")
    options.add_argument("--skip", type=int, default=24, help="articles; the first half is for trying changes on")
    given = options.parse_args()
    settings.configure(OCR=True)
    font, ocr = ImageFont.truetype(given.font, round(11 * DPI / 72), given.face), find_ocr()
    for file in given.files:
        articles = json.loads(file.read_text(encoding="utf-8"))["data"][given.skip :]
        lines = [line for article in articles for line in wrapped(article["paragraphs"][0]["context"], font)]
        lines, draw = lines[: given.pages * LINES], random.Random(0)
        first, *rest = (scanned(lines[at : at + LINES], font, draw) for at in range(0, len(lines), LINES))
        with tempfile.NamedTemporaryFile() as pdf:
            first.save(pdf.name, "PDF", save_all=True, append_images=rest, resolution=DPI)
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            parsed = parse_document(Source(Path(pdf.name), "scan.pdf", Limits(), ocr=ocr), Caps(3_600, 1_000 * MB))
            seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        truth, found = squeezed("".join(lines)), squeezed("".join(block.text for block in parsed.blocks))
        print(
            f"{file.name}: {1 + len(rest)} pages, {len(truth):,} characters, "
            f"{edits(truth, found) / len(truth):.2%} wrong, "
            f"{60 * (1 + len(rest)) / seconds:.0f} pages a minute of CPU, {len(parsed.warnings)} warnings"
        )


if __name__ == "__main__":
    main()
