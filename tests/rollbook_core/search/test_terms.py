import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollbook_core.search.terms import STOP_TERMS, Kind, document_terms, query_terms
from rollbook_core.search.traits import traits_of
from rollbook_core.search.words import stable_hash


def shared(query, text):
    counts = document_terms(text).counts
    return [term for term in query_terms(query) if term.hash in counts]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("refunds", "The order was refunded"),
        ("What did she buy?", "She bought a kite"),
        ("Kim Dan birthday", "Call Kim"),
        ("Lan", "Lan's cat is ill"),
        ("CAFE", "We met at the café"),
        ("ｒｅｆｕｎｄ", "a refund"),
        ("office", "the oﬃce"),
        ("international", "inter\u00adnational"),
        ("to be or not to be", "To be, or not to be: that is the question"),
        ("the who", "She has tickets for The Who"),
        ("退款", "客户要求退款"),
        ("猫", "我家有一只小猫咪"),
        ("的", "我的"),
        ("iPhone", "他买了iPhone手机"),
        ("コーヒー", "毎朝コーヒーを飲む"),
        ("환불", "고객이 환불을 요청했다"),
        ("คืนเงิน", "ลูกค้าขอคืนเงินเมื่อวาน"),
        ("សាលា", "ខ្ញុំទៅសាលារៀន"),
        ("da nang", "Chị ấy sống ở Đà Nẵng"),
        ("Đà Nẵng", "chi ay song o da nang"),
        ("me", "Mẹ tôi thích phở"),
        ("mẹ", "me toi thich pho"),
        ("книгами", "Он купил книгу"),
        ("елка", "Новогодняя ёлка"),
        ("πελατες", "Ο πελάτης πλήρωσε"),
        ("كتاب", "قرأت الكِتَاب"),
        ("الكتب", "هذا كتاب جديد"),
        ("ספר", "קראתי את הספרים"),
        ("किताबें", "यह किताब नई है"),
        ("kitap", "Kitaplarımızı getirdik"),
        ("istanbul", "İSTANBUL"),
        ("ISPARTA ışık", "Işık"),
        ("strasse", "Die Straße ist gesperrt"),
        ("construyeron", "La casa fue construida ayer"),
        ("2024", "سنة ٢٠٢٤"),
        ("👍", "Looks good 👍🏽"),
    ],
)
def test_a_query_finds_its_text(query, text):
    assert shared(query, text)


@pytest.mark.parametrize(
    ("query", "right", "wrong"),
    [
        ("INV-2041", "Paid INV-2041 today", "Paid INV-2042 for 2041 bolts"),
        ("IT-2041", "Ticket IT-2041 is closed", "It is ticket HR-2041"),
        ("it@acme.com", "Write to it@acme.com", "It goes to hr@acme.com"),
        ("C++", "She writes C++ at work", "She writes C at work"),
        ("New York", "She is in New York", "York is new to her"),
        ("me an gi", "Mẹ ăn chay", "Bố thích gì"),
        ("so dien thoai cua me", "Số điện thoại của mẹ là 0901", "Điện thoại của bố bị hỏng"),
        ("bán", "Họ bán xe", "Họ mua bàn"),
        ("काम", "काम बाकी है", "कम बाकी है"),
    ],
)
def test_the_closer_text_shares_more_terms(query, right, wrong):
    assert len(shared(query, right)) > len(shared(query, wrong))


def test_stop_words_are_not_looked_up_beside_other_words():
    assert query_terms("What is the refund of the order?") == tuple(
        term for term in query_terms("refund order") if term.kind is Kind.WORD
    )


@pytest.mark.parametrize("query", ["Wo ist die Kantine?", "Где столовая?", "Yemekhane nerede?", "أين المقصف؟"])
def test_function_words_of_other_languages_are_not_the_subject(query):
    assert [term.kind for term in query_terms(query)].count(Kind.WORD) == 1


@pytest.mark.parametrize(
    ("query", "word"), [("When did the war end?", "war"), ("Kim birthday", "Kim"), ("AI strategy", "AI")]
)
def test_a_function_word_elsewhere_is_still_a_word_in_english(query, word):
    assert [term.kind for term in shared(query, word)] == [Kind.WORD]


def test_a_stop_word_breaks_a_phrase():
    assert Kind.PHRASE not in {term.kind for term in shared("bread butter", "bread and butter")}


def test_terms_are_counted_and_stop_words_add_no_length():
    terms = document_terms("The dogs and the dog")
    assert terms.counts[stable_hash("dog")] == 2
    assert terms.length == 2


def test_equal_spellings_give_equal_terms():
    assert document_terms(unicodedata.normalize("NFD", "Hòa bình")) == document_terms("hoà BÌNH")


def test_hashes_never_change_since_the_index_stores_them():
    assert stable_hash("refund") == 8245242453581999577


def test_punctuation_alone_has_no_terms():
    assert query_terms("?! …") == ()


@given(st.text(st.characters()))
def test_any_text_finds_itself_by_unique_64_bit_terms(text):
    hashes = [term.hash for term in query_terms(text)]
    assert len(hashes) == len(set(hashes))
    namesakes = {term.hash for term in query_terms(text) if term.kind is Kind.ROOT and term.covers[0] in STOP_TERMS}
    assert set(hashes) - namesakes <= document_terms(text).counts.keys()
    assert all(-(2**63) <= term < 2**63 for term in hashes)


@pytest.mark.parametrize(
    "text",
    ["I don't know C++ or c#, Mary Jane's IT-2041 is it@a.example", "We met Ann, Bo in 2024\nAB 12 cost 1,250,000"],
)
def test_a_text_in_ascii_is_read_as_any_other_and_holds_its_own_querys_terms(text):
    beyond_ascii = text + " ¶"
    assert document_terms(text) == document_terms(beyond_ascii)
    assert traits_of(text) == traits_of(beyond_ascii)
    assert {term.hash for term in query_terms(text)} <= document_terms(text).counts.keys()
