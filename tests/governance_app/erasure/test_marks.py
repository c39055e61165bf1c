import pytest

from rollbook_core.kinds.marks import ERASED, Marks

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


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [
        ("Marguerite Okonkwo", "Ms Okonkwo has diabetes", "Ms _ has diabetes"),
        ("Marguerite Okonkwo", "marguerite wants a call; OKONKWO, Marguerite", "_ wants a call; _"),
        ("Marguerite Okonkwo", "Chidi Okonkwo phoned for Mrs. Okonkwo", "Chidi Okonkwo phoned for Mrs. _"),
        ("Will Gold", "Will you send the gold to Will, or mr gold?", "Will you send the gold to _, or mr _?"),
        ("Nguyễn Thị Đào", "Chị Đào bị tiểu đường, goi chi dao", "Chị _ bị tiểu đường, goi chi _"),
        ("Nguyễn Thị Đào", "Anh Đạo mua đào cho chị Nguyễn Thị Hoa", "Anh Đạo mua đào cho chị Nguyễn Thị Hoa"),
        ("Nguyễn Thị Đào", "Gặp Nguyễn Đào và Ms Nguyen", "Gặp _ và Ms _"),
        ("Trần Văn Hòa", "Ho\u0061\u0300 đã gọi", "_ đã gọi"),
        ("Minh Tran", "Minh called", "_ called"),
        ("王小明", "王先生有糖尿病，小明要回电，老王也是", "_先生有糖尿病，_要回电，_也是"),
        ("王小明", "王国很大，明天见，李小明来了", "王国很大，明天见，李小明来了"),
        ("欧阳娜", "歐陽小姐和阿娜", "_小姐和_"),
    ],
)
def test_a_part_of_a_name_is_struck_out_but_is_never_taken_as_sure(name, text, left):
    marks = Marks(names=[name], others=["Chidi Okonkwo", "李小明"])
    assert (marks.struck(text).replace(ERASED, "_"), marks.named_in(text)) == (left, False)


@pytest.mark.parametrize(
    ("given", "text"),
    [
        ({"values": ["12"]}, "2025-12-31T12:00:00Z"),
        ({"values": ["12"], "names": ["12"]}, "12"),
        ({"values": ["customer/12"]}, "customer 12, /customer/12-b and customer/120"),
        ({"values": ["2025-12-31"]}, "2025-12-31"),
        ({"values": ["1000000"]}, "costs 1000000"),
        ({"values": ["standard", "VIP"]}, "Standard VIP plan"),
        ({"values": ["lan@x.vn"]}, "mai.lan@x.vn or lan@x.vn.com"),
        ({"names": ["Rose"]}, "Rose gold"),
        ({"names": ["Mai An"]}, "mai ăn phở"),
        ({"names": ["New Customer"]}, "a new customer"),
        ({"names": ["Lan Pham"], "others": ["Lan Pham"]}, "Lan Pham"),
        ({"texts": ["12", "Thank you", "谢谢"]}, ["12", "Thank you", "谢谢"]),
    ],
)
def test_what_is_short_common_or_shared_destroys_nothing(given, text):
    assert not Marks(**given).named_in(text)


def test_a_rare_value_matches_and_a_phone_is_struck_whole():
    marks = Marks(values=["XR-20417", "customer/12"], phones=["14155551234"])
    assert marks.struck("xr20417, /shared/customer/12, +1 (415) 555-1234") == "[erased], /shared/[erased], [erased]"
