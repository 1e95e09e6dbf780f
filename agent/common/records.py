"""The base of every record that is stored, shown or sent."""

import hashlib
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_json

type Json = dict[str, Any]


class Data(BaseModel):
    # A command uses few of the records, so building each on first use shortens start-up.
    model_config = ConfigDict(defer_build=True)


def fingerprint(*values: object) -> str:
    return hashlib.sha256(to_json(values)).hexdigest()[:16]


def explain(error: ValidationError) -> str:
    """Pydantic's complaints on one line, without its links and echoed input."""
    complaints = [(".".join(map(str, e["loc"])), e["msg"].removeprefix("Value error, ")) for e in error.errors()]
    return "; ".join(f"{field}: {message}" if field else message for field, message in complaints)
