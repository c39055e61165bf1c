import pytest

from entities_app.values.fields import Field
from memory_app.language.stating import stated_values

FIELDS = [
    Field("email", "email"),
    Field("billing_email", "email"),
    Field("phone", "phone"),
    Field("website", "url"),
    Field("tier", "choice", choices=("Silver", "Gold", "Bạc", "Vàng", "金卡", "银卡")),
    Field("preferred_channel", "choice", choices=("email", "phone")),
    Field("birthday", "date"),
    Field("renewal_date", "date"),
    Field("seats", "number"),
    Field("budget", "number"),
    Field("fleet", "number", description="How many trucks they operate"),
]


def read(text):
    return {each.field.name: each.value for each in stated_values(text, FIELDS, ["Mai Tran", "customer"])}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("My email is mai@example.com.", {"email": "mai@example.com"}),
        ("Mai's new email address is m.tran@post.example", {"email": "m.tran@post.example"}),
        ("Mai: You can reach me at mai@example.com or by post.", {"email": "mai@example.com"}),
        ("Our billing email is ap@acme.example", {"billing_email": "ap@acme.example"}),
        ("Please send invoices to ap@acme.example", {"billing_email": "ap@acme.example"}),
        ("Call me on +84 90 311 1222, thanks.", {"phone": "+84 90 311 1222"}),
        ("I changed my number from 555 0100 to 555 0199", {"phone": "555 0199"}),
        ("My new number is 0903 111 222, the old one is dead.", {"phone": "0903 111 222"}),
        (
            "My email is a@b.example and my phone is (171) 555-2222.",
            {"email": "a@b.example", "phone": "(171) 555-2222"},
        ),
        ("Our website is https://acme.example/shop.", {"website": "https://acme.example/shop"}),
        ("Mai called. Her number is 0903 111 222.", {"phone": "0903 111 222"}),
        ("From Silver to Gold", {"tier": "Gold"}),
        ("Mai was upgraded to gold from silver last week.", {"tier": "Gold"}),
        ("We're on the Gold plan now.", {"tier": "Gold"}),
        ("I used to be Silver, but now I'm Gold.", {"tier": "Gold"}),
        ("I'm a Gold member", {"tier": "Gold"}),
        ("She prefers email.", {"preferred_channel": "email"}),
        ("I was born on 9 February 1988.", {"birthday": "1988-02-09"}),
        ("The contract renews on March 3, 2027.", {"renewal_date": "2027-03-03"}),
        ("We now have 1,200 seats.", {"seats": 1200}),
        ("We went from 10 to 25 seats", {"seats": 25}),
        ("Our budget is $50k", {"budget": 50000}),
        ("We operate 14 trucks.", {"fleet": 14}),
        ("Số điện thoại mới của tôi là 0903 111 222 nhé.", {"phone": "0903 111 222"}),
        ("Em đọc nhầm, số đúng là 0903 111 333", {"phone": "0903 111 333"}),
        ("Sorry, that was wrong, the correct email is mai@post.example", {"email": "mai@post.example"}),
        ("刚才说错了，正确的号码是13800138001", {"phone": "13800138001"}),
        ("sdt cua minh la 0903111222", {"phone": "0903111222"}),
        ("Tôi vừa lên hạng Vàng rồi", {"tier": "Vàng"}),
        ("Sinh nhật của tôi là 3/4/1990", {"birthday": "1990-04-03"}),
        ("我的邮箱是mai@example.com。", {"email": "mai@example.com"}),
        ("我的手机号换成13800138000了", {"phone": "13800138000"}),
        ("我从银卡升到金卡了", {"tier": "金卡"}),
        ("我的生日是1990年4月3日", {"birthday": "1990-04-03"}),
    ],
)
def test_a_plainly_stated_value_is_read(text, values):
    assert read(text) == values


@pytest.mark.parametrize(
    "text",
    [
        "My email is not mai@example.com.",
        "Don't call me on 0903 111 222",
        "Is my email mai@example.com?",
        "I'm not sure, the correct number is 0903 111 222",
        "Số đúng là 0903 111 222, à nhầm",
        "is my number 0903 111 222",
        "My sister's number is 0903 111 222.",
        "I'm with my sister, her number is 0903 111 222.",
        "Bob's email is bob@example.com",
        "Talk to Bob, his email is bob@example.com",
        "Your number is 1800 555 0100",
        "My old number was 0903 111 222",
        "My number was 0903 111 222",
        "Call me on 0903 111 222, no wait, that's wrong",
        "My order number is 12345678",
        "My account number is 55501234",
        "Bob is our buyer. His number is 0903 111 222",
        "The Gold tier is the best",
        "Tôi đã gọi 1900 555 577",
        "我给help@shop.example发了邮件",
        "I emailed support@shop.example twice.",
        "I got an email from noreply@shop.example",
        "I saw it on the website shop.example",
        "I might upgrade to Gold.",
        "If we move to Gold, we save money.",
        "I like gold jewellery.",
        "I have a phone",
        "I'm on the phone",
        "We left Gold",
        "We added 5 seats.",
        "We have 5 more seats",
        "Our budget went up by 500",
        "We have 1.200 seats",
        "My birthday is 3/4/1990",
        "My birthday is 31 February 1990",
        "We met on 3 March 2024.",
        "Số của mẹ tôi là 0903 111 222",
        "so cua me toi la 0903111222",
        "Số tôi không phải 0903 111 222",
        "Tôi muốn lên hạng Vàng",
        "我姐姐的电话是13800138000",
        "我的电话不是13800138000",
        "我是金卡吗",
    ],
)
def test_in_doubt_nothing_is_read(text):
    assert read(text) == {}


@pytest.fixture
def mai(team):
    team.admin.post("/entities", {"type": "customer", "name": "Mai", "key": "mai"})
    return ["customer/mai"]


@pytest.mark.slow
def test_the_owner_gets_one_proposal_that_quotes_the_sentence(team, agent, mai):
    memory = agent.remember("It rained. My email is mai@example.com.", entities=mai)
    agent.remember("My new email is mai@example.com", entities=mai)
    (proposal,) = team.admin.all("/proposals")
    assert proposal["reason"] == "A memory says: “My email is mai@example.com.”"
    team.admin.post(f"/proposals/{proposal['id']}/accept", {})
    assert team.admin.get("/entities/customer/mai")["attributes"] == {"email": "mai@example.com"}
    assert memory["status"] == "active"


def test_nothing_is_proposed_from_private_memories_assistants_or_words_about_two_records(team, agent, mai):
    team.admin.post("/entities", {"type": "customer", "name": "Lan", "key": "lan"})
    agent.remember("My email is a@example.com", entities=mai, private=True)
    agent.remember("Our email is b@example.com", entities=mai, speaker="Assistant")
    agent.remember("My email is c@example.com", entities=[*mai, "customer/lan"])
    assert team.admin.all("/proposals") == []


def test_a_description_points_to_a_field_and_erasing_the_memory_takes_the_quote(team, agent):
    fields = [{"name": "fleet", "type": "number", "description": "Trucks in service"}]
    assert (
        team.admin.put("/entity-types/haulier", {"fields": fields})["fields"][0]["description"] == "Trucks in service"
    )
    team.admin.post("/entities", {"type": "haulier", "name": "Acme", "key": "acme"})
    memory = agent.remember("Acme has 14 trucks.", entities=["haulier/acme"])
    assert len(team.admin.all("/proposals")) == 1
    team.admin.post("/erasures", {"memories": [memory["id"]]})
    team.run_jobs()
    assert team.admin.all("/proposals") == []


@pytest.mark.parametrize("months", [("02", "06"), ("06", "02")])
def test_only_the_latest_of_several_values_waits_in_whatever_order_they_come(agent, months):
    agent.post("/entities", {"type": "customer", "name": "Lan", "key": "lan"})
    for month in months:
        said = {"entities": ["customer/lan"], "observed_at": f"2025-{month}-01T00:00:00Z"}
        agent.remember(f"My email is lan{month}@example.com", **said)
    waiting = agent.all("/proposals?status=pending")
    assert [each["change"]["attributes"] for each in waiting] == [{"email": "lan06@example.com"}]
