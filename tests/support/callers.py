"""One conversation in each official SDK, carried on as their manuals show."""

import json
from typing import NamedTuple

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
STRICT = SCHEMA | {"additionalProperties": False}
PICTURE = "iVBORw0KGgo="
SYSTEM, QUESTION = "Be brief.", "What is the weather?"


class Heard(NamedTuple):
    text: str
    calls: list  # each with its ID, name and arguments
    tokens: tuple  # in, cached and out


class ChatCaller:
    def __init__(self, sdks):
        self.sdk = sdks[0].chat.completions
        self.history = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": QUESTION}]

    def show_picture(self):
        self.history.append(
            {
                "role": "user",
                "content": [{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PICTURE}"}}],
            }
        )

    def ask(self, model, streamed=False, tools=False, structured=False, **more):
        request = {"model": model, "messages": self.history, "max_tokens": 50, **more}
        if tools:
            request["tools"] = [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}]
        if structured:
            request["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "place", "schema": STRICT},
            }
        if streamed:
            with self.sdk.stream(**request, stream_options={"include_usage": True}) as events:
                reply = events.get_final_completion()
        else:
            reply = self.sdk.create(**request)
        message, usage = reply.choices[0].message, reply.usage
        calls = [
            (each.id, each.function.name, json.loads(each.function.arguments))
            for each in message.tool_calls or ()
        ]
        unsent = {"reasoning_content": True, "tool_calls": {"__all__": {"index"}}}
        self.history = [*self.history, message.model_dump(exclude_none=True, exclude=unsent)]
        self.history += [{"role": "tool", "tool_call_id": each[0], "content": "Sunny"} for each in calls]
        return Heard(
            message.content,
            calls,
            (usage.prompt_tokens, usage.prompt_tokens_details.cached_tokens, usage.completion_tokens),
        )


class MessagesCaller:
    def __init__(self, sdks):
        self.sdk, self.history = sdks[1].messages, [{"role": "user", "content": QUESTION}]

    def show_picture(self):
        self.history.append(
            {
                "role": "user",
                "content": [
                    {
                        "type": "image",
                        "source": {"type": "base64", "media_type": "image/png", "data": PICTURE},
                    }
                ],
            }
        )

    def ask(self, model, streamed=False, tools=False, structured=False, **more):
        request = {"model": model, "system": SYSTEM, "messages": self.history, "max_tokens": 50, **more}
        if tools:
            request["tools"] = [{"name": "weather", "input_schema": SCHEMA}]
        if structured:
            request["output_config"] = {"format": {"type": "json_schema", "schema": STRICT}}
        if streamed:
            with self.sdk.stream(**request) as events:
                reply = events.get_final_message()
        else:
            reply = self.sdk.create(**request)
        calls = [(each.id, each.name, each.input) for each in reply.content if each.type == "tool_use"]
        results = [{"type": "tool_result", "tool_use_id": each[0], "content": "Sunny"} for each in calls]
        self.history = [
            *self.history,
            {"role": "assistant", "content": reply.content},
            {"role": "user", "content": results or "And?"},
        ]
        usage = reply.usage
        tokens_in = usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens
        text = "".join(each.text for each in reply.content if each.type == "text")
        return Heard(text, calls, (tokens_in, usage.cache_read_input_tokens, usage.output_tokens))


class ResponsesCaller:
    def __init__(self, sdks):
        self.sdk, self.history = sdks[0].responses, [{"role": "user", "content": QUESTION}]

    def show_picture(self):
        self.history.append(
            {
                "role": "user",
                "content": [
                    {"type": "input_image", "detail": "auto", "image_url": f"data:image/png;base64,{PICTURE}"}
                ],
            }
        )

    def ask(self, model, streamed=False, tools=False, structured=False, **more):
        request = {
            "model": model,
            "instructions": SYSTEM,
            "input": self.history,
            "max_output_tokens": 50,
            "store": False,
            **more,
        }
        if tools:
            request["tools"] = [
                {"type": "function", "name": "weather", "parameters": SCHEMA, "strict": False}
            ]
        if structured:
            request["text"] = {"format": {"type": "json_schema", "name": "place", "schema": STRICT}}
        if streamed:
            with self.sdk.stream(**request) as events:
                reply = events.get_final_response()
        else:
            reply = self.sdk.create(**request)
        calls = [
            (each.call_id, each.name, json.loads(each.arguments))
            for each in reply.output
            if each.type == "function_call"
        ]
        self.history = [*self.history, *(each.model_dump(exclude_none=True) for each in reply.output)]
        self.history += [
            {"type": "function_call_output", "call_id": each[0], "output": "Sunny"} for each in calls
        ]
        usage = reply.usage
        return Heard(
            reply.output_text,
            calls,
            (usage.input_tokens, usage.input_tokens_details.cached_tokens, usage.output_tokens),
        )


CALLERS = {"chat": ChatCaller, "messages": MessagesCaller, "responses": ResponsesCaller}
