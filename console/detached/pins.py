"""Where prompts and credentials may go is for the gateway's own environment to say, not the console."""

import re
import shlex
from collections import Counter
from collections.abc import Mapping

import msgspec
from msgspec.structs import fields, replace

from console.detached.messages import Lack
from console.gateway.controls import Controls
from models_registry.adapters import KINDS
from models_registry.adapters.base import Endpoint
from models_registry.proxies import proxy_for

NONE = "none"  # as a credential, the provider takes none; as a pin, it is left out on purpose
AMBIENT = "ambient"  # as Bedrock's credential: those of this machine
NOT_SETTINGS = ("kind", "base_url", "api_key", "proxy", "timeout_seconds", "ambient_credentials")


def variables(provider: str) -> tuple[str, str]:
    """Those of its pin and its credential. Whatever a console names, no others are read."""
    name = re.sub("[^A-Z0-9]", "_", provider.upper())
    return f"POINTSMAN_PROVIDER_{name}", f"POINTSMAN_KEY_{name}"


def pin_of(endpoint: Endpoint) -> str:
    """Any setting may bear on where a call goes or how it is signed, so each one that is set counts."""
    settings = [
        f"{field.name}={msgspec.json.encode(value, order='deterministic').decode()}".replace('"', "")
        for field in fields(endpoint)
        if field.name not in NOT_SETTINGS and (value := getattr(endpoint, field.name)) != field.default
    ]
    return " ".join([endpoint.kind, endpoint.base_url, *sorted(settings)])


def quoted_pin(endpoint: Endpoint) -> str:
    """People paste it into a shell."""
    return shlex.quote(pin_of(endpoint))


def lack_of(provider: str, endpoint: Endpoint, environment: Mapping[str, str]) -> Lack | None:
    pin, key = (environment.get(name, "").strip() for name in variables(provider))
    pin = pin.strip("'")  # some readers of environment files leave the quotes in
    if endpoint.kind not in KINDS:
        return "unknown_kind"
    if not pin:
        return "unpinned"
    if pin != pin_of(endpoint) or pin.split()[:2] != [endpoint.kind, endpoint.base_url]:
        return "moved"
    unusable = NONE if endpoint.kind == "bedrock" else AMBIENT
    return None if re.fullmatch("[!-~]+", key) and key != unusable else "no_credential"


def localised(controls: Controls, environment: Mapping[str, str]) -> tuple[Controls, dict[str, Lack]]:
    """With this gateway's credentials, and with the models of the providers that it cannot use excluded."""
    endpoints, lacks = {}, dict[str, Lack]()
    sharers = Counter(map(variables, controls.endpoints))
    for name, endpoint in controls.endpoints.items():
        if environment.get(variables(name)[0]) == NONE:
            continue
        if lack := "same_name" if sharers[variables(name)] > 1 else lack_of(name, endpoint, environment):
            lacks[name] = lack
        else:
            key = environment[variables(name)[1]].strip()
            endpoints[name] = replace(
                endpoint,
                api_key="" if key in (NONE, AMBIENT) else key,
                proxy=proxy_for(endpoint.base_url),
                ambient_credentials=key == AMBIENT,
            )
    snapshot, settings = controls.snapshot, controls.snapshot.settings
    models = filter(None, [*snapshot.models.values(), settings.cache.embedder])
    excluded = settings.exclude_models | {model.id for model in models if model.provider not in endpoints}
    snapshot = replace(snapshot, settings=replace(settings, exclude_models=excluded))
    return replace(controls, snapshot=snapshot, endpoints=endpoints), lacks


def explain(provider: str, lack: Lack, endpoint: Endpoint) -> str:
    pin, key = variables(provider)
    agree = f"{pin}={quoted_pin(endpoint)}"
    reasons: dict[Lack, str] = {
        "unpinned": f"the gateway has not agreed to its address. To agree, restart it with {agree}",
        "moved": f"the gateway agreed to another address. If this is right, restart it with {agree}",
        "no_credential": f"the gateway lacks its credential. Set {key}, to “{NONE}” if it takes none.",
        "same_name": f"another provider's name also makes {key}, so they could be given each other's key.",
        "unknown_kind": "this kind of provider needs a newer gateway.",
    }
    return f"{provider} is not used: {reasons[lack]}"
