"""An OpenAI-compatible chat model on loopback, which answers as a test says and keeps its prompts."""

import json
from typing import NamedTuple
from uuid import uuid4

from tests.loopback import LoopbackServer, Reply


class Calls(NamedTuple):
    tool: str
    arguments: dict


class ChatModel(LoopbackServer):
    """`answer` is a function from the prompt to a text, or to `Calls`."""

    def reset(self):
        self.prompts, self.bodies = [], []
        self.answer = lambda prompt: "Noted."
        self.script("/v1/chat/completions", self._chat)
        self.script("/v1/responses", self._response)

    def answer_in_turn(self, *answers):
        waiting = list(answers)
        self.answer = lambda prompt: waiting.pop(0) if len(waiting) > 1 else waiting[0]

    def _ask(self, body, messages):
        self.bodies.append(body)
        self.prompts.append("\n".join(_text(each.get("content") or each.get("output")) for each in messages))
        return self.answer(self.prompts[-1])

    def _chat(self, request):
        answer = self._ask(body := request.json(), body["messages"])
        message, reason = {"role": "assistant", "content": answer}, "stop"
        if isinstance(answer, Calls):
            call = {"id": uuid4().hex, "type": "function", "function": _function(answer)}
            message, reason = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
        choice = {"index": 0, "message": message, "finish_reason": reason}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        head = {"id": "chat", "object": "chat.completion", "created": 0, "model": body["model"]}
        return _reply(head | {"choices": [choice], "usage": usage})

    def _response(self, request):
        body = request.json()
        said = [{"content": body["input"]}] if isinstance(body["input"], str) else body["input"]
        answer = self._ask(body, [{"content": body.get("instructions")}, *said])
        if isinstance(answer, Calls):
            item = {"type": "function_call", "call_id": uuid4().hex, **_function(answer)}
        else:
            text = {"type": "output_text", "text": answer, "annotations": []}
            item = {"type": "message", "role": "assistant", "content": [text]}
        head = {"id": "response", "object": "response", "created_at": 0, "model": body["model"], "status": "completed"}
        return _reply(head | {"output": [item | {"id": uuid4().hex, "status": "completed"}]})


def _reply(body):
    # The Agents SDK shares one pool, where a kept connection would outlive its test's event loop.
    return Reply.json(body, headers={"Connection": "close"})


def _function(call):
    return {"name": call.tool, "arguments": json.dumps(call.arguments)}


def _text(content):
    return "\n".join(part.get("text", "") for part in content) if isinstance(content, list) else content or ""
