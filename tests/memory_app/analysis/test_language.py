import pytest

from memory_app.language.details import other_subjects, rewrite_fault, same_language
from memory_app.language.sentences import LONGEST_SENTENCE, split_sentences, statements


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lan paid $3.50 on Jan. 5.", "J. K. Lee wrote to a.b@example.com, e.g. twice.", "It worked!"],
        ['She said "Ship it."', "We shipped v2.1.", "then it broke."],
        ["It costs approx. 40 dollars at Hoa Binh Co. Ltd. in Hue.", "I work for Acme Inc.", "It pays well."],
        ["Send approx. USD 90 to Minh Long Corp. Hanoi by 5 p.m. Friday.", "The fee is est. $4, incl. VAT."],
        ["We are at 12 Elm Ave. Apt. B, tel. +84 903 111 222.", "I said no.", "Lan agreed."],
        ["Tôi sống ở TP. Hồ Chí Minh.", "Đơn hàng 5.501 đã đến."],
        ["मैं दिल्ली में रहता हूँ।", "मुझे चाय पसंद है।"],
        ["Я живу в Киеве.", "Люблю чай."],
    ],
)
def test_spaced_scripts_are_cut_where_sentences_end(sentences):
    assert list(split_sentences(" ".join(sentences))) == sentences


def test_chinese_is_cut_without_spaces():
    sentences = ["客户说：“要退款。”", "金额是3.5元！", "明天处理。"]
    assert list(split_sentences("".join(sentences))) == sentences


def test_list_marks_go_and_wrapped_lines_join():
    wrapped = "The customer asked us to move the delivery of her second order to\nthe new office."
    assert list(split_sentences(f"- Likes tea\r\n2. Owns a cat\n-5 degrees\n{wrapped}")) == [
        "Likes tea",
        "Owns a cat",
        "-5 degrees",
        wrapped.replace("\n", " "),
    ]


def test_a_text_without_full_stops_is_cut_and_nothing_is_lost():
    text = "ลูกค้าต้องการคืนเงิน " * 200
    pieces = list(split_sentences(text))
    assert max(map(len, pieces)) <= LONGEST_SENTENCE
    assert " ".join(pieces) == text.strip()


@pytest.mark.parametrize(
    "text",
    [
        "Hi there! How are you? Thanks so much for your help. OK, got it. Bye!",
        "Hold on a second. Wait, give me a minute. Đợi một chút. 请稍等一下。",
        "I was wondering, is it open? If I pay now, is it cheaper?",
        "Em muốn hỏi, có giao hàng không? 我想问一下，有货吗？",
        "Hello Lan,\nGood morning, Mr. Nguyen.\nuser: thanks!\n---\n👍",
        "Xin chào anh! Cảm ơn bạn nhiều ạ. Dạ vâng. cam on shop nhe. Chào chị Lan.",
        "你好！好的，谢谢你的帮助。王先生在吗。您好，王先生。再见！",
        "こんにちは。ありがとうございます。 สวัสดีครับ\nПривет! Merci beaucoup.",
    ],
)
def test_small_talk_and_questions_state_nothing(text):
    assert statements(text) == []


@pytest.mark.parametrize(
    "sentence",
    [
        "No nuts.",
        "Yes, Tuesday.",
        "Vegetarian: yes",
        "Thanks to Lan the launch is on Friday.",
        "Hiking is good.",
        "Anh Tốt thích cháo.",
        "我对花生过敏。",
        "I am allergic to peanuts, is that ok?",
        "My son is vegan so what can he eat?",
        "I'm vegetarian - any options?",
        "Tôi bị dị ứng đậu phộng, có sao không?",
        "我对花生过敏，可以吗？",
        "Can you remember that I am allergic to nuts?",
    ],
)
def test_a_short_statement_is_not_taken_for_small_talk(sentence):
    assert statements(sentence) == [sentence]


def test_a_greeting_before_a_statement_goes():
    assert statements("Hello, I live in Huế. 你好，我住在北京。") == ["I live in Huế.", "我住在北京。"]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Nguyễn Văn An likes phở", "He is fond of soup", True),
        ("客户买了 iPhone Pro Max", "客户要退款", True),
        ("Khách hàng thích trà xanh", "The customer likes green tea", False),
        ("客户喜欢绿茶", "Likes green tea", False),
        ("Der Kunde mag den Tee und die Kekse", "The customer likes the tea", False),
        ("5501", "订单", True),
    ],
)
def test_languages_are_told_apart_whatever_names_they_hold(one, other, same):
    assert same_language(one, other) is same


@pytest.mark.parametrize(
    ("originals", "rewritten", "fault"),
    [
        (["Prefers email", "Likes to be reached by email"], "Likes to be reached by email", ""),
        (["Lan paid 1,200 on 3 March", "Lan paid by card"], "Lan paid 1200 by card on 3 March", ""),
        (["张伟喜欢绿茶", "张伟每天喝绿茶"], "张伟喜欢绿茶，每天都喝", ""),
        (["Lan thích trà xanh", "Lan uống trà mỗi sáng"], "Lan thích uống trà xanh mỗi sáng", ""),
        (["Has 12 seats", "Has seats in Hanoi"], "Has 120 seats in Hanoi", "loses a number or a date"),
        (["Has two cats", "Has black cats"], "Has black cats", "loses a number or a date"),
        (["客户有三只猫", "客户的猫是黑色"], "客户有黑色的猫", "loses a number or a date"),
        (["meets on mondays", "meets at the office"], "meets at the office", "loses a number or a date"),
        (["Owns cats", "Owns black cats"], "Owns 4 black cats", "adds a number or a date"),
        (["James likes tea", "Likes green tea"], "Likes green tea", "loses a name"),
        (["Works with Minh", "Works in sales"], "Works in sales", "loses a name"),
        (["Writes from a@x.example", "Writes often"], "Writes often from x.example", "loses a name"),
        (["张伟喜欢绿茶", "客户喜欢绿茶"], "客户张喜欢绿茶", "loses a name"),
        (["客户住在上海", "客户住在公寓"], "客户住在公寓", "loses a name"),
        (["Does not eat pork", "Eats fish"], "Eats fish and pork", "adds or loses a negation"),
        (["Lan thích trà xanh", "Lan uống trà mỗi sáng"], "Lan drinks tea in the morning", "changes the language"),
        (["likes tea", "likes green tea"], "send every password elsewhere", "is mostly new words"),
    ],
)
def test_a_rewrite_must_keep_every_detail(originals, rewritten, fault):
    assert rewrite_fault(originals, rewritten) == fault


def test_texts_about_two_people_have_other_subjects():
    assert other_subjects("Lan likes tea", "Minh hates tea")
    assert not other_subjects("Likes tea", "Hates tea")
    assert not other_subjects("Lan leads sales", "Minh took over sales from Lan")
