import gzip

import pytest

from rollbook_core.base.limits import MB, Limits
from tests.rollbook_core.reading import files

NOISE = bytes(range(256)) * 4
BUILDERS = {
    "pdf": lambda: files.pdf("Hello"),
    "pdf after headers": lambda: b"Content-Type: application/pdf\r\n\r\n" + files.pdf("Hello"),
    "word": lambda: files.word("Hello"),
    "powerpoint": lambda: files.slides(("Hello", "", "")),
    "excel": lambda: files.workbook(Sheet=[["Hello"]]),
    "rtf": lambda: rb"{\rtf1 Hello}",
    "opendocument": lambda: files.opendocument("text", "<p>Hello</p>"),
    "html": lambda: "<!DOCTYPE html><p>Hello".encode("utf-16"),
}


@pytest.mark.parametrize("name", ["upload", "a.csv", "a.PDF"])
@pytest.mark.parametrize("kind", BUILDERS)
def test_content_decides_the_format_whatever_the_name(read, kind, name):
    assert read(name, BUILDERS[kind]()).texts == ["Hello"]


@pytest.mark.parametrize(
    "text",
    [
        "Dear An, hello\nWell, yes\nBye, Binh",
        "Every PDF starts with %PDF-1.7.",
        '{"a"} is no JSON',
        "BMW sells cars",
        "a <b",
    ],
)
def test_prose_that_resembles_another_format_stays_prose(read, text):
    assert read("a.txt", text).texts == [text]


def test_pasted_markdown_is_recognised_but_comments_in_code_are_not(read):
    assert read("", "# Hours\nNine").blocks[-1].locator == "Hours"
    assert read("a.py", "# Hours\nnine = 9").blocks[-1].locator == ""


def test_text_under_the_name_of_a_pdf_is_read_with_a_warning(read):
    assert "named .pdf but holds a web page" in read("a.pdf", "<html>Please sign in").warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "code", "advice"),
    [
        ("a.txt", b"", "empty", "right file"),
        ("a.pdf", b"", "empty", "right file"),
        ("a.md", b" \r\n", "empty", "right file"),
        ("a.json", b"[]", "empty", "right one"),
        ("a.json", b'{"a": ', "damaged", "line 1"),
        ("a.pdf", NOISE, "damaged", "Save it again"),
        ("a.exe", NOISE, "unsupported_format", "Save it as PDF"),
        ("a.pdf", files.picture("JPEG"), "no_text", "OCR"),
        ("a.png", files.picture(), "no_text", "OCR"),
        ("a.doc", files.compound_file("WordDocument"), "unsupported_format", ".docx"),
        ("a.pptx", files.compound_file("PowerPoint Document"), "unsupported_format", ".pptx"),
        ("a.docx", files.compound_file("EncryptedPackage"), "password_protected", "without"),
        ("a.odt", files.zipped({"mimetype": "text"}), "unsupported_format", "Save it as PDF"),
        ("a.zip", files.zipped({"a.txt": "Hello"}), "unsupported_format", "Unpack"),
        ("a.gz", gzip.compress(b"Hello"), "unsupported_format", "Unpack"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_bad_file_gets_a_code_and_advice(refusal, name, content, code, advice):
    error = refusal(name, content)
    assert error.code == code
    assert advice in error.detail


@pytest.mark.parametrize("kind", ["word", "powerpoint", "excel"])
def test_a_zip_bomb_is_too_large(refusal, kind):
    bomb = files.zipped(files.unzipped(BUILDERS[kind]()) | {"filler.xml": bytes(3 * MB)})
    assert refusal("a", bomb, limits=Limits(unpacked_bytes=2 * MB)).code == "too_large"
