import pytest
from lxml import html

from memory_app.models import MemoryVersion


class Editor:
    """Fills in the forms that the pages serve, as a browser would."""

    def __init__(self, team):
        self.client, self.root = team.signed_in("editor"), f"/t/{team.name}/"

    def open(self, path):
        return values_in(self.client.get(self.root + path))

    def post(self, path, values, **changes):
        return self.client.post(self.root + path, {**values, **changes})


def values_in(response):
    form = html.fromstring(response.text).xpath("//main//form")[0]
    # A browser drops the line break that opens a text area, and sends the others as CR LF.
    return {name: value.removeprefix("\n").replace("\n", "\r\n") for name, value in form.form_values()}


@pytest.fixture
def editor(team):
    return Editor(team)


@pytest.fixture
def path(agent):
    details = {"categories": ["a, b"], "metadata": {"n": 1.0}, "source": " ticket "}
    return "memories/" + agent.remember(" Pay on Monday\nby wire ", scope="/shared", **details)["id"]


def reasons(team):
    with team.transaction():
        return list(MemoryVersion.objects.exclude(reason="").order_by("id").values_list("reason", flat=True))


def test_an_editor_adds_a_memory_that_agents_recall(editor, agent, team):
    editor.post("memories/new", editor.open("memories/new"), content="Ship\r\non Fridays", categories="ops, plans")
    [memory] = agent.all("/memories")
    assert (memory["scope"], memory["categories"]) == ("/shared", ["ops", "plans"])
    assert memory["author"] == f"editor@{team.name}.example"
    assert agent.recall("shipping") == ["Ship\non Fridays"]


def test_a_refused_memory_keeps_its_text_in_the_form_and_is_audited(editor, team):
    response = editor.post("memories/new", editor.open("memories/new"), content="Keep me", scope="/a//b")
    assert response.status_code == 400
    assert "empty segment" in response.text
    assert values_in(response)["content"] == "Keep me"
    assert [event["outcome"] for event in team.events(action="memory.created")] == ["denied"]


def test_saving_an_untouched_form_changes_nothing(editor, agent, path):
    assert editor.post(f"{path}/edit", editor.open(f"{path}/edit")).status_code == 302
    assert agent.get(f"/{path}")["version"] == 1


def test_a_conflict_saves_nothing_and_saving_again_keeps_both_changes(editor, agent, team, path):
    opened = editor.open(f"{path}/edit")
    agent.patch(f"/{path}", {"importance": 0.9})

    conflict = editor.post(f"{path}/edit", opened, content="Pay on Friday", reason="They asked")
    assert conflict.status_code == 412
    assert "scout changed this memory" in conflict.text
    assert "<ins>0.9</ins>" in conflict.text
    assert agent.get(f"/{path}")["version"] == 2

    editor.post(f"{path}/edit", values_in(conflict))
    memory = agent.get(f"/{path}")
    assert (memory["content"], memory["importance"]) == ("Pay on Friday", 0.9)
    assert reasons(team) == ["They asked"]


def test_a_memory_is_linked_to_a_record_and_its_history_names_the_record(editor, agent, path):
    agent.post("/entities", {"type": "customer", "name": "Acme", "key": "acme"})
    assert editor.post(f"{path}/edit", editor.open(f"{path}/edit"), entities="customer/nobody").status_code == 400
    editor.post(f"{path}/edit", editor.open(f"{path}/edit"), entities="customer/acme")
    assert agent.get(f"/{path}")["entities"] == ["customer/acme"]
    assert editor.open(f"{path}/edit")["entities"] == "customer/acme"
    assert "<ins>customer/acme</ins>" in editor.client.get(editor.root + path).text


def test_an_expiry_in_the_past_is_refused(editor, agent, path):
    response = editor.post(f"{path}/edit", editor.open(f"{path}/edit"), expires_at="2020-01-01T00:00")
    assert "This time has passed" in response.text
    assert agent.get(f"/{path}")["expires_at"] is None


def test_forgetting_keeps_the_reason_and_can_be_undone(editor, agent, team, path):
    editor.post(f"{path}/forget", {"version": 1, "reason": "Wrong customer"})
    assert agent.recall("pay") == []
    assert reasons(team) == ["Wrong customer"]
    assert team.signed_in("viewer").get(editor.root + path).status_code == 404

    editor.post(f"{path}/restore", editor.open(path))
    assert len(agent.recall("pay")) == 1


def test_a_memory_that_changed_since_it_was_seen_is_not_forgotten(editor, agent, path):
    agent.patch(f"/{path}", {"content": "Pay on Friday"})
    response = editor.post(f"{path}/forget", {"version": 1})
    assert response.status_code == 412
    assert "has changed since you opened it" in response.text
    assert agent.recall("pay") == ["Pay on Friday"]


def test_an_earlier_version_comes_back_as_a_new_one(editor, agent, path):
    agent.patch(f"/{path}", {"content": "Pay on Friday"})
    editor.post(f"{path}/restore", {"version": 2, "to": 1})
    memory = agent.get(f"/{path}")
    assert (memory["version"], "Monday" in memory["content"]) == (3, True)


def test_forgetting_a_scope_counts_first_and_needs_a_reason(editor, agent):
    for scope in ("/shared/a", "/shared/a/b", "/shared/ab"):
        agent.remember("Note", scope=scope)
    assert "2 memories" in editor.client.get(f"{editor.root}scopes/forget?scope=/shared/a").text
    assert editor.post("scopes/forget?scope=/shared/a", {}).status_code == 400
    assert editor.post("scopes/forget", {"reason": "No scope"}).status_code == 400
    editor.post("scopes/forget?scope=/shared/a", {"reason": "Project ended"})
    assert [memory["scope"] for memory in agent.all("/memories")] == ["/shared/ab"]
