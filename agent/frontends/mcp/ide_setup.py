"""The configuration that lets each IDE assistant start `evalsmith mcp`."""

import json
import sys
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from ...common.files import read_text, write_whole
from ...common.records import Json
from ...errors import BadInput


class Client(NamedTuple):
    file: str
    section: str
    extra: Json
    skills: str


CLIENTS = {
    "claude-code": Client(".mcp.json", "mcpServers", {}, ".claude/skills"),
    "cursor": Client(".cursor/mcp.json", "mcpServers", {}, ".cursor/skills"),
    "vscode": Client(".vscode/mcp.json", "servers", {"type": "stdio"}, ".github/skills"),
    "codex": Client(".codex/config.toml", "mcp_servers", {}, ".agents/skills"),
}


def configuration(client: Client, folder: Path, existing: str = "") -> str:
    """`existing` with evalsmith's entry merged in."""
    is_toml = client.file.endswith(".toml")
    # Full paths, because IDEs start servers with a PATH and in a folder of their own.
    entry = {"command": sys.executable, "args": ["-P", "-m", "evalsmith", "mcp", "--folder", str(folder)]}
    try:
        document: Any = tomlkit.parse(existing) if is_toml else json.loads(existing.strip() or "{}")
        document.setdefault(client.section, {})
        document[client.section]["evalsmith"] = (
            client.extra | dict(document[client.section].get("evalsmith", {})) | entry
        )
    except (ValueError, TypeError, AttributeError) as error:
        raise BadInput(
            f"{client.file} was left as it is, because it has comments or cannot be read ({error}). "
            "Run this without --write, and paste the entry in."
        ) from None
    return tomlkit.dumps(document) if is_toml else json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def install(client: Client, folder: Path) -> list[Path]:
    """The files written. A skill file that is already there is kept."""
    path, skill = folder / client.file, folder / client.skills / "evalsmith" / "SKILL.md"
    write_whole(path, configuration(client, folder, read_text(path) if path.exists() else ""))
    if skill.exists():
        return [path]
    write_whole(skill, files(__package__).joinpath("SKILL.md").read_text(encoding="utf-8"))
    return [path, skill]
