from uuid import uuid4


def test_a_person_gets_her_data_and_is_then_forgotten(admin):
    surname = "Zq" + uuid4().hex.translate(str.maketrans("0123456789", "ghjklmnpqr"))[:10]
    her = admin.entities.create("customer", f"Ada {surname}").reference
    admin.remember("Likes tea", entities=[her])
    named = admin.remember(f"Ms {surname} phoned")
    assert [each["content"] for each in admin.privacy.export(her)["memories"]] == ["Likes tea"]

    erasure = admin.wait(admin.privacy.erase(her))
    [row] = [each for each in admin.privacy.to_review(erasure.id) if each.id == named.id]
    admin.wait(admin.privacy.review(erasure.id, strike=[row.id]))

    assert (row.words[0].words, admin.get(named.id).content) == (surname, "Ms [erased] phoned")


def test_masking_is_turned_on_and_off(admin):
    try:
        assert admin.privacy.mask() == admin.privacy.masking() == ["card", "password", "key"]
        memory = admin.remember("My password is hunter2")
        assert (memory.content, memory.masked[0]["kind"]) == ("My password is [password]", "password")
    finally:
        admin.privacy.mask([])
