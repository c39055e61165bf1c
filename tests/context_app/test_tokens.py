import base64
import random
import string
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

from context_app import packing
from context_app.tokens import beginning, count_tokens

PATIENT = settings(deadline=None, suppress_health_check=[HealthCheck.too_slow])
CHANCE = random.Random(1)
ENGLISH = "The customer called on Monday about a late order, and asked us to send the next invoice by email."
TEXTS = {
    "english": ENGLISH,
    "rare words": "Przemysław Nguyen takes hydroxychloroquine and levothyroxine in Ouagadougou.",
    "shouting": ENGLISH.upper(),
    "vietnamese": "Khách hàng muốn được hoàn tiền vì đơn hàng đến trễ hai tuần.",
    "vietnamese without accents": "Khach hang muon duoc hoan tien vi don hang den tre hai tuan.",
    "chinese": "客户要求退款，因为订单迟到了两个星期。饕餮𠮷",
    "other scripts": "ลูกค้าขอเงินคืน ग्राहक ने धनवापसी माँगी Клиент просит возврат طلب العميل 고객 환불 ဖောက်သည် ደንበኛ",
    "finnish": "Asiakas pyysi hyvitystä myöhästyneestä tilauksestaan toissapäivänä.",
    "emoji": "👨‍👩‍👧‍👦🇻🇳🧑🏽‍🚀🫠" * 5,
    "digits": "0912345678 3.14159265358979 2024-03-01 1 2 3 4",
    "code": Path(packing.__file__).read_text(),
    "white space": " \t \n\n  \r\n" * 20,
    "base64": base64.b64encode(CHANCE.randbytes(600)).decode(),
    "hex": CHANCE.randbytes(300).hex(),
    "random letters": "".join(CHANCE.choices(string.ascii_lowercase, k=600)),
    "special tokens": "<|endoftext|><|im_start|>",
}


@pytest.fixture(
    scope="module", params=["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct", "openai/whisper-tiny"]
)
def real_count(request):
    tokenizer = Tokenizer.from_file(hf_hub_download(request.param, "tokenizer.json"))
    return lambda text: len(tokenizer.encode(text, add_special_tokens=False))


def test_real_tokenizers_stay_under_the_count(real_count):
    assert [name for name, text in TEXTS.items() if real_count(text) > count_tokens(text)] == []


def test_everyday_english_is_not_counted_far_too_high(real_count):
    assert count_tokens(ENGLISH) <= 1.5 * real_count(ENGLISH)


@PATIENT
@given(st.lists(st.text(), min_size=1))
def test_lines_add_up(lines):
    assert count_tokens("\n".join(lines)) == sum(map(count_tokens, lines)) + len(lines) - 1


@PATIENT
@given(st.sampled_from(list(TEXTS.values())) | st.text(), st.integers(0, 200))
def test_a_beginning_fits(text, tokens):
    head = beginning(text, tokens)

    assert text.startswith(head)
    assert count_tokens(head) <= tokens


def test_a_beginning_ends_after_a_whole_word_or_character():
    assert beginning("The price is 1234567 dollars", 7) == "The price is"
    assert beginning("- 客户要求退款", 13) == "- 客户要"
    assert beginning("🧑🏽‍🚀🧑🏽‍🚀", 25) == "🧑🏽‍🚀"
