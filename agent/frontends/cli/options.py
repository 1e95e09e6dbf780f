"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Project = Annotated[str | None, Option(metavar="NAME", help="A LangSmith project.")]
Dataset = Annotated[str | None, Option(metavar="NAME", help="A LangSmith dataset.")]
Traces = Annotated[Path | None, Option(metavar="PATH", help="A file or folder of exported runs. Needs no account.")]
File = Annotated[Path, Argument(help="Code (.py, .js, .ts) or a judge (.yaml).")]
Function = Annotated[str | None, Option(metavar="NAME", help="Which function of the file.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Go ahead without asking.")]
JudgeYes = Annotated[bool, Option("--yes", "-y", help="Run a judge that costs over $1 without asking.")]
PassAt = Annotated[float | None, Option(metavar="X", help="The worst score that passes.")]
DryRun = Annotated[bool, Option("--dry-run", help="Do everything but write to LangSmith.")]
Html = Annotated[Path | None, Option(metavar="FILE", help="Also write the report as a web page.")]
AsJson = Annotated[bool, Option("--json", help="One JSON document on standard output, all else on standard error.")]
Filter = Annotated[str | None, Option("--filter", metavar="F", help='The runs to score, such as eq(name, "book").')]
Better = Annotated[Literal["higher", "lower"] | None, Option(help="Which end of the score is good.")]
Failing = Annotated[list[str] | None, Option(metavar="CATEGORY", help="A category that is a failure. Repeatable.")]
