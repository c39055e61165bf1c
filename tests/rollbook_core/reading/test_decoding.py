import codecs
import gzip
import random
import unicodedata

import pytest

from rollbook_core.reading.decoding import UnreadableFile, clean, decode, read_lines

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


@pytest.mark.parametrize(("encoding", "text"), [(name, text) for name, texts in SAMPLES.items() for text in texts])
def test_a_few_words_are_enough_to_find_the_code_page(encoding, text):
    assert decode(text.encode(encoding)) == unicodedata.normalize("NFC", text)


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    "text", ["id", "Đà Nẵng, Việt Nam", "客户要求退款，订单已经取消", "姓名,城市\n张三,北京\n", "Иван Петров"]
)
def test_unicode_is_read_with_or_without_a_mark(mark, encoding, text):
    assert decode((mark + text).encode(encoding)) == text


def test_utf32_is_not_taken_for_utf16():
    assert decode("Köln".encode("utf-32")) == "Köln"


@pytest.mark.parametrize(("encoding", "text"), [("cp1252", "Müller"), ("gbk", "北京市朝阳区"), ("utf-8", "Huế")])
def test_the_first_non_ascii_byte_may_come_late(tmp_path, encoding, text):
    path = tmp_path / "late.txt"
    path.write_bytes(b"plain line\r\n" * 100_000 + text.encode(encoding))
    lines = list(read_lines(path))
    assert (len(lines), lines[0], lines[-1]) == (100_001, "plain line\n", text)


def test_a_declared_charset_settles_what_the_bytes_leave_open():
    assert decode("Plzeň".encode("cp1250"), declared="windows-1250") == "Plzeň"
    assert decode("15 €".encode("cp1252"), declared="ISO-8859-1") == "15 €"
    assert decode("東京".encode("iso2022_jp"), declared="ISO-2022-JP") == "東京"


@pytest.mark.parametrize("declared", ["utf-8", "utf-16", "us-ascii", "no-such-set", "unicode_escape", "zlib", "\0"])
def test_the_bytes_overrule_a_wrong_declaration(declared):
    assert decode("Müller \\n".encode("cp1252"), declared=declared) == "Müller \\n"
    assert decode("Müller".encode(), declared="latin-1") == "Müller"


def test_a_stray_byte_does_not_spoil_a_utf8_file():
    assert decode("Đà Nẵng, Huế, ".encode() + "café".encode("cp1252")) == "Đà Nẵng, Huế, café"


def test_text_is_cleaned():
    assert decode(codecs.BOM_UTF8 * 2 + "a\r\nb\rc\0 e\u0301\x1a".encode()) == "a\nb\nc é"
    assert clean("a\ud800b \ud83d\ude00") == "a\ufffdb 😀"
    assert decode("a\ud800b".encode("utf-16", "surrogatepass")) == "a\ufffdb"
    assert decode(b"") == ""


@pytest.mark.parametrize(
    "data",
    [random.Random(1).randbytes(2_000), gzip.compress(b"text"), b"%PDF-1.7\nplain", bytes(100), b"\1\0\2\0" * 50],
    ids=["random", "gzip", "pdf", "zeros", "integers"],
)
def test_binary_data_is_refused(data):
    with pytest.raises(UnreadableFile) as refusal:
        decode(data)
    assert refusal.value.code == "unsupported_format"
