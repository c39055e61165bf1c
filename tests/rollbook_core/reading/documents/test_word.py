import io

import docx
import pytest

from tests.rollbook_core.reading import files

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def with_body(xml):
    members = files.unzipped(files.word())
    return files.zipped(
        members | {"word/document.xml": f"<w:document {NAMESPACES}><w:body>{xml}</w:body></w:document>"}
    )


@pytest.mark.parametrize("save", [bytes, files.strict])
def test_paragraphs_and_rows_stand_under_their_heading(read, save):
    content = files.word("Intro", "# Prices", "In euros.", [["Item", "Price"], ["Bolt", "10"]])
    assert [(block.text, block.locator) for block in read("a.docx", save(content)).blocks] == [
        ("Intro", ""),
        ("Prices", "Prices"),
        ("In euros.", "Prices"),
        ("Item | Price", "Prices"),
        ("Item: Bolt | Price: 10", "Prices"),
    ]


def test_a_table_of_labels_and_values_gets_no_column_names(read):
    assert read("a.docx", files.word([["Name", "Alice"], ["City", "Hanoi"]])).texts == ["Name | Alice", "City | Hanoi"]


def test_merged_cells_and_nested_tables_keep_their_columns(read):
    document = docx.Document()
    table = document.add_table(3, 3)
    files.fill(table, [["Region", "City", "Stock"], ["North", "Hanoi", "5"], ["", "Haiphong", ""]])
    table.cell(1, 0).merge(table.cell(2, 0))
    files.fill(table.cell(2, 2).add_table(1, 2), [["bolts", "7"]])
    assert read("a.docx", files.saved(document)).texts[2] == "Region: North | City: Haiphong | Stock: bolts | 7"


def test_headers_footers_comments_and_the_title_are_read(read):
    document = docx.Document()
    document.core_properties.title = "Handbook"
    document.add_comment(document.add_paragraph("Body").runs, "Check this")
    section = document.sections[0]
    section.header.paragraphs[0].text = section.first_page_header.paragraphs[0].text = "Acme"
    section.footer.paragraphs[0].text = "Confidential"
    found = read("a.docx", files.saved(document))
    assert found.title == "Handbook"
    assert [(block.text, block.locator) for block in found.blocks[1:]] == [
        ("Check this", "Comments"),
        ("Acme", "Header"),
        ("Confidential", "Footer"),
    ]


def test_footnotes_are_read(read):
    members = files.unzipped(files.word("Body"))
    members["word/notes.xml"] = (
        f"<w:footnotes {NAMESPACES}><w:footnote><w:p>{run('Net')}</w:p></w:footnote></w:footnotes>"
    )
    link = b'<Relationship Id="n" Type="relationships/footnotes" Target="/word/notes.xml"/></Relationships>'
    links = "word/_rels/document.xml.rels"
    members[links] = members[links].replace(b"</Relationships>", link)
    note = read("a.docx", files.zipped(members)).blocks[-1]
    assert (note.text, note.locator) == ("Net", "Footnotes")


def test_a_text_box_is_read_once_and_splits_no_sentence(read):
    box = f"<w:txbxContent><w:p>{run('In the box')}</w:p></w:txbxContent>"
    both = f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
    content = with_body(f"<w:p>{run('One sen')}<w:r>{both}</w:r>{run('tence')}</w:p>")
    assert read("a.docx", content).texts == ["One sentence", "In the box"]


def test_tracked_changes_are_read_as_accepted(read):
    changes = f"<w:del><w:r><w:delText>10</w:delText></w:r></w:del><w:moveFrom>{run('11')}</w:moveFrom>"
    assert read("a.docx", with_body(f"<w:p>{run('€')}{changes}<w:ins>{run('12')}</w:ins></w:p>")).texts == ["€12"]


def test_form_values_are_read(read):
    control = f"<w:sdt><w:sdtContent><w:p>{run('Alice')}</w:p></w:sdtContent></w:sdt>"
    fields = (
        "<w:checkBox><w:checked/></w:checkBox>",
        '<w:ddList><w:result w:val="1"/><w:listEntry w:val="Red"/><w:listEntry w:val="Blue"/></w:ddList>',
    )
    body = "".join(f"<w:p><w:r><w:fldChar><w:ffData>{field}</w:ffData></w:fldChar></w:r></w:p>" for field in fields)
    assert read("a.docx", with_body(control + body)).texts == ["Alice", "☒", "Blue"]


def test_an_entity_cannot_pull_in_a_file(read, tmp_path):
    (tmp_path / "secret").write_text("marker")
    members = files.unzipped(with_body(f"<w:p>{run('Body&x;')}</w:p>"))
    doctype = f'<!DOCTYPE d [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}">]>'.encode()
    members["word/document.xml"] = doctype + members["word/document.xml"]
    assert read("a.docx", files.zipped(members)).texts == ["Body"]


def test_a_document_of_pictures_has_no_text_and_a_blank_one_is_empty(refusal):
    document = docx.Document()
    document.add_picture(io.BytesIO(files.picture()))
    assert refusal("a.docx", files.saved(document)).code == "no_text"
    assert refusal("a.docx", files.word(" ")).code == "empty"
