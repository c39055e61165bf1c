import json

import pytest


class Judge:
    """Scripts the model's analysis by the texts of memories, since a test cannot know their labels."""

    def __init__(self, server):
        self.server = server
        self.verdicts = {}
        server.answer(self.reply)

    def says(self, text, **verdict):
        """`other` is the text of a neighbour."""
        self.verdicts[text] = verdict

    def reply(self, body):
        answers = []
        for memory in json.loads(body["messages"][1]["content"])["memories"]:
            verdict = {"id": memory["id"], **self.verdicts.get(memory["text"], {})}
            labels = {each["text"]: each["id"] for each in memory.get("similar", ())}
            if "other" in verdict:
                verdict["other"] = labels.get(verdict["other"], verdict["other"])
            answers.append(verdict)
        return {"memories": answers}

    @property
    def asked(self):
        """The data of each call."""
        return [json.loads(body["messages"][1]["content"]) for body in self.server.chats]


@pytest.fixture
def judge(chat_model):
    return Judge(chat_model)


@pytest.fixture
def now(team, agent):
    """`now(memory)` is that memory once all jobs have run."""

    def read(memory):
        team.run_jobs()
        return agent.get(f"/memories/{memory['id']}")

    return read
