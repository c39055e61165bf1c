import io

import docx
import pytest
from PIL import Image, ImageDraw, ImageFilter

from rollbook_core.base.limits import Limits
from rollbook_core.reading.documents.marked_page import marked_page
from rollbook_core.reading.source import Source
from rollbook_ops.embedded.tesseract import find_ocr
from tests.rollbook_core.reading import files

pytestmark = pytest.mark.slow

ENGLISH = "Damaged goods are replaced within 14 days."
VIETNAMESE = "Hàng bị hỏng được đổi mới trong vòng mười ngày."
CHINESE = "损坏的商品可以在十天内更换"


@pytest.fixture(scope="module")
def ocr():
    found = find_ocr()
    assert found.program, found.lacking
    return found


def test_a_mixed_pdf_is_read_page_by_page_in_each_language(read, ocr):
    scans = [files.scan_of(files.printed(text)) for text in (VIETNAMESE, CHINESE, ENGLISH)]
    found = read("a.pdf", files.pdf("Typed.", *scans), ocr=ocr)
    assert [(block.text, block.page, block.ocr) for block in found.blocks] == [
        ("Typed.", 1, False),
        (VIETNAMESE, 2, True),
        (CHINESE, 3, True),
        (ENGLISH, 4, True),
    ]
    assert found.warnings == []


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF"])
def test_a_picture_is_read(read, ocr, format):
    assert read("a", files.encoded(files.printed(ENGLISH), format), ocr=ocr).texts == [ENGLISH]


def test_each_frame_of_a_tiff_is_a_page_however_it_lay_on_the_glass(read, ocr):
    page = files.printed(f"{ENGLISH}\nPlease keep the box and the receipt.\nWe answer every letter in a week.")
    turned = [page.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255) for degrees in (90, 180)]
    tiff = files.encoded(
        page.rotate(3, Image.Resampling.BICUBIC, fillcolor=255), "TIFF", save_all=True, append_images=turned
    )
    assert [block.page for block in read("a", tiff, ocr=ocr).blocks if ENGLISH in block.text] == [1, 2, 3]


@pytest.mark.parametrize("ruled", [False, True])
def test_a_scanned_table_keeps_its_column_names_and_its_lone_figures(read, ocr, ruled):
    table = files.printed("Zone\tStandard\tExpress\nCity\t10\t20\nIsland\t\t9\nCoast\t30\t45")
    for step in range(5 * ruled):
        ImageDraw.Draw(table).line((130, 140 + 80 * step, 1630, 140 + 80 * step), 0, 3)
        ImageDraw.Draw(table).line((130 + 500 * step, 140, 130 + 500 * step, 460), 0, 3)
    found = read("a", files.encoded(table), ocr=ocr)
    assert (found.texts[2], found.warnings) == ("Zone: Island | Express: 9", [])


def test_a_blurred_page_gets_a_warning_and_a_blank_one_is_refused(read, refusal, ocr):
    page = files.printed(f"{ENGLISH}\nPlease keep the box and the receipt.")
    page.paste(page.crop((0, 215, 2000, 300)).filter(ImageFilter.GaussianBlur(5.5)), (0, 215))
    assert "page 1 with low confidence" in read("a", files.encoded(page), ocr=ocr).warnings[0]
    assert "even by OCR" in refusal("a", files.picture(), ocr=ocr).detail


def test_a_scan_pasted_into_word_is_read(read, ocr):
    document = docx.Document()
    document.add_picture(io.BytesIO(files.encoded(files.printed(ENGLISH))))
    assert read("a", files.saved(document), ocr=ocr).texts == [ENGLISH]


@pytest.mark.parametrize("scanned", [False, True])
def test_only_the_passage_is_marked_on_its_page(tmp_path, ocr, scanned):
    text = "\n".join(["Shipping is free on Mondays.", *[""] * 8, ENGLISH])
    (path := tmp_path / "a").write_bytes(files.pdf(files.scan_of(files.printed(text)) if scanned else text))

    def marked_rows(passage):
        picture = Image.open(io.BytesIO(marked_page(Source(path, "a", Limits(), ocr=ocr), 1, passage)))
        red, _, blue = (band.resize((1, picture.height), Image.Resampling.BOX).tobytes() for band in picture.split())
        return [y for y in range(picture.height) if red[y] > blue[y] + 5]

    assert max(marked_rows("Shipping is free on Mondays.")) < min(marked_rows(ENGLISH))
    assert marked_rows("Vouchers expire.") == []
