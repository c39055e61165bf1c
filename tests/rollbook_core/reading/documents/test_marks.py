"""Text that is not plain, in every format that can hold it. A run is its text, or (text, how it is set)."""

import io

import docx
import openpyxl
import pptx
import pytest
import xlwt
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from pypdf import PdfWriter
from pypdf.annotations import Highlight
from pypdf.generic import ArrayObject, FloatObject, NameObject

from tests.rollbook_core.reading import files

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
M = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'


def word(runs):
    document = docx.Document()
    paragraph = document.add_paragraph()
    for text, how in runs:
        font = paragraph.add_run(text).font
        font.strike = how == "struck"
        if how in ("up", "down"):
            setattr(font, "superscript" if how == "up" else "subscript", True)
        font.name = "Symbol" if how == "symbol" else None
    return files.saved(document)


def slide(runs):
    deck = pptx.Presentation()
    paragraph = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0]
    for text, how in runs:
        run = paragraph.add_run()
        run.text, run.font.name = text, "Symbol" if how == "symbol" else None
        looks = {"struck": {"strike": "sngStrike"}, "up": {"baseline": "30000"}, "down": {"baseline": "-25000"}}
        run.font._element.attrib.update(looks.get(how, {}))
    return files.saved(deck)


def xlsx(runs):
    looks = {"struck": {"strike": True}, "up": {"vertAlign": "superscript"}, "down": {"vertAlign": "subscript"}}
    looks["symbol"] = {"rFont": "Symbol"}
    book = openpyxl.Workbook()
    book.active["A1"] = CellRichText([TextBlock(InlineFont(**looks.get(how, {})), text) for text, how in runs])
    return files.saved(book)


def xls(runs):
    looks = {"struck": "struck_out on", "up": "escapement superscript", "down": "escapement subscript"}
    looks["symbol"] = "name Symbol"
    book = xlwt.Workbook()
    book.add_sheet("A").write_rich_text(0, 0, [(text, xlwt.easyfont(looks.get(how, ""))) for text, how in runs])
    return files.saved(book)


def tagged(runs, **tags):
    return "".join(tags.get(how, "%s") % text for text, how in runs)


def html(runs):
    tags = {"struck": "<s>%s</s>", "up": "<sup>%s</sup>", "down": "<sub>%s</sub>"}
    return f"<p>{tagged(runs, symbol='<font face=Symbol>%s</font>', **tags)}</p>"


def styled_html(runs):
    css = ".struck{text-decoration:line-through}.x,span.up{vertical-align:super}.down{vertical-align: sub}"
    spans = "".join(f'<span class="{how}">{text}</span>' for text, how in runs)
    return f"<html><style>{css}.symbol{{font-family:'Symbol'}}</style><p>{spans}</p>"


def mail(runs):
    return f"MIME-Version: 1.0\nContent-Type: text/html\n\n{html(runs)}"


def rtf(runs):
    body = tagged(runs, struck=r"{\strike %s}", up=r"{\super %s}", down=r"{\sub %s}", symbol=r"{\f1 %s}")
    return r"{\rtf1{\fonttbl{\f0 Arial;}{\f1\fcharset2 Symbol;}}%s\par}" % body  # noqa: UP031


def odt(runs):
    looks = {"struck": 'text-line-through-style="solid"', "up": 'text-position="super 58%"'}
    looks |= {"down": 'text-position="-33% 58%"', "symbol": 'font-name="Symbol"'}
    styles = "".join(f'<style name="{name}"><text-properties {look}/></style>' for name, look in looks.items())
    spans = "".join(f'<span style-name="{how}">{text}</span>' for text, how in runs)
    return files.opendocument("text", f"<p>{spans}</p>", styles)


def pdf(runs):
    def page(canvas):
        x = 60
        for text, how in runs:
            font, size = "Symbol" if how == "symbol" else "Helvetica", 8 if how in ("up", "down") else 12
            text = "µ" if how == "symbol" else text
            canvas.setFont(font, size)
            canvas.drawString(x, 700 + {"up": 4, "down": -2.5}.get(how, 0), text)
            x += (width := canvas.stringWidth(text, font, size))
            if how == "struck":
                canvas.line(x - width, 703.5, x, 703.5)

    return files.pdf(page)


def markdown(runs):
    runs = [("μ", "") if how == "symbol" else (text, how) for text, how in runs]
    return "# T\n" + tagged(runs, struck="~~%s~~", up="<sup>%s</sup>", down="<sub>%s</sub>")


@pytest.mark.parametrize("build", [word, slide, xlsx, xls, html, styled_html, mail, rtf, odt, pdf, markdown])
@pytest.mark.parametrize(
    ("before", "run", "after", "shown"),
    [
        ("Ships in ", ("14", "struck"), "7 days.", "Ships in 7 days."),
        ("About 10", ("9", "up"), " cells.", "About 10^9 cells."),
        ("Under 10", ("-3", "up"), " grams.", "Under 10^-3 grams."),
        ("It costs $80", ("2", "up"), " a year.", "It costs $80[2] a year."),
        ("On the 21", ("st", "up"), " day.", "On the 21st day."),
        ("Pure H", ("2", "down"), "O only.", "Pure H₂O only."),
        ("Binary 101", ("2", "down"), " is five.", "Binary 101_2 is five."),
        ("Take 5 ", ("m", "symbol"), "g daily.", "Take 5 μg daily."),
    ],
)
def test_a_run_reads_as_it_is_shown(read, build, before, run, after, shown):
    assert read("a", build([(before, ""), run, (after, "")])).texts[-1].replace("µ", "μ") == shown


def in_word(xml, **parts):
    document = docx.Document()
    for element in parse_xml(f"<w:body {W} {M}>{xml}</w:body>"):
        document.element.body.sectPr.addprevious(element)
    members = files.unzipped(files.saved(document))
    for name, content in parts.items():
        link = f'<Relationship Id="x{name}" Type="http://x/{name}" Target="{name}.xml"/></Relationships>'.encode()
        members["word/_rels/document.xml.rels"] = members["word/_rels/document.xml.rels"].replace(
            b"</Relationships>", link
        )
        members[f"word/{name}.xml"] = f"<w:{name} {W}>{content}</w:{name}>"
    return files.zipped(members)


def test_a_style_strikes_text_too(read):
    document = docx.Document()
    document.styles.add_style("Old", WD_STYLE_TYPE.CHARACTER).font.strike = True
    document.styles.add_style("Older", WD_STYLE_TYPE.CHARACTER).base_style = document.styles["Old"]
    paragraph = document.add_paragraph("Pay ")
    paragraph.add_run("9", "Older")
    paragraph.add_run("8", "Old").font.strike = False
    assert read("a", files.saved(document)).texts == ["Pay 8"]


def test_equations_keep_their_structure(read):
    def term(name, text):
        return f"<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>"

    half = f"<m:oMath><m:f>{term('num', 3)}{term('den', 4)}</m:f></m:oMath>"
    mean = f"<m:f>{term('num', 'a+b')}<m:den><m:sSup>{term('e', 'c')}{term('sup', 2)}</m:sSup></m:den></m:f>"
    root = f"<m:rad><m:deg/>{term('e', 'x')}</m:rad>"
    body = f"<w:p><w:r><w:t>2</w:t></w:r>{half}</w:p>"
    body += "".join(f"<w:p><m:oMath>{each}</m:oMath></w:p>" for each in (mean, root))
    assert read("a", in_word(body)).texts == ["2 3/4", "(a+b)/(c^2)", "√(x)"]
    mathml = "<math><mfrac><mn>3</mn><mn>4</mn></mfrac></math>"
    assert read("a.html", f"<p>2{mathml} or 2<sup>3</sup>/<sub>4</sub>").texts == ["2 3/4 or 2 3/4"]
    assert read("a", files.opendocument("text", f"<p>2<frame><object>{mathml}</object></frame></p>")).texts == ["2 3/4"]
    assert read("a", r"{\rtf1 2{\mmath{\*\moMath{\mf{\mfPr x}{\mnum 3}{\mden 4}}}}}").texts == ["2 3/4"]


def test_words_lists_have_their_numbers_and_its_notes_their_marks(read):
    def level(depth, style, text):
        look = f'<w:start w:val="1"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{text}"/>'
        return f'<w:lvl w:ilvl="{depth}">{look}</w:lvl>'

    def item(depth, text, list_id=1):
        place = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/></w:numPr>'
        return f"<w:p><w:pPr>{place}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>"

    levels = level(0, "decimal", "%1.") + level(1, "decimal", "%1.%2") + level(2, "lowerLetter", "(%3)")
    scheme, restart = (
        '<w:abstractNumId w:val="0"/>',
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>',
    )
    numbering = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum><w:num w:numId="1">{scheme}</w:num>'
    numbering += f'<w:num w:numId="2">{scheme}{restart}</w:num>'
    body = "".join(item(depth, "x") for depth in (0, 1, 0, 1, 1, 2)) + item(0, "y", 2)
    body += '<w:p><w:r><w:t>$9</w:t></w:r><w:r><w:footnoteReference w:id="5"/></w:r></w:p>'
    note = '<w:footnote w:id="5"><w:p><w:r><w:footnoteRef/></w:r><w:r><w:t> Net.</w:t></w:r></w:p></w:footnote>'
    texts = read("a", in_word(body, numbering=numbering, footnotes=note)).texts
    assert texts == ["1. x", "1.1 x", "2. x", "2.1 x", "2.2 x", "(a) x", "7. y", "$9[1]", "[1] Net."]


def test_a_pages_lists_have_their_numbers(read):
    assert read("a.html", "<ol start=4><li><p>x<li>y<ol type=a><li>z").texts == ["4. x", "5. y", "a. z"]


def test_code_in_markdown_stays_as_written(read):
    assert read("a.md", "Type `~~a~~`.\n\n```\n<s>b</s>\n```").texts == ["Type `~~a~~`.", "```\n<s>b</s>\n```"]


def test_in_a_pdf_a_reviewers_strike_counts_and_an_underline_does_not(read):
    def page(canvas):
        files.write(canvas, "Pay 25 10", top=700, font="Courier", size=10)
        canvas.line(60, 698.5, 114, 698.5)

    writer = PdfWriter(clone_from=io.BytesIO(files.pdf(page)))
    strike = Highlight(
        rect=(84, 697, 96, 709), quad_points=ArrayObject(map(FloatObject, (84, 709, 96, 709, 84, 697, 96, 697)))
    )
    strike[NameObject("/Subtype")] = NameObject("/StrikeOut")
    writer.add_annotation(0, strike)
    assert read("a.pdf", files.written(writer)).texts == ["Pay 10"]
