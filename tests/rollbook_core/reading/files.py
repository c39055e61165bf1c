"""Builders of small files in each format that Rollbook reads. Each returns the file's bytes."""

import io
import struct
import zipfile

import docx
import openpyxl
import pptx
from PIL import Image, ImageDraw, ImageFont
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def picture(format="PNG"):
    buffer = io.BytesIO()
    Image.new("RGB", (40, 40), "grey").save(buffer, format)
    return buffer.getvalue()


def scan(canvas):
    """A page for `pdf` that is one picture."""
    canvas.drawImage(ImageReader(io.BytesIO(picture())), 0, 0, 595, 842)


def printed(text):
    """A picture of these lines at 300 dpi. Tabs part columns."""
    is_chinese = max(text) >= "\u4e00"
    name = "opentype/noto/NotoSansCJK-Regular.ttc" if is_chinese else "truetype/dejavu/DejaVuSans.ttf"
    font = ImageFont.truetype(f"/usr/share/fonts/{name}", 48, index=2 * is_chinese)
    lines = text.split("\n")
    page = Image.new("L", (2_000, 300 + 80 * len(lines)), 255)
    for row, line in enumerate(lines):
        for column, cell in enumerate(line.split("\t")):
            ImageDraw.Draw(page).text((150 + 500 * column, 150 + 80 * row), cell, 0, font)
    return page


def encoded(page, format="PNG", **options):
    buffer = io.BytesIO()
    page.save(buffer, format, dpi=(300, 300), **options)
    return buffer.getvalue()


def scan_of(page):
    """A page for `pdf` that is this picture."""
    size = [side * 72 / 300 for side in page.size]
    return lambda canvas: (canvas.setPageSize(size), canvas.drawImage(ImageReader(page), 0, 0, *size))


def opendocument(kind, body, styles=""):
    """The reader goes by local names, so the markup needs no namespaces."""
    content = f"<content><automatic-styles>{styles}</automatic-styles><body><{kind}>{body}</{kind}></body></content>"
    return zipped({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content})


def pdf(*pages, title="untitled", **options):
    """A page is its text, or a function that draws on a reportlab canvas. `encrypt="secret"` sets a password."""
    buffer = io.BytesIO()
    canvas = Canvas(buffer, **options)
    canvas.setTitle(title)
    for page in pages:
        if callable(page):
            page(canvas)
        else:
            write(canvas, page)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def write(canvas, text, *, top=780, font="Helvetica", size=11):
    canvas.setFont(font, size)
    for index, line in enumerate(text.split("\n")):
        canvas.drawString(60, top - 1.3 * size * index, line)


def pdf_of_glyphs(glyphs):
    """One page of (character, x, y), drawn in that order, 6 points wide. No font file is needed, for any script."""
    codes = {character: 65 + index for index, character in enumerate(dict.fromkeys(glyph[0] for glyph in glyphs))}
    pairs = " ".join(f"<{code:02x}> <{character.encode('utf-16-be').hex()}>" for character, code in codes.items())
    to_unicode, content = DecodedStreamObject(), DecodedStreamObject()
    to_unicode.set_data(
        f"begincmap\n1 begincodespacerange\n<00> <ff>\nendcodespacerange\n"
        f"{len(codes)} beginbfchar\n{pairs}\nendbfchar\nendcmap".encode()
    )
    content.set_data("".join(f"BT /F 10 Tf {x} {y} Td <{codes[sign]:02x}> Tj ET\n" for sign, x, y in glyphs).encode())
    writer = PdfWriter()
    page = writer.add_blank_page(595, 842)
    names = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Courier"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in names.items()})
    font[NameObject("/ToUnicode")] = writer._add_object(to_unicode)
    page["/Resources"][NameObject("/Font")] = DictionaryObject({NameObject("/F"): font})
    page.replace_contents(content)
    return written(writer)


def written(writer):
    buffer = io.BytesIO()
    writer.write(buffer)
    return buffer.getvalue()


def word(*parts):
    """A part is a paragraph, a heading if it starts with "# ", or a table as a list of rows."""
    document = docx.Document()
    for part in parts:
        if isinstance(part, list):
            fill(document.add_table(len(part), len(part[0])), part)
        elif part.startswith("# "):
            document.add_heading(part[2:])
        else:
            document.add_paragraph(part)
    return saved(document)


def fill(table, rows):
    for row, values in enumerate(rows):
        for column, value in enumerate(values):
            table.cell(row, column).text = value


def slides(*contents):
    """A slide is (title, body, speaker notes)."""
    deck = pptx.Presentation()
    for title, body, notes in contents:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = title
        slide.placeholders[1].text = body
        slide.notes_slide.notes_text_frame.text = notes
    return saved(deck)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def strict(data):
    """The same Office file in Strict Open XML."""
    usual, purl = b"http://schemas.openxmlformats.org/", b"http://purl.oclc.org/ooxml/"
    members = unzipped(data)
    for family in (b"wordprocessingml", b"presentationml", b"drawingml", b"officeDocument"):
        members = {name: xml.replace(usual + family + b"/2006", purl + family) for name, xml in members.items()}
    return zipped(members)


def compound_file(stream):
    """The container of old and of encrypted Office files, with one empty stream of this name."""
    free, end = 0xFFFFFFFF, 0xFFFFFFFE

    def entry(name, kind, child):
        label = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBB3I36xIQ", label, len(label), kind, 1, free, free, child, end, 0)

    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x10I", 0x3E, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0
    )
    sectors = struct.pack("<2I", 0xFFFFFFFD, end)
    directory = entry("Root Entry", 5, 1) + entry(stream, 2, free)
    return header.ljust(512, b"\xff") + sectors.ljust(512, b"\xff") + directory.ljust(512, b"\0")
