import unicodedata

import pytest

FRENCH = "Le café de l'été était très réputé.\nÇa coûte 15 €.\n\nÀ bientôt, chère élève."
CHINESE = "商品可以在三十天内退货，运费由买家承担。\n\n质量问题除外。"


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "encoding"), [(FRENCH, "utf-8-sig"), (FRENCH, "cp1252"), (CHINESE, "utf-16"), (CHINESE, "gbk")]
)
def test_every_encoding_and_line_ending_gives_the_same_paragraphs(read, text, encoding, line_ending):
    assert read("a.txt", text.replace("\n", line_ending).encode(encoding)).texts == text.split("\n\n")


def test_invisible_codes_go_and_accents_are_composed(read):
    text = unicodedata.normalize("NFD", "\x1b[32mTiếng\0 Vi\xadệt\x07")
    assert read("a.txt", text, encoding="utf-8").texts == ["Tiếng Việt"]
