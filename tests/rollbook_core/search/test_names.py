import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollbook_core.search.names import name_key, name_spans, without_spans


@pytest.mark.parametrize(
    ("name", "query", "written", "rest"),
    [
        ("Lan", "What is Lan's favourite tea?", "Lan", "What is favourite tea?"),
        ("Nguyễn Văn An", "nguyen van an thich gi", "nguyen van an", "thich gi"),
        ("An", "hom qua an noi gi", "an", "hom qua noi gi"),
        ("王小明", "王小明喜欢什么？", "王小明", "喜欢什么？"),
        ("สมชาย", "สมชายชอบอะไร", "สมชาย", "ชอบอะไร"),
        ("Acme, Inc.", "Did ACME Inc pay", "ACME Inc", "Did pay"),
        ("support-bot", "ask support_bot again", "support_bot", "ask again"),
        ("Will", "What will Will do?", "Will", "What will do?"),
        ("Straße", "ﬁnd Straße now", "Straße", "ﬁnd now"),
    ],
)
def test_a_name_is_found_and_taken_out(name, query, written, rest):
    spans = name_spans(query)[name_key(name)]
    assert [query[start:end] for start, end in spans] == [written]
    assert without_spans(query, spans) == rest


def test_part_of_a_word_is_no_name():
    assert name_key("Lan") not in name_spans("Which plan covers the land?")


def test_overlapping_names_are_taken_out_once():
    spans = name_spans("Is Mary Ann Lee away")
    assert without_spans("Is Mary Ann Lee away", spans[name_key("Mary Ann Lee")] + spans[name_key("Ann")]) == "Is away"


def test_a_query_of_names_alone_stays_whole():
    assert without_spans("Lan?", name_spans("Lan?")[name_key("Lan")]) == "Lan?"


def test_names_without_letters_differ():
    assert name_key("🤖") != name_key("🦊")


def test_a_long_query_gives_a_bounded_number_of_keys():
    assert len(name_spans(" ".join(f"word{n}" for n in range(4000)))) < 2500


@given(st.text(min_size=1))
def test_any_query_leaves_something_to_embed(query):
    assert name_key(query) != 0
    assert without_spans(query, [span for spans in name_spans(query).values() for span in spans])
