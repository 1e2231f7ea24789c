"""The names that a caller may ask for."""

from typing import Any

from console.gateway.errors import GatewayError
from routing.scoring.decision import key_of, provider_of
from routing.scoring.snapshot import AUTO, Snapshot


def callable_names(snapshot: Snapshot) -> list[str]:
    """`auto`, the aliases, and each model by its shortest name."""
    names = snapshot.names
    return [
        AUTO,
        *(name for name, target in names.items() if name != target or names.get(key_of(name)) != name),
    ]


def models(snapshot: Snapshot, wanted: str) -> dict[str, Any]:
    """One name if it is given, and otherwise all."""
    names = {AUTO: AUTO, **snapshot.names}

    def entry(name: str) -> dict[str, Any]:
        owner = "pointsman" if names[name] == AUTO else provider_of(names[name])
        for_anthropic = {"type": "model", "display_name": name}
        return {"id": name, "object": "model", "created": 0, "owned_by": owner} | for_anthropic

    if not wanted:
        listed = [entry(name) for name in callable_names(snapshot)]
        return {"object": "list", "data": listed, "has_more": False}
    if wanted not in names:
        raise GatewayError(404, "model_not_found", f"No enabled model or alias is named “{wanted}”.")
    return entry(wanted)
