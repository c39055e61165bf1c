import pytest

from tests.entities_app.pages.visiting import words
from tests.entities_app.records import create, define

ACME = "entities/customer/records/acme"


@pytest.mark.slow
def test_every_field_type_is_created_edited_and_cleared_as_typed(team, agent, acme, editor):
    typed = {
        "text": ("a\r\nb", "a\nb"),
        "number": ("12.5", 12.5),
        "boolean": ("no", False),
        "date": ("2025-03-31", "2025-03-31"),
        "datetime": ("2025-03-31T09:30", "2025-03-31T09:30:00Z"),
        "email": ("Lan@Example.com", "lan@example.com"),
        "phone": ("+84 90 123 4567", "+84901234567"),
        "url": ("example.com", "https://example.com"),
        "choice": ("b", "b"),
        "reference": ("customer/acme", "customer/acme"),
    }
    kinds = {kind: {"type": kind} | ({"choices": ["a", "b"]} if kind == "choice" else {}) for kind in typed}
    define(team, "thing", **kinds, **{f"{kind}s": options | {"many": True} for kind, options in kinds.items()})
    editor.post("entities/thing/new", {"name": "One"} | {f"attributes.{k}": text for k, (text, _) in typed.items()})
    record, stored = "entities/thing/records/one", {kind: value for kind, (_, value) in typed.items()}
    assert agent.get("/entities/thing/one")["attributes"] == stored
    assert "31 Mar 2025, 09:30 UTC" in words(editor.get(record))
    assert "Thing records with this as reference One" in words(editor.get(ACME))

    for kind, (text, _) in typed.items():
        editor.edit(record, f"{kind}s", [text, " "])
    editor.edit(record, "number", "")
    lists = {f"{kind}s": [value] for kind, value in stored.items()}
    del stored["number"]
    assert agent.get("/entities/thing/one")["attributes"] == stored | lists


def test_a_refused_value_comes_back_with_its_cause(acme, editor):
    refused = editor.post("entities/customer/new", {"name": "Twin", "attributes.email": "hello@acme.example"}, 409)
    assert "customer/acme has this value already" in refused.context["form"].errors["attributes.email"][0]
    assert "customer/acme exists already" in words(editor.post("entities/customer/new", {"name": "Acme"}, 409))
    refused = editor.edit(ACME, "email", "not mail", intent="propose", expect=400)
    assert "Give an email address" in words(refused)
    assert 'value="not mail"' in refused.text


def test_saving_an_untouched_time_keeps_its_fractions(team, agent, admin):
    define(team, "call", at="datetime")
    create(agent, "One", "call", at="2025-03-31T09:30:00.25Z")
    admin.edit("entities/call/records/one", "at", "2025-03-31T09:30", intent="override", reason="Check")
    assert agent.get("/entities/call/one")["version"] == 1


def test_a_non_owner_can_only_propose_and_an_admin_overrides_with_a_reason(agent, acme, editor, admin, viewer):
    viewer.edit(ACME, "tier", "mine", expect=403)
    assert "entity-edit" not in viewer.get(ACME).text
    for intent in ("save", "override"):
        refused = editor.edit(ACME, "tier", "silver", intent=intent, reason="Because", expect=403)
        assert "your change goes to them as a proposal" in words(refused)
        assert "silver" in words(refused)
    editor.edit(ACME, "tier", "silver", intent="propose")
    assert [each["proposer"] for each in agent.all("/proposals")] == [editor.name]
    assert "Say why" in words(admin.edit(ACME, "tier", "iron", intent="override", expect=400))
    assert agent.get(acme)["version"] == 1

    admin.edit(ACME, "tier", "iron", intent="override", reason="Contract ended")
    last = agent.all(f"{acme}/history")[-1]
    assert (last["attributes"]["tier"], last["override"], last["reason"]) == ("iron", True, "Contract ended")


def test_a_fields_owner_edits_it_on_someone_elses_record(team, agent, editor):
    define(team, "project", progress={"owner": editor.name}, issues="text")
    create(agent, "Alpha", "project")
    record = "entities/project/records/alpha"
    editor.edit(record, "progress", "half")
    editor.edit(record, "issues", "none", expect=403)
    assert f"half {editor.name[0].upper()}{editor.name}just now Field owned by {editor.name}" in words(
        editor.get(record)
    )


def test_only_a_change_to_the_same_value_is_a_conflict(agent, acme, admin):
    agent.patch(acme, {"attributes": {"tier": "platinum"}})
    admin.edit(ACME, "company", "Acme Ltd", intent="override", reason="Known")
    refused = admin.edit(ACME, "tier", "silver", intent="override", reason="Known", expect=412)
    assert "scout changed this while you were editing. It is now: platinum" in words(refused)
    assert refused.context["form"]["version"].value() == "3"
    assert agent.get(acme)["attributes"].items() >= {"tier": "platinum", "company": "Acme Ltd"}.items()


def test_archiving_reverting_and_transferring_follow_ownership(agent, acme, editor, admin):
    agent.patch(acme, {"attributes": {"tier": "silver"}})
    form = {"version": 2, "intent": "save", "owner": editor.name}
    for action in ("archive", "transfer", "revert"):
        assert "Only scout may do this" in words(editor.post(f"{ACME}/{action}", form, 403, to=1))
    editor.post(f"{ACME}/archive", form | {"intent": "propose"})
    editor.post(f"{ACME}/revert", form | {"intent": "propose"}, to=1)
    assert sorted(d["after"] is True for p in agent.all("/proposals") for d in p["differences"]) == [False, True]

    admin.post(f"{ACME}/transfer", form)
    editor.post(f"{ACME}/revert", form, 412, to=1)
    editor.post(f"{ACME}/revert", form | {"version": 3}, to=1)
    editor.post(f"{ACME}/archive", form)
    now = agent.get(acme)
    assert (now["owner"], now["attributes"]["tier"], now["archived"]) == (editor.name, "gold", True)
    editor.post(f"{ACME}/archive", form, undo="yes")
    assert editor.listed() == ["Acme"]


def test_duplicates_are_merged_parted_and_dismissed(agent, acme, editor, admin):
    create(agent, "ACME Ltd", tier="iron", company="Acme Group")
    twin, form = "entities/customer/records/acme-ltd", {"version": 1, "intent": "override", "reason": "One firm"}
    assert "their names match" in words(editor.get("entities/customer/duplicates"))
    preview = admin.get(f"{twin}/merge", into="customer/acme").context["preview"]
    assert [each.field for each in preview.gained] == ["aliases", "company"]
    assert [(each.before, each.after) for each in preview.left_behind] == [("iron", "gold")]
    editor.post(f"{twin}/merge", form, 403, into="customer/acme")

    admin.post(f"{twin}/merge", form, into="customer/acme")
    assert admin.listed() == ["Acme"]
    assert "This record was merged into Acme" in words(admin.get(twin))
    assert "merged ACME Ltd into it" in words(admin.get(f"{ACME}/timeline"))
    admin.edit(twin, "tier", "lost", intent="override", reason="Late", expect=409)

    admin.post(f"{twin}/unmerge", form)
    assert admin.listed() == ["Acme", "ACME Ltd"]
    editor.post(f"{ACME}/distinct", {"other": "customer/acme-ltd"})
    assert "No likely duplicates" in words(editor.get("entities/customer/duplicates"))


def test_the_inbox_counts_decides_and_guards_stale_proposals(agent, rival, acme, editor, admin):
    first, second, third = (
        rival.post(f"{acme}/proposals", {"attributes": {"tier": tier}})["id"] for tier in ("one", "two", "three")
    )
    assert "Proposals3" in words(admin.get("proposals"))
    assert len(admin.get("proposals", show="waiting", record="customer/acme").context["cards"]) == 3
    assert editor.get("proposals").context["cards"] == []
    assert "Accept" not in words(editor.get("proposals", show="waiting"))
    editor.post(f"proposals/{first}/accept", {}, 403)
    editor.post(f"proposals/{first}/withdraw", {}, 403)

    admin.post(f"proposals/{first}/accept")
    assert "it was gold, and is now one" in words(admin.post(f"proposals/{second}/accept", {}, 409))
    admin.post(f"proposals/{second}/accept", {"force": "yes"})
    admin.post(f"proposals/{third}/reject", {"reason": "Outdated"})
    assert agent.get(acme)["attributes"]["tier"] == "two"
    assert "Outdated" in words(admin.get("proposals", show="decided"))


def test_the_form_shows_a_namesake_and_then_makes_another(agent, acme, editor):
    assert "hello@acme.example" in words(editor.post("entities/customer/new", {"name": "ACME"}, 409))
    assert len(agent.all("/entities")) == 1
    editor.post("entities/customer/new", {"name": "ACME", "namesake": "ACME"})
    assert len(agent.all("/entities")) == 2


def test_a_required_field_of_someone_else_is_proposed_or_left_to_them(team, agent, editor):
    define(team, "deal", score={"owner": "scout", "required": True})
    editor.post("entities/deal/new", {"name": "Tea"})
    editor.post("entities/deal/new", {"name": "Rice", "attributes.score": "high"})
    assert [each["attributes"] for each in agent.all("/entities")] == [{}, {}]
    assert [(each["entity"], each["owner"]) for each in agent.all("/proposals")] == [("deal/rice", "scout")]


def test_a_record_is_linked_to_a_topic_by_its_name(agent, acme, editor):
    editor.post("entities/customer/new", {"name": "Mine"})
    for name in ("Bảo hành", "bao hanh"):
        editor.post("entities/customer/records/mine/topic", {"topic": name, "version": 1})
    editor.post("entities/customer/records/acme/topic", {"topic": "topic/bảo-hành", "version": 1, "intent": "propose"})
    assert agent.get("/entities/customer/mine")["attributes"] == {"topics": ["topic/bảo-hành"]}
    assert [each["change"] for each in agent.all("/proposals")] == [{"append": {"topics": ["topic/bảo-hành"]}}]


def test_the_timeline_shows_a_merge_that_brought_nothing_and_a_rejection(agent, rival, acme, viewer):
    create(agent, "Acme", key="twin")
    agent.post("/entities/customer/twin/merge", {"into": "customer/acme"})
    proposal = rival.post(f"{acme}/proposals", {"attributes": {"tier": "iron"}})
    agent.post(f"/proposals/{proposal['id']}/reject", {"reason": "Not agreed"})
    text = words(viewer.get("entities/customer/records/acme/timeline"))
    assert all(each in text for each in ("merged Acme into it", "rejected a proposal", "Not agreed", "iron"))
