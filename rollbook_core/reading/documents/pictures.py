"""Pictures of text, such as scans and screenshots. Each frame of a TIFF is a page."""

import math

from PIL import Image, ImageOps

from rollbook_core.reading.documents.base import Block, Report
from rollbook_core.reading.documents.pdf.assembly import page_blocks
from rollbook_core.reading.documents.pdf.ocr import DPI, MOST_PIXELS, Scanner
from rollbook_core.reading.documents.pdf.pages import Page
from rollbook_core.reading.refusals import too_large
from rollbook_core.reading.source import Source


def read(source: Source, report: Report) -> list[Block]:
    scanner, pages = Scanner(source), []
    with opened(source) as file:
        count = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1
        source.check_pages(count)
        for index in range(count):
            pages.append(page := Page(index + 1, fault="scanned"))
            if scanner.is_available():
                report.ocr_progress(page.number, count)
                page.take_scan(scanner.read(frame(file, index)))
            report.progress(page.number / count)
    return page_blocks(pages, source, report)


def opened(source: Source) -> Image.Image:
    try:
        return Image.open(source.path, formats=("PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP"))
    except Image.DecompressionBombError:
        raise too_large("The picture has too many pixels") from None


def frame(file: Image.Image, index: int) -> Image.Image:
    """In grey on white, the right way up, and at a size that suits OCR."""
    file.seek(index)
    across, down = (float(dpi) for dpi in file.info.get("dpi", (0, 0)))
    picture = ImageOps.exif_transpose(file)
    if picture.mode.startswith("I"):
        picture = picture.convert("I").point(lambda shade: shade / 256)
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    # Cameras and screenshots state any resolution. A fax has half as many rows as columns to the inch.
    scale = DPI / across if 150 <= across <= 1200 else 2 if max(picture.size) < 2000 else 1
    stretch = across / down if down > 50 and 1.5 < across / down < 2.5 else 1
    scale = min(scale, math.sqrt(MOST_PIXELS / (picture.width * picture.height * stretch)), 30_000 / max(picture.size))
    size = max(round(picture.width * scale), 1), max(round(picture.height * scale * stretch), 1)
    return picture.convert("L").resize(size, Image.Resampling.LANCZOS)
