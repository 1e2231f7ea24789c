"""A chat request as programs to paste. Whatever it holds is quoted for each language."""

import json
import shlex
from typing import Any, NamedTuple

from models_registry.adapters.base import ChatBody

KEY_VARIABLE = "POINTSMAN_API_KEY"


class Snippet(NamedTuple):
    language: str
    needs: str
    code: str


def snippets(url: str, body: ChatBody) -> list[Snippet]:
    return [
        Snippet("curl", "", curl(url, body)),
        Snippet("Python", "pip install openai", python(url, body)),
        Snippet("TypeScript", "npm install openai", typescript(url, body)),
    ]


def literal(value: Any) -> str:
    """JSON made of texts reads the same in Python and TypeScript."""
    return json.dumps(value, ensure_ascii=False)


def curl(url: str, body: ChatBody, key: str = f"${KEY_VARIABLE}") -> str:
    fields = ",\n".join(f"    {literal(name)}: {literal(value)}" for name, value in body.items())
    document = f"{{\n{fields}\n  }}"
    return f"""\
curl {shlex.quote(f"{url}/v1/chat/completions")} \\
  -H "Authorization: Bearer {key}" \\
  -H "Content-Type: application/json" \\
  -d {shlex.quote(document)}"""


def python(url: str, body: ChatBody) -> str:
    hints = f"\n    extra_body={literal({'routing': body['routing']})}," if "routing" in body else ""
    return f"""\
import os

from openai import OpenAI

client = OpenAI(base_url={literal(f"{url}/v1")}, api_key=os.environ["{KEY_VARIABLE}"])
reply = client.chat.completions.create(
    model={literal(body["model"])},
    messages={literal(body["messages"])},{hints}
)
print(reply.model, reply.choices[0].message.content)"""


def typescript(url: str, body: ChatBody) -> str:
    # The SDK's types know no `routing`, so the hints go in headers.
    headers = {
        f"X-Pointsman-{name.title().replace('_', '-')}": hint
        for name, hint in body.get("routing", {}).items()
    }
    options = f"\n  {{ headers: {literal(headers)} }}," if headers else ""
    return f"""\
import OpenAI from "openai";

// Left undefined, the SDK would send OPENAI_API_KEY instead.
const apiKey = process.env.{KEY_VARIABLE} ?? "";
const client = new OpenAI({{ baseURL: {literal(f"{url}/v1")}, apiKey }});
const reply = await client.chat.completions.create(
  {{
    model: {literal(body["model"])},
    messages: {literal(body["messages"])},
  }},{options}
);
console.log(reply.model, reply.choices[0].message.content);"""
