"""GitHub's published API description: it checks our requests, and completes and checks the fake's replies."""

import json
from functools import cache

from tests.support.repos import ROOT

PACKAGES = ROOT / "tests" / "npm" / "github" / "node_modules" / "@octokit"
_FILLERS = {"string": "x", "integer": 1, "number": 1, "boolean": False, "array": []}


@cache
def _description():
    return json.loads((PACKAGES / "openapi" / "generated" / "api.github.com.json").read_bytes())


def _plain(node):
    """JSON Schema for an OpenAPI 3.0 schema: references followed, and `nullable` spelled out."""
    if isinstance(node, list):
        return [_plain(item) for item in node]
    if not isinstance(node, dict):
        return node
    if isinstance(node.get("$ref"), str):
        return _referenced(node["$ref"])
    plain = {key: _plain(value) for key, value in node.items() if key not in ("example", "examples")}
    return {"anyOf": [plain, {"type": "null"}]} if node.get("nullable") is True else plain


@cache
def _referenced(reference):
    node = _description()
    for part in reference.split("/")[1:]:
        node = node[part]
    return _plain(node)


def _completed(schema, value):
    """`value`, with a filler for each required field that the fake has no use for."""
    if value is None:
        return None
    for part in schema.get("allOf", []) + (schema.get("anyOf") or schema.get("oneOf") or [])[:1]:
        value = _completed(part, value)
    if isinstance(value, list):
        return [_completed(schema.get("items", {}), item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = schema.get("properties", {})
    missing = {
        name: _filler(fields.get(name, {})) for name in schema.get("required", ()) if name not in value
    }
    return {name: _completed(fields.get(name, {}), item) for name, item in (missing | value).items()}


def _filler(schema):
    if {"type": "null"} in schema.get("anyOf", ()):
        return None
    if choices := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return _filler(choices[0])
    if schema.get("format") == "date-time":
        return "2020-01-01T00:00:00Z"
    return schema["enum"][0] if "enum" in schema else _FILLERS.get(schema.get("type"), {})


def _faults(schema, value):
    from jsonschema import Draft4Validator

    return [
        f"{error.json_path}: {error.message[:300]}" for error in Draft4Validator(schema).iter_errors(value)
    ]


class Operation:
    def __init__(self, method, template):
        self._spec = _plain(_description()["paths"][template][method.lower()])
        self._seen = {}

    def request_faults(self, query, body):
        known = {p["name"]: p["schema"] for p in self._spec.get("parameters", ()) if p["in"] == "query"}
        faults = [f"unknown parameter {name}" for name in query if name not in known]
        for name in query.keys() & known.keys():
            faults += _faults(
                known[name], int(query[name]) if known[name].get("type") == "integer" else query[name]
            )
        wanted = self._spec.get("requestBody", {})
        if body is None:
            return faults + ["the body is missing"] * wanted.get("required", False)
        return faults + _faults(wanted["content"]["application/json"]["schema"], body)

    def reply(self, status, value):
        """The whole reply, and what is wrong with it."""
        described = self._spec["responses"].get(str(status))
        if described is None:
            return value, [f"status {status} is not described"]
        key = status, json.dumps(value)
        if key not in self._seen:
            schema = described.get("content", {}).get("application/json", {}).get("schema", {})
            whole = _completed(schema, value)
            self._seen[key] = whole, _faults(schema, whole)
        return self._seen[key]


operation = cache(Operation)
