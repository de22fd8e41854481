"""The routes as an OpenAPI document, made from the types that check requests and hold answers."""

from collections.abc import Sequence
from importlib import metadata
from typing import Any

import msgspec

from footfall.server import answers, limits
from footfall.server.asgi import Route

_JSON = "application/json"
_FAILURES = {
    "400": "The request is not valid.",
    "401": "The token is missing or wrong.",
    "403": "The token lacks this route's scope.",
    "404": "The analysis has no model for this route.",
    "408": "The body came too slowly.",
    "413": "The body, or the batch, is too large.",
    "503": "The server is overloaded, or cannot store. Send the request again.",
}
_ID = {
    "name": "id",
    "in": "path",
    "required": True,
    "description": "The visitor's id, as in your logs.",
    "schema": {"type": "string", "minLength": 1, "maxLength": limits.ID_LENGTH},
}


def openapi(routes: Sequence[Route]) -> dict[str, Any]:
    used = (each for route in routes for each in (route.answer, route.body, route.query))
    types = [answers.Failure, *(each for each in used if each and not isinstance(each, str))]
    schemas, components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )

    def content(kind: Any) -> dict[str, Any]:
        if isinstance(kind, str):
            return {kind: {"schema": {"type": "string"}}}
        return {_JSON: {"schema": schemas[types.index(kind)]}}

    paths: dict[str, dict[str, Any]] = {}
    for route in routes:
        responses = {"200": {"description": "Done.", "content": content(route.answer)}}
        if route.method == "DELETE":
            responses["202"] = {"description": "Partly done.", "content": content(route.answer)}
        for status, meaning in _FAILURES.items() if route.scope else ():
            responses[status] = {"description": meaning, "content": content(answers.Failure)}
        if route.when_locked is not None:
            responses["401"]["content"] = content(route.answer)
        asked = components[route.query.__name__]["properties"] if route.query else {}
        operation: dict[str, Any] = {
            "operationId": route.handle.__name__,
            "summary": route.handle.__doc__,
            "description": f"Scope: {route.scope or 'needs no token'}.",
            "security": [{"token": []}] if route.scope else [],
            "parameters": [_ID] * ("{id}" in route.path)
            + [{"name": name, "in": "query", "schema": schema} for name, schema in asked.items()],
            "responses": responses,
        }
        if route.body is not None:
            operation["requestBody"] = {"required": True, "content": content(route.body)}
        paths.setdefault(route.path, {})[route.method.lower()] = operation
    bearer = {"token": {"type": "http", "scheme": "bearer"}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "footfall", "version": metadata.version("footfall")},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": bearer},
    }
