from chat_model import Calls
from published import output_of, python_of, run_example, snippet


def test_the_snippet_puts_the_memory_in_the_prompt(server, key, model):
    output_of(snippet("with_crewai.py", server.url, key))
    assert "The launch moved to 3 March." in model.prompts[0]


def test_the_code_of_the_page_runs(key, admin, model):
    admin.knowledge.create_collection("handbook")
    admin.knowledge.wait(admin.knowledge.add_text("handbook", "Refunds are paid within 14 days.", title="Refunds"))
    model.answer_in_turn("When are refunds paid?")
    output_of(python_of("docs/guides/crewai.md"))
    assert "Lan wants refunds by bank transfer." in model.prompts[0]
    assert "[Refunds] Refunds are paid within 14 days." in model.prompts[-1]
    assert "Keep replies under 80 words." in model.prompts[-1]


def test_the_support_crew_cites_its_manual_and_remembers_each_customer_apart(as_admin, model):
    def ask(customer, message, query):
        model.answer_in_turn(query, "Please try the steps in the manual.")
        run_example("support_crew", customer, message)
        return model.prompts[-1]

    first = ask("lan", "My lamp blinks red. I bought it in Da Nang.", "The lamp blinks red")
    assert "[manual.pdf, page 2" in first
    assert "ten seconds" in first
    second = ask("lan", "Can I return the lamp?", "Can I return the lamp?")
    assert "[faq.md" in second
    assert "Da Nang" in second
    assert "Da Nang" not in ask("minh", "Can I return the lamp?", "Can I return the lamp?")


def test_the_editorial_crew_hands_over_learns_and_avoids_last_weeks_topic(as_admin, admin, model):
    def write(topic):
        create = Calls("create_entity", {"type": "editorial-topic", "name": topic})
        model.reset()
        model.answer_in_turn(
            f"Readers ask about {topic}. Lesson: forums beat surveys.",
            Calls("create_entity", {"type": "editorial-topic", "name": "Sneaked in"}),
            f"The angle is {topic} for beginners. Lesson: narrow angles win.",
            create,
            f"We publish {topic}.",
        )
        run_example("editorial_crew", "gardening")
        return model.prompts

    researcher, strategist, refused, editor, _ = write("Composting")
    assert "Composting" not in researcher
    assert "researcher: Readers ask about Composting" in strategist
    assert "Refused: only example-editor" in refused
    assert "strategist: The angle is Composting" in editor

    researcher, strategist, *_ = write("Seed saving")
    assert "Covered already, so avoid: Composting" in researcher
    assert "forums beat surveys" in researcher
    assert "narrow angles win" not in researcher
    assert "narrow angles win" in strategist
    topics = admin.entities.list(type="editorial-topic", sort="name")
    assert [(each.name, each.owner) for each in topics] == [
        ("Composting", "example-editor"),
        ("Seed saving", "example-editor"),
    ]
