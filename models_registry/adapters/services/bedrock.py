"""Amazon Bedrock. Its secret is an API key, or an access key as `ID:SECRET` or `ID:SECRET:TOKEN`."""

import asyncio
from functools import cache
from typing import Any
from urllib.parse import quote

from yarl import URL
lazy from botocore.auth import SigV4Auth
lazy from botocore.awsrequest import AWSRequest
lazy from botocore.credentials import Credentials
lazy from botocore.exceptions import BotoCoreError, ClientError
lazy from botocore.session import Session

from models_registry.adapters.answer import loads
from models_registry.adapters.base import (
    Document,
    Endpoint,
    Fetch,
    HttpRequest,
    Listed,
    Prompt,
    ProviderError,
    Wire,
)
from models_registry.adapters.services.openai import day_of
from models_registry.adapters.wires.converse import ConverseWire

MOST_PAGES = 100


class Bedrock:
    def wire(self, prompt: Prompt) -> Wire:
        return ConverseWire()

    def request_to(
        self, endpoint: Endpoint, path: str, body: bytes | None, prompt: Prompt | None = None
    ) -> HttpRequest:
        """Models are listed on another host than they are called on."""
        base = endpoint.base_url if body else endpoint.base_url.replace("//bedrock-runtime", "//bedrock")
        return HttpRequest(base + path, {"Content-Type": "application/json"}, body)

    async def list_models(self, endpoint: Endpoint, fetch: Fetch) -> list[Listed]:
        async def get(path: str) -> Any:
            return loads(await fetch(self.request_to(endpoint, path, None)))

        bases = {each["modelId"]: each for each in (await get("/foundation-models"))["modelSummaries"]}
        callable_as = {
            key: each for key, each in bases.items() if "ON_DEMAND" in each.get("inferenceTypesSupported", ())
        }
        token = ""
        for _ in range(MOST_PAGES):
            page = await get(f"/inference-profiles?maxResults=1000{token}")
            for profile in page.get("inferenceProfileSummaries", ()):
                if profile.get("type") != "APPLICATION":
                    key = profile["inferenceProfileId"]
                    callable_as[key] = bases.get(key.partition(".")[2], {})
            if not page.get("nextToken"):
                return [
                    listed(key, each)
                    for key, each in callable_as.items()
                    if "TEXT" in each.get("outputModalities", ["TEXT"])
                ]
            token = f"&nextToken={quote(page['nextToken'], safe='')}"
        raise ValueError("The list has no end")

    def credential_probe(self, endpoint: Endpoint) -> HttpRequest:
        return self.request_to(endpoint, "/model/none/converse", b"{}")


def listed(key: str, summary: Document) -> Listed:
    return Listed(key, retires_on=day_of((summary.get("modelLifecycle") or {}).get("endOfLifeTime")))


async def signed(endpoint: Endpoint, request: HttpRequest) -> HttpRequest:
    url = URL(request.url, encoded=True)  # what is signed must be what is sent
    if not endpoint.ambient_credentials and ":" not in endpoint.api_key:
        return HttpRequest(
            url, request.headers | {"Authorization": f"Bearer {endpoint.api_key}"}, request.body
        )
    return HttpRequest(url, await asyncio.to_thread(signature, endpoint, request), request.body)


def signature(endpoint: Endpoint, request: HttpRequest) -> dict[str, str]:
    try:
        found = (
            ambient_session().get_credentials()
            if endpoint.ambient_credentials
            else Credentials(*endpoint.api_key.split(":", 2))
        )
        if found is None:
            raise ProviderError("denied")
        credentials = found.get_frozen_credentials()
    except BotoCoreError, ClientError:
        raise ProviderError("denied") from None
    draft = AWSRequest("GET" if request.body is None else "POST", request.url, request.headers, request.body)
    SigV4Auth(credentials, "bedrock", endpoint.region).add_auth(draft)
    return dict(draft.headers)


@cache
def ambient_session() -> Any:
    return Session()
