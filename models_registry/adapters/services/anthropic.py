from urllib.parse import urlencode

from models_registry.adapters.answer import loads
from models_registry.adapters.base import Document, Endpoint, Fetch, HttpRequest, Listed, Prompt, Wire
from models_registry.adapters.services.openai import day_of
from models_registry.adapters.wires.messages import MessagesWire

VERSION = "2026-10-21"
MOST_PAGES = 100
CAPABILITIES = {"json_mode": "structured_outputs", "vision": "image_input"}


class Anthropic:
    def wire(self, prompt: Prompt) -> Wire:
        return MessagesWire()

    def request_to(
        self, endpoint: Endpoint, path: str, body: bytes | None, prompt: Prompt | None = None
    ) -> HttpRequest:
        """A Messages client's own version and betas go with its request."""
        headers = {"Content-Type": "application/json", "anthropic-version": VERSION}
        if endpoint.api_key:
            headers["x-api-key"] = endpoint.api_key
        return HttpRequest(
            endpoint.base_url + path,
            headers | (prompt.origin.headers if prompt and prompt.origin else {}),
            body,
        )

    async def list_models(self, endpoint: Endpoint, fetch: Fetch) -> list[Listed]:
        models: list[Listed] = []
        query: Document = {"limit": 1000}
        for _ in range(MOST_PAGES):
            page = loads(await fetch(self.request_to(endpoint, f"/models?{urlencode(query)}", None)))
            models += [listed(entry) for entry in page["data"] if entry.get("lifecycle") != "retired"]
            if not page.get("has_more"):
                return models
            query["after_id"] = page["last_id"]
        raise ValueError("The list has no end")

    def credential_probe(self, endpoint: Endpoint) -> HttpRequest:
        return self.request_to(endpoint, "/messages", b"{}")


def listed(entry: Document) -> Listed:
    facts: Document = {"max_output": entry["max_tokens"]} if entry.get("max_tokens") else {}
    if isinstance(can := entry.get("capabilities"), dict):
        more = [name for name, its_name in CAPABILITIES.items() if (can.get(its_name) or {}).get("supported")]
        facts["capabilities"] = ["streaming", "tools", *more]
    return Listed(entry["id"] + "", entry.get("max_input_tokens"), day_of(entry.get("retires_at")), facts)
