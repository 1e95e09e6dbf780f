"""Knows other platforms' exports by their field names, so that they are refused and not misread as logs."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from ...errors import BadInput

_SIGNATURES = {
    "Langfuse": (
        "trace observations",
        "observations input",
        "htmlPath",
        "bookmarked input",
        "traceId parentObservationId",
    ),
    "Jaeger": ("traceID spans", "spanID operationName"),
    "Zipkin": ("traceId localEndpoint", "traceId id timestamp duration tags"),
    "Phoenix": ("context.span_id", "context span_kind"),
    "OpenTelemetry": (
        "resourceSpans",
        "scopeSpans",
        "instrumentationLibrarySpans",
        "traceId spanId attributes",
        "context parent_id attributes",
    ),
}
"""Any one of these sets of fields gives a platform away."""
_DEEPEST_WRAPPING = 4


class ForeignFormat(BadInput):
    def __init__(self, path: Path, platform: str) -> None:
        super().__init__(
            f"{path} is in {platform}'s format, not LangSmith's. An online evaluator reads runs as LangSmith stores "
            "them, so trace the application there: with the LangSmith SDK, or by setting "
            "OTEL_EXPORTER_OTLP_ENDPOINT=https://api.smith.langchain.com/otel (or your region's host) and "
            'OTEL_EXPORTER_OTLP_HEADERS="x-api-key=KEY,Langsmith-Project=NAME". Then use --project NAME.'
        )


def _plain(names: Collection[str]) -> frozenset[str]:
    """The same in camel case and in snake case."""
    return frozenset(name.replace("_", "").lower() for name in names)


_FIELD_SETS = [(platform, _plain(fields.split())) for platform, sets in _SIGNATURES.items() for fields in sets]


def platform_with(keys: Collection[str]) -> str | None:
    names = _plain(keys)
    return next((platform for platform, fields in _FIELD_SETS if fields <= names), None)


def platform_of(value: Any, depth: int = 0) -> str | None:
    if depth > _DEEPEST_WRAPPING:
        return None
    if isinstance(value, list) and value:
        return platform_of(value[0], depth + 1)
    if not isinstance(value, dict) or "inputs" in value or "run_type" in value:
        return None
    inner = (platform_of(item, depth + 1) for item in value.values())
    return platform_with(value) or next(filter(None, inner), None)
