import pytest

from rollbook_core.base.masking import USUAL, Masker
from rollbook_core.base.masking.finding import Secret

KEY = "sk-" + "a1B2" * 8


def masked(value, kinds=tuple(Secret)):
    return Masker(kinds).value(value, "field")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("3 số mặt sau là 737", "3 số mặt sau là [card number]"),
        ("卡背面三位数是737", "卡背面三位数是[card number]"),
        ("Pay with 4111 1111 1111 1111 1227, cvv 123.", "Pay with [card number] 1227, cvv [card number]."),
        ("3782-822463-10005 or 5555555555554444", "[card number] or [card number]"),
        ("卡号是６２００００００００００００05，谢谢", "卡号是[card number]，谢谢"),
        ("Thẻ 9704 0000 0000 0018 nhé", "Thẻ [card number] nhé"),
        ("My password is hunter2.", "My password is [password]."),
        ("the password for my email is Tr0ub4dor&3, thanks", "the password for my email is [password], thanks"),
        ('password: "open sesame" and PIN 4821', 'password: "[password]" and PIN [password]'),
        ("My password is swordfish", "My password is [password]"),
        ("I changed my password to Blue99sky", "I changed my password to [password]"),
        ("Mật khẩu của tôi là Hanoi@2024 nhé", "Mật khẩu của tôi là [password] nhé"),
        ("mat khau: abc12345", "mat khau: [password]"),
        ("我的密码是abc123，别告诉别人", "我的密码是[password]，别告诉别人"),
        ("密碼：888888", "密碼：[password]"),
        ("postgres://app:s3cret@db/x", "postgres://app:[password]@db/x"),
        (f"Use {KEY}.", "Use [key]."),
        ("api_key=9f8e7d6c5b4a39281706f5e4", "api_key=[key]"),
        ("-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY----- ok", "[key] ok"),
        ("To DE89 3704 0044 0532 0130 00 today", "To [IBAN] today"),
        ("身份证11010519491231002X。", "身份证[national id]。"),
        ("Số của tôi 001099012345, CMND: 123456789", "Số của tôi [national id], CMND: [national id]"),
        ("It is 536-90-4399", "It is [national id]"),
    ],
)
def test_a_secret_is_masked_once(text, left):
    again = Masker(list(Secret))
    assert (masked(text), again.value(left, "field"), again.report) == (left, left, [])


@pytest.mark.parametrize(
    "text",
    [
        "Order 4111 1111 1111 1112, at 1735689600000000, call +84 903 111 222 or 0903111222",
        "My password is wrong. The password was changed. I need to reset my password today",
        "Mật khẩu là gì? Tôi quên mật khẩu rồi. Mật khẩu của tôi không đúng",
        "我忘记密码了，密码是什么？",
        "password = request.form['password']; password: string",
        "The pass is 20 euros, and the pin is bent",
        "DE89 3704 0044 0532 0130 01 and 110105194912310021",
        "task-management-for-small-teams-2024",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert masked(text) == text


def test_a_key_is_the_label_of_its_value_and_only_chosen_kinds_are_masked():
    iban = "DE89370400440532013000"
    given = {"newPassword": "open sesame", "card": [4111111111111111], "cvv": 123, "seats": 123, "to": iban}
    left = {"newPassword": "[password]", "card": ["[card number]"], "cvv": "[card number]", "seats": 123, "to": iban}
    assert masked(given, USUAL) == left


def test_the_answer_to_a_question_for_a_password_is_masked():
    said = [("assistant", "What is your password?"), ("user", "Blue99sky"), ("user", "XR2040B")]
    body = Masker(USUAL).request({"messages": [{"role": role, "content": text} for role, text in said]})
    assert [each["content"] for each in body["messages"]][1:] == ["[password]", "XR2040B"]
