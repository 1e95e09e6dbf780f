"""Tells apart the folders that share a project, and the working copies of each, so that none prunes another's work.

The marks are hashes, since LangSmith shows them to the whole workspace.
"""

import re
import subprocess
from pathlib import Path

from ..common.records import Json, fingerprint
from ..workspace.evaluators import FOLDER, WRITER

UPLOAD = "upload"
"""The writer of an evaluator that came from no `rules.yaml`."""


def marks_for(folder: Path | None) -> Json:
    """What an evaluator records of the folder that lists it."""
    return {FOLDER: mark_of(folder), WRITER: working_copy_of(folder)} if folder else {WRITER: UPLOAD}


def mark_of(folder: Path) -> str:
    """The same in every clone of a repository."""
    origin = git(folder, "remote", "get-url", "origin")
    if not origin:
        return fingerprint(str(folder.resolve()))
    owner_and_name = re.split("[/:]", origin.lower().removesuffix("/").removesuffix(".git"))[-2:]  # by HTTPS or SSH
    return fingerprint(owner_and_name, git(folder, "rev-parse", "--show-prefix"))


def working_copy_of(folder: Path) -> str:
    """Teammates' containers often have the same paths."""
    return fingerprint(str(folder.resolve()), git(folder, "config", "user.email"))


def git(folder: Path, *arguments: str) -> str:
    """What it prints. Empty if it has no answer, as outside a repository or where git is not installed."""
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").rstrip()
