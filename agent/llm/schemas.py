"""JSON schemas in the form that strict endpoints accept."""

from collections.abc import Collection

from ..common.records import Json

VALUE_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength")
ITEM_COUNTS = ("minItems", "maxItems")


def strict_schema(schema: Json, unenforced: Collection[str] = VALUE_BOUNDS) -> Json:
    """A copy whose objects are closed, with every property required, so that none can have free-form keys.

    The `unenforced` keywords move into the description, where the model still reads them.
    """
    if "$ref" in schema:
        return {"$ref": schema["$ref"]}  # nothing may stand beside a reference
    strict = {key: value for key, value in schema.items() if key != "default" and key not in unenforced}
    if limits := [f"{key}: {schema[key]}" for key in unenforced if key in schema]:
        strict["description"] = f"{schema.get('description', '')} ({', '.join(limits)})".strip()
    for key in ("properties", "$defs"):
        if key in schema:
            strict[key] = {name: strict_schema(part, unenforced) for name, part in schema[key].items()}
    for key in ("anyOf", "allOf"):
        if key in schema:
            strict[key] = [strict_schema(part, unenforced) for part in schema[key]]
    if "items" in schema:
        strict["items"] = strict_schema(schema["items"], unenforced)
    if schema.get("type") == "object" or "properties" in schema:
        properties = strict.get("properties", {})
        strict |= {"properties": properties, "required": list(properties), "additionalProperties": False}
    return strict
