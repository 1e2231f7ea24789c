"""Pieces of a chat-completions request."""

from typing import Any

from models_registry.adapters.base import Document


def text_part(text: str) -> Document:
    return {"type": "text", "text": text}


def image_part(url: str, detail: str | None = None) -> Document:
    return {
        "type": "image_url",
        "image_url": present(url=url, detail=detail if detail in ("low", "high") else None),
    }


def file_part(data: str, name: str | None) -> Document:
    return {"type": "file", "file": {"filename": name or "document.pdf", "file_data": data}}


def content_of(parts: list[Document]) -> str | list[Document]:
    """Plain text wherever it can be, because some servers take nothing else."""
    if all(part["type"] == "text" for part in parts):
        return "\n\n".join([part["text"] for part in parts])
    return parts


def tool_result(call_id: str, parts: list[Document]) -> tuple[Document, list[Document]]:
    """A tool's message holds only text, so the rest is for a user's message after it."""
    texts = [part for part in parts if part["type"] == "text"]
    message = {"role": "tool", "tool_call_id": call_id, "content": content_of(texts)}
    return message, [part for part in parts if part["type"] != "text"]


def function_tool(tool: Document, parameters: Any) -> Document:
    fields = present(
        description=tool.get("description"), parameters=parameters, strict=tool.get("strict") or None
    )
    return {"type": "function", "function": {"name": tool["name"]} | fields}


def forced(name: str) -> Document:
    return {"type": "function", "function": {"name": name}}


def present(**fields: Any) -> Document:
    return {name: value for name, value in fields.items() if value is not None and value != []}
