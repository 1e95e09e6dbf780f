"""Tells the folders that share a project apart, so that none prunes another's evaluators."""

import re
import subprocess
from pathlib import Path

from ..common.records import fingerprint


def mark_of(folder: Path) -> str:
    """The same in every clone of a repository. It is a hash, since LangSmith shows it to the whole workspace."""
    folder = folder.resolve()
    try:
        origin, place = _git(folder, "remote", "get-url", "origin"), _git(folder, "rev-parse", "--show-prefix")
    except (OSError, subprocess.CalledProcessError):
        return fingerprint(str(folder))
    owner_and_name = re.split("[/:]", origin.lower().removesuffix("/").removesuffix(".git"))[-2:]  # by HTTPS or SSH
    return fingerprint(owner_and_name, place)


def _git(folder: Path, *arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return done.stdout.decode(errors="replace").strip()
