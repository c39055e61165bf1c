import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from rollbook_core.providers.answers import read_json, read_text
from rollbook_core.providers.errors import UnusableAnswer


class Facts(BaseModel):
    facts: list[str] = []


class Filing(BaseModel):
    id: int
    importance: float = Field(0.5, ge=0, le=1)
    categories: list[str] = []


class Filings(BaseModel):
    memories: list[Filing]


@pytest.mark.parametrize(
    "text",
    [
        '{"facts": ["a", "b"]}',
        'Here you are:\n```json\n{"facts": ["a", "b"]}\n```\nAnything else?',
        'I treat {customer} and {{order}} as names, see [1] and [note]: {"facts": ["a", "b"]}',
        'An open brace { and a "quotation mark, then {"facts": ["a", "b"]}',
        'The form {"facts": ["..."]} gives {"facts": ["a", "b"]}',
        'The form {"facts": ["a first long example of a fact", "a second one"]} gives {"facts": ["a", "b"]}',
        '{"facts": ["a", "b"]}\nWith no facts I would say {"facts": []}.',
        'For {name: Lan} it\'s {"facts": ["a", "b"]}',
        '<think>Perhaps {"facts": ["a long wrong guess"]}</think>{"facts": ["a", "b"]}',
        'Perhaps {"facts": ["a long wrong guess"]}\n</think>\n{"facts": ["a", "b"]}',
        "{'facts': ['a', 'b']}",
        '{facts: ["a", "b",],}',
        '["a", "b"]',
        '{"facts": [\n"a"\n"b"\n]}',
        '{"result": {"facts": ["a", "b"]}}',
        '[{"facts": ["a", "b"]}]',
        '{"facts": ["a\\u0000", "\\ud800b"]}',
    ],
)
def test_the_json_is_found_however_it_is_wrapped(text):
    answer = read_json(text, Facts)
    assert (answer.value.facts, answer.complete) == (["a", "b"], True)


@pytest.mark.parametrize("text", ["{}", "```json\n{ }\n```", '{"facts": []}', "[]"])
def test_an_empty_answer_is_an_answer(text):
    assert read_json(text, Facts).value.facts == []


@pytest.mark.parametrize("fact", ['The screen is 27" wide.', 'Lan said "no", twice.', 'The plan is "Gold"'])
def test_an_unescaped_quotation_mark_neither_cuts_nor_splits_a_fact(fact):
    answer = read_json('{"facts": ["' + fact + '", "b"]}', Facts)
    assert (answer.value.facts, answer.cut_off) == ([fact, "b"], False)


@pytest.mark.parametrize(
    "third",
    ['{"id": 3', '{"id": 3, "importance": 0.', '{"id": 3, "categories": ["x"]', '{"id": 3, "categories": ["x", "y'],
)
def test_an_object_that_is_cut_off_is_dropped_whole(third):
    answer = read_json('{"memories": [{"id": 1}, {"id": 2, "categories": ["a"]}, ' + third, Filings)
    assert ([each.id for each in answer.value.memories], answer.cut_off) == ([1, 2], True)


def test_a_comma_inside_a_cut_string_ends_no_item():
    assert read_json("{'facts': ['a', 'Lan lives in Huế, not in", Facts).value.facts == ["a"]


@given(st.lists(st.text(st.sampled_from("ab \"'\\{}[],:ế客\n")), min_size=1, max_size=4), st.booleans(), st.data())
def test_wherever_an_answer_is_cut_exactly_its_whole_items_are_kept(facts, ascii_only, data):
    def start(count):
        return json.dumps({"facts": facts[:count]}, ensure_ascii=ascii_only)[:-2]

    text = start(len(facts)) + "]}"
    length = data.draw(st.integers(len(start(1)), len(text) - 1))
    answer = read_json(text[:length], Facts, cut_off=True)
    assert answer.value.facts == [fact for count, fact in enumerate(facts, 1) if len(start(count)) <= length]
    assert answer.cut_off


@pytest.mark.parametrize(
    "importance", ["", ', "importance": null', ', "importance": "high"', ', "importance": 7', ', "importance": NaN']
)
def test_a_missing_or_invalid_field_takes_its_default(importance):
    answer = read_json('{"memories": [{"id": 1, "categories": ["a"]' + importance + "}]}", Filings)
    assert answer.value.memories == [Filing(id=1, importance=0.5, categories=["a"])]


def test_items_that_do_not_fit_are_dropped_and_counted():
    answer = read_json('{"memories": [{"id": "one"}, "text", {"id": 2}, {"importance": 1}]}', Filings)
    assert (answer.value.memories, answer.dropped, answer.complete) == ([Filing(id=2)], 3, False)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "No facts {here}, or in [this note].",
        '{"answer": "yes", "sure": true}',
        '{"facts": "none"}',
        '{"facts": [1, 2]}',
        '{"facts": ["The only fact is cut o',
        'Not {} but {"facts": ["The only fact is cut o',
        '<think>Perhaps {"facts": ["a guess"]}, or',
        '{"facts": ' + "[" * 5_000,
        '{"facts": ' + "[" * 5_000 + "]" * 5_000 + "}",
        "{a:" * 3_000,
    ],
    ids=lambda text: text[:30],
)
def test_an_answer_with_nothing_usable_is_a_visible_failure(text):
    with pytest.raises(UnusableAnswer):
        read_json(text, Facts)


@given(st.lists(st.sampled_from([*"{}[],:\"' \\a1", '"memories"', '"id"', "null", "/*", "1e999"]), max_size=25))
def test_any_text_gives_a_valid_value_or_that_failure(pieces):
    try:
        value = read_json("".join(pieces), Filings).value
    except UnusableAnswer:
        return
    assert Filings.model_validate(value.model_dump()) == value


def test_reasoning_that_used_up_the_tokens_is_no_text():
    with pytest.raises(UnusableAnswer, match="cut off"):
        read_text("<think>Let me see", cut_off=True)
