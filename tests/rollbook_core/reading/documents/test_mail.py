import base64
import random
from email.message import EmailMessage

import pytest

from tests.rollbook_core.reading import files

DATA = base64.encodebytes(random.Random(0).randbytes(900)).decode()


def mail(subject="Giao hàng", text="Hàng đến vào thứ hai.", **options):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "Lê An <an@shop.example>", "bo@home.example", subject
    message.set_content(text, **options)
    return message


@pytest.mark.parametrize("name", ["a.eml", "upload"])
@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Hàng đến.", {"cte": "quoted-printable"}),
        ("Hàng đến.", {"cte": "8bit"}),
        ("周一到货。", {"charset": "gbk", "cte": "base64"}),
    ],
)
def test_headers_and_body_are_decoded(read, name, text, options):
    found = read(name, bytes(mail(text=text, **options)))
    assert found.texts == ["Giao hàng", "From: Lê An <an@shop.example>\nTo: bo@home.example", text]
    assert (found.title, found.warnings) == ("Giao hàng", [])


def test_attachments_are_read_under_their_names_and_the_rest_are_named_in_warnings(read):
    message = mail()
    message.add_alternative("<p>Hàng đến vào thứ <s>hai</s>ba.</p>", subtype="html")
    for name, content in {
        "terms.pdf": files.pdf("", "No refunds."),
        "all.zip": files.zipped({"a": "b"}),
        "cut.docx": files.word("x")[:900],
    }.items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    message.add_attachment(mail("Earlier", "Where is it?"))
    found = read("a.eml", bytes(message))
    assert [(block.text, block.locator) for block in found.blocks[2:4]] == [
        ("Hàng đến vào thứ ba.", "Giao hàng"),
        ("No refunds.", "terms.pdf, page 2"),
    ]
    assert found.texts[-1] == "Where is it?"
    assert [warning.split(" was not read")[0] for warning in found.warnings] == [
        "The attachment all.zip",
        "The attachment cut.docx",
    ]


def test_a_memo_is_no_mail(read):
    assert read("a.txt", "From: An\nTo: Bo\n\nLunch =3D noon").texts == ["From: An\nTo: Bo", "Lunch =3D noon"]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (DATA, "base64"),
        (DATA.replace("\n", ""), "base64"),
        (f"-----BEGIN CERTIFICATE-----\n{DATA}-----END CERTIFICATE-----", "base64"),
        (random.Random(0).randbytes(900).hex(), "hexadecimal"),
        (2 * (b"From an@shop.example Mon Jan  1 10:00:00 2024\n" + bytes(mail()) + b"\n"), "mailbox"),
        (random.Random(0).randbytes(900), "binary data"),
        (b"SQLite format 3\0" + bytes(90), "database"),
        (files.compound_file("__substg1.0_0037001F"), "Outlook"),
    ],
    ids=range(8),
)
def test_what_is_not_prose_is_refused_by_name(refusal, content, named):
    error = refusal("a.txt", content)
    assert (error.code, named in error.detail) == ("unsupported_format", True)


def test_base64_amid_prose_is_left_out_with_a_warning(read):
    found = read("a.txt", f"Our logo:\n\n{DATA}\nUse it on white.")
    assert (found.texts, "base64" in found.warnings[0]) == (["Our logo:", "Use it on white."], True)
