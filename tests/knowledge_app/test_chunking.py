import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge_app.chunking import Chunk, chunk
from rollbook_core.providers.local import default_embedder
from rollbook_core.reading.documents.base import Block


def words(text):
    return len(text.split())


def contents(blocks, window, count_tokens=words):
    return [each.content for each in chunk(blocks, window=window, count_tokens=count_tokens)]


def squeezed(texts):
    return "".join("".join(texts).split())


def sentences(count):
    draw = random.Random(1)
    return [f"Rule {number} is {'so ' * draw.randrange(3, 20)}plain." for number in range(count)]


any_text = st.text(max_size=60) | st.lists(st.sampled_from([*"a中。.,|\n ", "word", "👨‍👩‍👧"]), max_size=80).map(
    "".join
)
any_block = st.builds(
    Block, any_text, st.sampled_from(["heading", "paragraph", "row"]), st.sampled_from([1, 2]), st.sampled_from("AB")
)


@settings(deadline=None)
@given(st.lists(any_block, max_size=8), st.integers(4, 60), st.sampled_from([len, words, lambda text: len(text) + 2]))
def test_every_chunk_fits_and_every_page_keeps_all_its_text_once(blocks, window, count_tokens):
    chunks = chunk(blocks, window=window, count_tokens=count_tokens)
    assert all(each.content.strip() and count_tokens(each.content) <= window for each in chunks)
    assert squeezed(each.content for each in chunks) == squeezed(block.text for block in blocks)
    for page in (1, 2):
        kept = squeezed(each.content for each in chunks if each.page == page)
        assert kept == squeezed(block.text for block in blocks if block.page == page)


@pytest.mark.parametrize("text", ["Goods may be returned. ", "三十天内可以退货。", "Được trả hàng. ", "มนุษย์ทั้งปวง", "x"])
def test_chunks_fit_the_real_embedder(text):
    embedder = default_embedder()
    found = contents([Block(text * 6000)], embedder.window, embedder.count_tokens)
    assert len(found) > 1
    assert max(map(embedder.count_tokens, found)) <= embedder.window
    assert squeezed(found) == squeezed(text * 6000)


def test_a_heading_starts_a_chunk_and_stays_with_its_text():
    blocks = [
        Block("Intro"),
        Block("Terms", "heading", locator="Terms"),
        Block("Refunds", "heading", locator="Refunds"),
        Block("Thirty days.", locator="Refunds"),
    ]
    assert chunk(blocks, window=50, count_tokens=words) == [
        Chunk("Intro", None, ""),
        Chunk("Terms\n\nRefunds\n\nThirty days.", None, "Refunds"),
    ]


def test_a_paragraph_that_fills_the_window_makes_room_for_its_heading():
    blocks = [Block("Refunds", "heading"), Block("One two three. Four five six.")]
    assert contents(blocks, 6) == ["Refunds\n\nOne two three.", "Four five six."]


def test_rows_with_their_own_locators_are_chunks_of_their_own():
    assert contents([Block("a: 1", "row", locator="Row 2"), Block("a: 2", "row", locator="Row 3")], 50) == [
        "a: 1",
        "a: 2",
    ]


def test_a_long_row_is_cut_between_cells():
    assert contents([Block("Name: An Binh | Note: Paid. Left early", "row")], 5) == [
        "Name: An Binh |",
        "Note: Paid. Left early",
    ]


def test_a_sentence_is_not_cut_at_a_line_break_or_after_a_title():
    first, second = "Ask Dr. Lee about his stay in\nLondon today.", "He will tell\nAn all about it."
    assert contents([Block(f"{first} {second}")], 12) == [first, second]


def test_chinese_is_cut_at_the_ends_of_sentences():
    found = contents([Block("商品可以退货，运费自理。他说：“质量问题除外！”" * 20)], 30, len)
    assert all(content.endswith(("。", "！”")) for content in found)


def test_short_paragraphs_fill_most_of_the_window():
    found = contents(map(Block, sentences(500)), 100)
    assert sum(map(words, found)) / len(found) > 60


@pytest.mark.parametrize("as_blocks", [lambda texts: map(Block, texts), lambda texts: [Block(" ".join(texts))]])
@pytest.mark.parametrize("place", [0, 77, 250])
def test_an_edit_changes_only_the_chunks_near_it(as_blocks, place):
    before = sentences(500)
    after = [*before[:place], f"A {'brand ' * 30}new rule.", *before[place:]]
    assert 1 <= len(set(contents(as_blocks(after), 100)) - set(contents(as_blocks(before), 100))) <= 4


def test_the_text_that_is_tokenized_grows_in_step_with_the_document():
    def work(count):
        counted = []
        contents([Block(" ".join(sentences(count)))], 100, lambda text: counted.append(len(text)) or words(text))
        return sum(counted)

    assert work(3000) < 11 * work(300)
