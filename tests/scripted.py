"""An OpenAI-compatible server on loopback, and fixtures that make it a team's provider through the API.

def test_facts_are_extracted(agent, chat_model):
    chat_model.answer(failure(429, retry_after=30), {"facts": ["Lan lives in Huế."]})
    ...
    assert "Huế" in chat_model.prompts[-1]
"""

import json
import re
import zlib

import numpy as np
import pytest

from tests.loopback import LoopbackServer, Reply

KEY = "sk-scripted-7f3a9c2e51b84d60"
CHAT = "/v1/chat/completions"
EMBEDDINGS = "/v1/embeddings"
INPUT_TOKENS, OUTPUT_TOKENS = 100, 20


def says(content, *, finish_reason="stop", delay=0, tokens=(INPUT_TOKENS, OUTPUT_TOKENS)):
    """A chat completion. Content that is no string goes out as JSON."""
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    usage = tokens and {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)}
    return Reply.json({"object": "chat.completion", "choices": [choice], "usage": usage}, delay=delay)


def cut_off(text):
    return says(text, finish_reason="length")


def failure(status, message="Scripted failure.", *, code=None, retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Reply.json({"error": {"message": message, "code": code}}, status=status, headers=headers)


def hang():
    """No answer until the test ends. Shorten the wait with `settings.CHAT_SECONDS` or `EMBEDDING_SECONDS`."""
    return Reply(delay=600)


def word_vector(text, dimensions):
    """Texts that share words lie close. The length is not 1, as with some real providers."""
    vector = np.full(dimensions, 0.001)
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % dimensions] += 1
    return vector.tolist()


def prompt_of(body):
    return "\n".join(message["content"] for message in body["messages"])


class ScriptedProvider(LoopbackServer):
    """Until told otherwise, its chat model answers `{}`, and its embedder gives `word_vector`s of `dimensions`.

    `synonyms` maps a word to one that the embedder takes for the same, which no keyword search does.
    """

    def __init__(self):
        super().__init__()
        self.base_url = self.url("/v1")
        self.dimensions = 768
        self.synonyms = {}
        self.answer({})
        self.embed()

    def serve(self, team, kind, name=None, **fields):
        """Become a provider of the team's: its default, unless `default=False`."""
        body = {"kind": kind, "base_url": self.base_url, "model": f"scripted-{kind}", "api_key": KEY, "default": True}
        return team.admin.put(f"/providers/{name or kind}", body | fields)

    def answer(self, *answers):
        """Give each answer in turn, and then keep to the last.

        An answer is text, a JSON value, a `Reply`, or a function from the request's JSON body to one of those.
        """

        def reply_with(answer):
            def reply(request):
                given = answer(request.json()) if callable(answer) else answer
                return given if isinstance(given, Reply) else says(given)

            return reply

        self.script(CHAT, *map(reply_with, answers))

    def embed(self, *first):
        """Give these replies, and vectors after them."""
        self.script(EMBEDDINGS, *first, self.vectors)

    def stop_embedding(self, reply):
        """Keep to this reply until `embed()` is called."""
        self.script(EMBEDDINGS, reply)

    def vectors(self, request):
        body = request.json()
        texts = [re.sub(r"\w+", lambda word: self.synonyms.get(word[0], word[0]), text) for text in body["input"]]
        length = body.get("dimensions", self.dimensions)
        data = [{"index": index, "embedding": word_vector(text, length)} for index, text in enumerate(texts)]
        return Reply.json({"data": data, "usage": {"prompt_tokens": sum(len(text.split()) for text in texts)}})

    @property
    def chats(self):
        """The body of each chat request."""
        return [request.json() for request in self.requests if request.path == CHAT]

    @property
    def prompts(self):
        """The messages of each chat request, as one text."""
        return [prompt_of(body) for body in self.chats]

    @property
    def embeddings(self):
        """The body of each embedding request."""
        return [request.json() for request in self.requests if request.path == EMBEDDINGS]

    @property
    def embedded(self):
        return [text for body in self.embeddings for text in body["input"]]


@pytest.fixture
def scripted(settings):
    """A server that tenants may call, and that is nobody's provider yet."""
    with ScriptedProvider() as server:
        settings.ALLOWED_PRIVATE_HOSTS = [*settings.ALLOWED_PRIVATE_HOSTS, server.host]
        yield server


@pytest.fixture
def chat_model(team, scripted):
    """The server, as the team's default chat model, named `chat`."""
    scripted.serve(team, "chat")
    return scripted


@pytest.fixture
def embedding_model(team, scripted):
    """The server, as the team's default embedder, named `embedding`."""
    scripted.serve(team, "embedding")
    return scripted
