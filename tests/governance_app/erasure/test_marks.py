import pytest

from governance_app.services.traces import ERASED, Marks

MARKS = Marks(
    names=["Đào Lan", "阮桃", "C++ (Asia)", "lan@example.com", "Source"],
    phones=["84901234567"],
    scope="/customer/1",
    texts=["Is allergic to nuts", "active", " "],
)


@pytest.mark.parametrize(
    "text",
    [
        "ask DAO LAN's boss",
        "/notes/dao_lan/2024",
        "Ｄａｏ Ｌａｎ",
        "请联系Dao Lan先生",
        "客户阮桃要求退款",
        "mail LAN@example.com.",
        "call (090) 123-4567",
        "session:/customer/1/call",
        "It is in /customer/1.",
        "is allergic to NUTS",
    ],
)
def test_a_name_is_recognised_however_it_is_written(text):
    assert MARKS.named_in({"any": [text]})


@pytest.mark.parametrize(
    "text",
    ["Dao Lanh", "milan@example.com", "0901234568", "/customer/10", "/customer/1-b", "/old/customer/1", "active", ""],
)
def test_a_longer_word_or_another_scope_is_not_taken_for_it(text):
    assert not MARKS.named_in(text)


def test_redacting_keeps_the_shape_that_code_reads():
    data = {"source": "Dao Lan.csv", "rows": [2, "Minh"], "mapping": {"Dao Lan": "name"}}
    assert MARKS.redacted(data) == {"source": ERASED, "rows": [2, "Minh"], "mapping": {ERASED: "name"}}
