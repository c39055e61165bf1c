import codecs
import gzip
import random
import unicodedata

import pytest

from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import Limits
from rollbook_core.reading.source import ENCODINGS, Source, clean, clean_encoding

SAMPLES = {
    "cp1252": [
        "café",
        "Müller",
        "£5",
        "15 €",
        "It’s “fine” – really",
        "José,Köln",
        "São Paulo,Århus,Bräcke",
        "città però",
        "Questa password è troppo corta",
        "i går",
        "Søg",
        "Sì",
        "Guðrún Þórsdóttir,Reykjavík",
    ],
    # This code page writes most tones as combining marks.
    "cp1258": [
        "Viê\u0323t Nam",
        "Đà Nă\u0303ng",
        "Nguyê\u0303n Văn An,Hà Nô\u0323i",
        "Pha\u0323m Hương",
        "Lê Văn Đông",
    ],
    "gbk": ["退款", "name\n王伟", "姓名,城市\n张三,北京", "客户要求退款。"],
    "gb18030": ["客户𠮷田要求退款，订单已经取消。"],
    "big5": ["客戶", "姓名,城市\n張三,台北", "這是一個測試。"],
    "cp932": ["東京", "名前,住所\n髙橋,名古屋", "ありがとう"],
    "cp949": ["이름,도시\n김철수,서울"],
    "cp1250": ["Łódź,Kraków,Wałęsa", "Dvořák,Plzeň,Děčín"],
    "cp1251": ["имя,город\nИван,Москва"],
    "cp1253": ["Καλημέρα από την Αθήνα"],
    "cp1254": ["İstanbul,Şişli,Ağrı", "Ayarlı parola yok"],
    "cp874": ["ชื่อ,เมือง\nสมชาย"],
    "mac-roman": ["José,Köln,Montréal"],
}


@pytest.fixture
def source(tmp_path):
    def source(data, **terms):
        (tmp_path / "upload").write_bytes(data)
        return Source(tmp_path / "upload", "upload", Limits(), **terms)

    return source


@pytest.mark.parametrize(("encoding", "text"), [(name, text) for name, texts in SAMPLES.items() for text in texts])
def test_a_code_page_is_never_guessed_in_silence_and_naming_it_settles_it(source, encoding, text):
    guessed, named = source(text.encode(encoding)), source(text.encode(encoding), encoding=encoding)
    guessed.text()
    assert "was assumed" in guessed.doubts[0]
    assert (named.text(), named.doubts) == (unicodedata.normalize("NFC", text), [])


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "São Paulo,Århus,Bräcke"),
        ("cp1258", "Nguyê\u0303n Văn An,Hà Nô\u0323i"),
        ("gbk", "姓名,城市\n张三,北京"),
        ("big5", "姓名,城市\n張三,台北"),
    ],
)
def test_a_line_is_enough_to_find_the_usual_code_pages(source, encoding, text):
    assert source(text.encode(encoding)).text() == unicodedata.normalize("NFC", text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", ["BMW sales, 2024", "Đà Nẵng, Việt Nam", "客户要求退款，订单已经取消", "Иван Петров"])
def test_unicode_is_read_without_a_doubt(source, encoding, text):
    file = source(text.encode(encoding))
    assert (file.text(), file.doubts) == (text, [])


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_a_mark_is_read_and_called_a_guess(source, encoding):
    file = source("Đà Nẵng, Việt Nam".encode(encoding))
    assert file.text() == "Đà Nẵng, Việt Nam"
    assert f"{encoding} was assumed" in file.doubts[0]


@pytest.mark.parametrize(("encoding", "text"), [("cp1252", "Müller"), ("utf-8", "Huế")])
def test_the_first_non_ascii_byte_may_come_late(source, encoding, text):
    assert source(b"plain line\r\n" * 100_000 + text.encode(encoding)).text().endswith(f"line\n{text}")


def test_a_servers_charset_settles_what_the_bytes_leave_open(source):
    assert source("Plzeň".encode("cp1250"), charset="windows-1250").text() == "Plzeň"
    assert source("15 €".encode("cp1252"), charset="ISO-8859-1").text() == "15 €"
    assert source("東京".encode("iso2022_jp"), charset="ISO-2022-JP").text() == "東京"


@pytest.mark.parametrize("charset", ["utf-8", "utf-16", "us-ascii", "no-such-set", "unicode_escape", "zlib", "\0"])
def test_the_bytes_overrule_a_wrong_charset(source, charset):
    assert source("Müller \\n".encode("cp1252"), charset=charset).text() == "Müller \\n"
    assert source("Müller".encode(), charset="latin1").text() == "Müller"


def test_bytes_that_do_not_fit_the_named_encoding_are_counted(source):
    file = source("Huế, ".encode() + "café".encode("cp1252"), encoding="utf-8")
    assert file.text() == "Huế, caf\ufffd"
    assert "1 of the file's characters" in file.doubts[0]


@pytest.mark.parametrize("name", ["klingon", "zlib", "unicode_escape", "idna", "a\0"])
def test_only_a_character_set_can_be_named(name):
    assert [clean_encoding(known.upper()) for known in ENCODINGS] == list(ENCODINGS)
    with pytest.raises(Invalid, match="no known encoding"):
        clean_encoding(name)


def test_text_is_cleaned(source):
    assert source(codecs.BOM_UTF8 * 2 + "a\r\nb\rc\0 e\u0301\x1a".encode()).text() == "a\nb\nc é"
    assert clean("a\ud800b \ud83d\ude00") == "a\ufffdb 😀"
    assert source(b"").text() == ""


@pytest.mark.parametrize(
    "data",
    [random.Random(1).randbytes(2_000), gzip.compress(random.Random(1).randbytes(500)), bytes(100)],
    ids=["random", "gzip", "zeros"],
)
def test_binary_data_has_no_text(source, data):
    assert source(data).start(4096) is None
