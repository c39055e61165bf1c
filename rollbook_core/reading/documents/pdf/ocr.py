"""Read a picture of a page with Tesseract, which runs as a child of the parser and so under its caps."""

import io
import os
import re
import subprocess
from array import array
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

import regex
from lxml import etree
from PIL import Image, ImageFilter, ImageOps, ImageStat

from rollbook_core.reading.documents.pdf.geometry import Span
from rollbook_core.reading.documents.pdf.paragraphs import UNSPACED
from rollbook_core.reading.refusals import OcrWanted
from rollbook_core.reading.source import Source

DPI = 300
MOST_PIXELS = 20_000_000
# Tesseract's confidence in a word runs from 0 to 100.
SURE = 80
NOISE = 35

# Each further model costs time, and Vietnamese loses tones beside English. So a page gets those of its language.
_LATIN, _VIETNAMESE, _SIMPLIFIED, _TRADITIONAL = "eng+vie", "vie", "chi_sim", "chi_tra"
_VIETNAMESE_LETTER = regex.compile(r"[ăđơưĂĐƠƯ\u1ea0-\u1ef9]")
_HAN = regex.compile(r"\p{Han}")
_LINES = ("ocr_line", "ocr_header", "ocr_caption", "ocr_textfloat")
_FIND_COLUMNS, _AS_LINES = "3", "6"
# Dark pixels: about one small digit.
_LEAST_INK = 120
_SHORTEST_RULE = 90


@dataclass
class Scan:
    """`spans` are in points, on `picture`, which has been turned upright."""

    picture: Image.Image
    models: str = _LATIN
    spans: list[Span] = field(default_factory=list)
    words: list[tuple[float, float]] = field(default_factory=list)
    """The width of each, and the confidence in it."""

    @property
    def confidence(self) -> float:
        return sum(width * sure for width, sure in self.words) / (sum(width for width, _ in self.words) or 1)

    @property
    def doubtful_share(self) -> float:
        return sum(width for width, sure in self.words if sure < 60) / (sum(width for width, _ in self.words) or 1)

    @property
    def worth(self) -> float:
        return sum(width * (sure - 50) for width, sure in self.words)

    def share_with(self, letter: regex.Pattern[str]) -> float:
        text = "".join(span.text for span in self.spans)
        return len(letter.findall(text)) / (len(text) or 1)


class Scanner:
    """Starts each page with the models that suited the page before."""

    def __init__(self, source: Source) -> None:
        self._ocr, self._models = source.ocr, _LATIN

    def is_available(self) -> bool:
        if self._ocr is None:
            raise OcrWanted
        return bool(self._ocr.program)

    def read(self, picture: Image.Image) -> Scan:
        picture = _straightened(picture.convert("L"))
        darkest, lightest = ImageStat.Stat(picture).extrema[0]
        if lightest - darkest < 30:
            return Scan(picture)
        scan = self._in_its_language(picture)
        if scan.confidence < SURE and (degrees := self._turn(picture)):
            turned = self._in_its_language(_straightened(picture.rotate(-degrees, expand=True)))
            scan = max(scan, turned, key=lambda each: each.worth)
        if scan.confidence < NOISE:
            return Scan(picture)
        self._models = scan.models
        if scan.models in (_SIMPLIFIED, _TRADITIONAL) and scan.share_with(_HAN) < 0.6:
            scan = max(scan, self._recognise(scan.picture, f"{scan.models}+eng"), key=lambda each: each.worth)
        self._read_the_rest(scan)
        usual = median(span.size for span in scan.spans)
        # Sizes are estimates, so only a clearly larger line may pass for a heading.
        for span in scan.spans:
            span.size = round(span.size if span.size > 1.4 * usual else usual, 1)
        return scan

    def _in_its_language(self, picture: Image.Image) -> Scan:
        scan = self._recognise(picture, self._models)
        own = {_VIETNAMESE: _VIETNAMESE_LETTER, _SIMPLIFIED: _HAN, _TRADITIONAL: _HAN}.get(scan.models)
        if own and (scan.share_with(own) < 0.03 or scan.doubtful_share > 0.3):
            scan = max(
                self._recognise(picture, _LATIN),
                scan,
                key=lambda each: each.worth * (1.1 if each.models == _LATIN else 1),
            )
        if scan.models == _LATIN and scan.share_with(_VIETNAMESE_LETTER) > 0.03 and scan.confidence > 60:
            return self._recognise(picture, _VIETNAMESE)
        if scan.models in (_LATIN, _VIETNAMESE) and (scan.doubtful_share > 0.1 or not scan.words):
            chinese = self._recognise(picture, _SIMPLIFIED)
            scan = chinese if chinese.worth > scan.worth and chinese.share_with(_HAN) > 0.03 else scan
        # Either Chinese model takes the other's characters for its own with fair confidence.
        if scan.models in (_SIMPLIFIED, _TRADITIONAL) and scan.confidence < (
            SURE if scan.models == self._models else 88
        ):
            other = self._recognise(picture, _TRADITIONAL if scan.models == _SIMPLIFIED else _SIMPLIFIED)
            scan = max(scan, other, key=lambda each: each.confidence)
        return scan

    def _recognise(self, picture: Image.Image, models: str, layout: str = _FIND_COLUMNS) -> Scan:
        scan = Scan(picture, models)
        page = etree.fromstring(self._run(picture, "-l", models, "--psm", layout, "hocr").stdout)
        for line in page.iter("{*}span"):
            if line.get("class") in _LINES:
                _add_line(scan, line)
        # The search for columns finds nothing on a page of a few words.
        return scan if scan.spans or layout == _AS_LINES else self._recognise(picture, models, _AS_LINES)

    def _read_the_rest(self, scan: Scan) -> None:
        """The search for columns skips a lone figure or a smudged line in silence, so what it left is read apart."""
        paper = int(ImageStat.Stat(scan.picture).median[0])
        rest = scan.picture.copy()
        # Only a rule stays dark when the page is squeezed along it.
        for squeeze in ((_SHORTEST_RULE, 1), (1, _SHORTEST_RULE)):
            rules = scan.picture.reduce(squeeze).point(lambda shade: 255 * (shade < paper / 2))
            rest.paste(paper, mask=rules.filter(ImageFilter.MaxFilter(5)).resize(rest.size, Image.Resampling.NEAREST))
        for span in scan.spans:
            box = span.left - 3, span.top - 0.35 * span.size, span.right + 3, span.bottom + 0.35 * span.size
            left, top, right, bottom = (round(edge * DPI / 72) for edge in box)
            rest.paste(paper, (left, top, right, bottom))
        if sum(rest.histogram()[: int(0.75 * paper)]) < _LEAST_INK:
            return
        more = self._recognise(rest, scan.models, _AS_LINES)
        if more.confidence >= SURE:
            scan.spans += more.spans
        elif sum(width for width, _ in more.words) > 0.15 * sum(width for width, _ in scan.words):
            scan.words += more.words

    def _turn(self, picture: Image.Image) -> int:
        answer = self._run(picture, "--psm", "0", "-c", "min_characters_to_try=10", check=False).stdout
        return int(found[1]) if (found := re.search(rb"Rotate: (\d+)", answer)) else 0

    def _run(self, picture: Image.Image, *options: str, check: bool = True) -> subprocess.CompletedProcess[bytes]:
        assert self._ocr
        picture.save(file := io.BytesIO(), "PPM")
        command = [self._ocr.program, "stdin", "stdout", "--dpi", str(DPI), *options]
        # Its threads cost more than they gain, and a worker has other jobs.
        environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
        answer = subprocess.run(command, input=file.getvalue(), capture_output=True, env=environment)
        if check and answer.returncode:
            if re.search(rb"alloc", answer.stderr):
                raise MemoryError
            raise ChildProcessError(f"Tesseract ended with status {answer.returncode}: {answer.stderr[-300:]!r}")
        return answer


def _add_line(scan: Scan, line: etree._Element) -> None:
    points = 72 / DPI
    _, top, _, bottom = (points * edge for edge in _numbers(line, "bbox"))
    size = max(min(points * sum(_numbers(line, "x_size")), 1.5 * (bottom - top)), 3)
    span = None
    for word in line:
        if not (text := "".join(map(str, word.itertext())).strip()) or not text.strip("|_—"):
            continue
        left, _, right, _ = (points * edge for edge in _numbers(word, "bbox"))
        scan.words.append((max(min(right - left, len(text) * size), 1), sum(_numbers(word, "x_wconf"))))
        if span is None or left - span.right > 1.3 * size:
            scan.spans.append(span := Span(text, left, right, (top + bottom) / 2 + 0.3 * size, size))
        else:
            is_unspaced = UNSPACED.match(span.text[-1]) or UNSPACED.match(text[0])
            span.text += text if is_unspaced else f" {text}"
            span.right = max(span.right, right)


def _numbers(element: etree._Element, name: str) -> list[float]:
    found = re.search(rf"{name} ([-\d. ]+)", element.get("title", ""))
    return [float(number) for number in found[1].split()] if found else []


def _straightened(picture: Image.Image) -> Image.Image:
    """Undo a slight tilt: the rows' shades differ most from each other when the lines are level."""
    small = ImageOps.invert(picture.reduce(max(max(picture.size) // 800, 1)))
    paper = int(ImageStat.Stat(small).median[0])

    def contrast(degrees: float) -> float:
        turned = small.rotate(degrees, fillcolor=paper).convert("F")
        shades = array("f", turned.resize((1, small.height), Image.Resampling.BOX).tobytes())
        return sum((upper - lower) ** 2 for upper, lower in pairwise(shades))

    rough = max((step / 2 for step in range(-12, 13)), key=contrast)
    tilt = max((rough + step / 10 for step in range(-3, 4)), key=contrast)
    if abs(tilt) < 0.25 or contrast(tilt) < 1.2 * contrast(0):
        return picture
    return picture.rotate(tilt, Image.Resampling.BICUBIC, fillcolor=255 - paper)
