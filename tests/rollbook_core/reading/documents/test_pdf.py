import io

import pytest
from pypdf import PdfWriter
from pypdf.annotations import FreeText
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont

from rollbook_core.base.limits import Limits
from rollbook_core.reading.documents.pdf.quality import better_text
from tests.rollbook_core.reading import files

BODY = "Goods may be sent back within thirty days of the day on which they arrive."


def in_a_row(text):
    return [(character, 60 + 6 * place, 700) for place, character in enumerate(text) if character != " "]


def test_text_carries_its_page_and_the_file_its_title(read):
    found = read("a.pdf", files.pdf("One.", "", "Three.", title="Handbook"))
    assert [(block.text, block.page) for block in found.blocks] == [("One.", 1), ("Three.", 3)]
    assert (found.title, found.warnings) == ("Handbook", [])


def test_a_placeholder_title_is_no_title(read):
    assert read("a.pdf", files.pdf("One.")).title == ""


@pytest.mark.parametrize("style", [{"size": 18}, {"font": "Helvetica-Bold"}])
def test_a_large_or_bold_line_is_the_heading_of_what_follows(read, style):
    def page(canvas):
        files.write(canvas, "Refunds", **style)
        files.write(canvas, BODY, top=740)

    blocks = read("a.pdf", files.pdf(page, BODY)).blocks
    assert [(block.kind, block.locator) for block in blocks] == [("heading", "Refunds")] + 2 * [
        ("paragraph", "Refunds")
    ]


def test_a_line_that_tops_every_page_is_no_heading(read):
    def page(canvas):
        files.write(canvas, "Acme Handbook", size=18)
        files.write(canvas, BODY, top=740)

    assert {block.locator for block in read("a.pdf", files.pdf(page, page, page)).blocks} == {""}


def test_wrapped_lines_are_joined_and_table_lines_are_not(read):
    found = read("a.pdf", files.pdf("Goods may be sent back within\nthirty days.\nBolt 10\nNut 12"))
    assert found.texts == ["Goods may be sent back within thirty days.", "Bolt 10\nNut 12"]


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        ("The warranty is a war-\nranty for consu-\nmers", "The warranty is a warranty for consumers"),
        ("A well-\nknown mid-\n19th century pen", "A well-known mid-19th century pen"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line_goes_only_where_the_document_hyphenates(read, lines, text):
    assert read("a.pdf", files.pdf(lines)).texts == [text]


@pytest.mark.parametrize(
    ("font", "lines"),
    [
        ("STSong-Light", "商品可以在三十天内退\n货，运费由买家承担。"),
        ("HeiseiMin-W3", "商品は三十日以内に返\n品できます。"),
    ],
)
def test_chinese_and_japanese_lines_are_joined_without_a_space(read, font, lines):
    pdfmetrics.registerFont(UnicodeCIDFont(font))
    content = files.pdf(lambda canvas: files.write(canvas, lines, font=font))
    assert read("a.pdf", content).texts == [lines.replace("\n", "")]


@pytest.mark.parametrize("text", ["כל בני האדם נולדו חופשיים", "يولد جميع الناس أحرارا"])
def test_right_to_left_text_drawn_from_the_left_is_in_reading_order(read, text):
    assert read("a.pdf", files.pdf_of_glyphs(in_a_row(text[::-1]))).texts == [text]


def test_vietnamese_vowels_drawn_after_their_line_return_to_their_words(read):
    text = "Tất cả mọi người đều được tự do"
    glyphs = sorted(in_a_row(text), key=lambda glyph: glyph[0] > "đ")
    assert read("a.pdf", files.pdf_of_glyphs(glyphs)).texts == [text]


def test_ligatures_and_radicals_become_the_letters_that_people_type(read):
    assert read("a.pdf", files.pdf_of_glyphs(in_a_row("ﬁne ⼈⺠⻔"))).texts == ["fine 人民门"]


def test_nul_in_a_pdf_is_removed(read):
    assert read("a.pdf", files.pdf_of_glyphs(in_a_row("The price is ten\0"))).texts == ["The price is ten"]


def test_overprinted_text_is_read_once(read):
    def page(canvas):
        for shift in (0, 0.2, 0.4):
            canvas.drawString(60 + shift, 700, "Quarterly report")

    assert read("a.pdf", files.pdf(page)).texts == ["Quarterly report"]


@pytest.mark.parametrize(
    ("first", "second", "better"),
    [
        ("very very good", "very very good", "very very good"),
        ("\u0378ͨ\u038bͪ\u0378\u038d", "青い照明です", "青い照明です"),
        ("/g12/g7/g33/g41/g9", "Hello", "Hello"),
        ("青\nい\n照\n明\nで\nす", "青い照明です", "青い照明です"),
        ("Left column\nRightcolumn", "Right column\nLeft column", "Left column\nRight column"),
        ("W i d e  t y p e", "W i d e t y p e", "Wide type"),
        ("Half", "Half of the page", "Half of the page"),
    ],
)
def test_the_better_of_two_extractions_is_kept(first, second, better):
    assert better_text(first, second).replace("  ", " ") == better


def test_text_without_a_map_to_unicode_is_warned_of_or_refused(read, refusal):
    nonsense = "\ue001\ue002\ue003\ue004"
    assert "page 1 may be garbled" in read("a.pdf", files.pdf_of_glyphs(in_a_row(f"Price list {nonsense}"))).warnings[0]
    assert refusal("a.pdf", files.pdf_of_glyphs(in_a_row(nonsense))).code == "no_text"


def test_form_values_and_text_boxes_are_content_of_their_page(read):
    def form(canvas):
        canvas.acroForm.textfield(name="f1", tooltip="Name", value="Alice")
        canvas.acroForm.textfield(name="PIN", value="1234", fieldFlags="password", y=50)
        canvas.acroForm.checkbox(name="Agreed", checked=True, y=100)
        canvas.acroForm.checkbox(name="Newsletter", checked=False, y=150)
        canvas.acroForm.choice(name="Country", value="vn", options=[("Vietnam", "vn")], y=200)

    writer = PdfWriter(clone_from=io.BytesIO(files.pdf("Cover", form)))
    writer.add_annotation(1, FreeText(text="Paid in full", rect=(50, 500, 200, 550)))
    texts = [block.text for block in read("a.pdf", files.written(writer)).blocks if block.page == 2]
    assert texts == ["Name: Alice", "Agreed: Yes", "Country: Vietnam", "Paid in full"]


def test_scanned_pages_are_named_in_a_warning(read):
    def stamped(canvas):
        files.scan(canvas)
        files.write(canvas, "Scanned by Acme")

    found = read("a.pdf", files.pdf(BODY, files.scan, "", files.scan, files.scan, stamped))
    (warning,) = found.warnings
    assert "pages 2, 4-6." in warning
    assert found.texts[0] == BODY


def test_a_scan_with_a_text_layer_needs_no_warning(read):
    found = read("a.pdf", files.pdf(lambda canvas: (files.scan(canvas), files.write(canvas, BODY))))
    assert (found.texts, found.warnings) == ([BODY], [])


def test_without_ocr_a_scan_is_refused_with_advice(refusal):
    error = refusal("a.pdf", files.pdf(files.scan))
    assert (error.code, "OCR" in error.detail) == ("no_text", True)


@pytest.mark.parametrize("algorithm", ["RC4-128", "AES-256"])
def test_only_a_password_for_opening_stops_a_pdf(read, refusal, algorithm):
    def locked(password):
        writer = PdfWriter(clone_from=io.BytesIO(files.pdf(BODY)))
        writer.encrypt(password, "owner", algorithm=algorithm)
        return files.written(writer)

    assert read("a.pdf", locked("")).texts == [BODY]
    assert refusal("a.pdf", locked("secret")).code == "password_protected"


def test_too_many_pages_are_refused(refusal):
    assert refusal("a.pdf", files.pdf("1", "2", "3"), limits=Limits(upload_pages=2)).code == "too_large"


def test_a_pdf_cut_in_half_is_damaged(refusal):
    content = files.pdf(BODY)
    assert refusal("a.pdf", content[: len(content) // 2]).code == "damaged"
