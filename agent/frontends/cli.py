"""The command line. Each command imports what it needs only when it runs, so that all of them start quickly."""

import atexit
import gc
import io
import os
import sys
import threading
from collections.abc import Callable
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from ..common.background import ABANDONABLE
from ..errors import INTERRUPTED, BadInput, EvalsmithError, InfrastructureError

if TYPE_CHECKING:
    from ..settings import Settings
    from .terminal.screen import Screen


app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)

Project = Annotated[str | None, Option(metavar="NAME", help="A LangSmith project.")]
Dataset = Annotated[str | None, Option(metavar="NAME", help="A LangSmith dataset.")]
Traces = Annotated[Path | None, Option(metavar="PATH", help="A file or folder of exported runs. Needs no account.")]
File = Annotated[Path, Argument(help="Code (.py, .js, .ts) or a judge (.yaml).")]
Function = Annotated[str | None, Option(metavar="NAME", help="Which function of the file.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Go ahead without asking.")]
JudgeYes = Annotated[bool, Option("--yes", "-y", help="Run a judge that costs over $1 without asking.")]
PassAt = Annotated[float | None, Option(metavar="X", help="The lowest score that passes.")]
DryRun = Annotated[bool, Option("--dry-run", help="Do everything but write to LangSmith.")]
Html = Annotated[Path | None, Option(metavar="FILE", help="Also write the report as a web page.")]
AsJson = Annotated[bool, Option("--json", help="One JSON document on standard output, all else on standard error.")]


class Match(StrEnum):
    EXACT, IN_ORDER, ANY_ORDER = "exact", "in-order", "any-order"


def main() -> None:
    try:
        run_command()
    except SystemExit as stop:
        # Python can abort while it shuts down around a thread that is inside a native library.
        if isinstance(stop.code, int) and any(thread.name == ABANDONABLE for thread in threading.enumerate()):
            atexit._run_exitfuncs()
            sys.stdout.flush()
            os._exit(stop.code)
        raise


def run_command() -> None:
    # Imports and traces make many objects that are not garbage; the collector would search them again and again.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("TQDM_DISABLE", "1")  # the SDK's progress bar would fight with ours
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # traces hold text that not every terminal can encode
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("--help", "--version")):
        arguments.insert(0, "chat")
    if "--resume" in arguments:  # the parser has no option with an optional value
        value_at = arguments.index("--resume") + 1
        if value_at == len(arguments) or arguments[value_at].startswith("-"):
            arguments.insert(value_at, "")
    app(arguments, prog_name="evalsmith")


def _run(as_json: bool, command: "Callable[[Screen, Settings], int]") -> None:
    from ..settings import Settings
    from ..traces.masking import visible
    from .terminal.screen import Screen

    screen, settings = Screen(as_json), Settings()
    try:
        settings = Settings.load()
        with redirect_stdout(sys.stderr):  # the user's own agent and evaluators may print
            exit_code = command(screen, settings)
    except (KeyboardInterrupt, EOFError):
        exit_code = INTERRUPTED
        screen.say("Stopped.")
        screen.report({"error": "Stopped."})
    except BrokenPipeError:
        raise  # the reader has all it wants, and the parser exits quietly
    except (EvalsmithError, OSError) as error:
        exit_code = error.exit_code if isinstance(error, EvalsmithError) else InfrastructureError.exit_code
        message = settings.without_keys(str(error))
        typer.echo(f"Error: {visible(message)}", err=True)
        screen.report({"error": message})
    raise typer.Exit(exit_code)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"evalsmith {version('evalsmith')}")
        raise typer.Exit


@app.callback()
def evalsmith(
    _: Annotated[bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")] = False,
) -> None:
    """From LangSmith traces to an evaluator that is backtested, priced and attached.

    With no command, it starts the conversation. Exit codes: 0 done, 1 faults found, 2 bad input, 3 infrastructure.
    """


@app.command()
def chat(
    project: Project = None,
    traces: Traces = None,
    dataset: Dataset = None,
    script: Annotated[Path | None, Option(metavar="FILE", help="Answer from this YAML file.")] = None,
    yes: Annotated[bool, Option("--yes", help="Let the script write. Without this it is a dry run.")] = False,
    dry_run: DryRun = False,
    resume: Annotated[str | None, Option(metavar="[ID]", help="Continue this conversation, or the latest.")] = None,
    as_json: AsJson = False,
) -> None:
    """Build, test and attach an evaluator, in conversation."""

    def command(screen: "Screen", settings: "Settings") -> int:
        if not (settings.api_key or traces or script or resume is not None):
            return _without_key(screen, settings)
        from .commands.chat import chat

        return chat(
            screen,
            settings,
            project=project,
            dataset=dataset,
            traces=traces,
            script_file=script,
            dry_run=dry_run,
            yes=yes,
            resume=resume,
        )

    _run(as_json, command)


def _without_key(screen: "Screen", settings: "Settings") -> int:
    advice = (
        "LANGSMITH_API_KEY is not set. Set it in the environment or in .env, and OPENAI_API_KEY too if a model should "
        "draft evaluators. With no account, read an export with --traces PATH, or run `evalsmith demo`."
    )
    if not screen.is_interactive:
        raise BadInput(advice)
    screen.console.print(advice, end="\n\n", markup=False)
    if not screen.confirm("Try the demo now? It needs no keys.", yes=False):
        return 0
    from .commands.demo import demo

    return demo(screen, settings, auto=False, serve=False)


@app.command()
def demo(
    auto: Annotated[bool, Option("--auto", help="Answer by itself.")] = False,
    serve: Annotated[bool, Option("--serve", help="Only serve the workspace, to try other commands on.")] = False,
    as_json: AsJson = False,
) -> None:
    """Try it on a practice workspace, with no keys."""
    from .commands.demo import demo

    _run(as_json, lambda screen, settings: demo(screen, settings, auto=auto, serve=serve))


@app.command()
def inspect(
    project: Project = None,
    traces: Traces = None,
    dataset: Dataset = None,
    each: Annotated[bool, Option("--each", help="Also give every run's request, answer and tools.")] = False,
    run: Annotated[str | None, Option(metavar="ID", help="Show this run's whole transcript.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what the traces hold, and what is already failing."""
    from ..sources import open_source
    from .commands.inspect import inspect, show_run

    def command(screen: "Screen", settings: "Settings") -> int:
        source = open_source(settings, project, traces, dataset)
        return show_run(screen, settings, source, run, each=each) if run else inspect(screen, source, each=each)

    _run(as_json, command)


@app.command()
def runs(
    project: Project = None,
    traces: Traces = None,
    dataset: Dataset = None,
    search: Annotated[str, Option(metavar="TEXT", help="Words in the transcript, in any letter case.")] = "",
    tool: Annotated[str, Option(metavar="NAME", help="A tool that the run called.")] = "",
    finding: Annotated[str, Option(metavar="KIND", help="A failure from the scan, such as failed_tool.")] = "",
    matching: Annotated[str, Option("--filter", metavar="F", help='A LangSmith filter, such as eq(name, "x").')] = "",
    limit: Annotated[int | None, Option(metavar="N", min=1, help="How many to list: 20, or 1,000 as JSON.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find the runs that meet every condition given."""
    from ..sources import open_source
    from .commands.inspect import find_runs

    def command(screen: "Screen", settings: "Settings") -> int:
        source = open_source(settings, project, traces, dataset)
        return find_runs(
            screen, settings, source, text=search, tool=tool, finding=finding, matching=matching, limit=limit
        )

    _run(as_json, command)


@app.command()
def discover(
    project: Project = None,
    traces: Traces = None,
    dataset: Dataset = None,
    limit: Annotated[int | None, Option(metavar="N", help="How many runs to read: 50 unless given.")] = None,
    more: Annotated[bool, Option("--more", help="Read runs that have not been read before.")] = False,
    html: Html = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Read runs that cost over $1 without asking.")] = False,
    as_json: AsJson = False,
) -> None:
    """Have a model read runs, to find this application's own failures."""
    from ..discovery.discoverer import USUAL_RUNS
    from ..sources import open_source
    from .commands.discover import discover

    def command(screen: "Screen", settings: "Settings") -> int:
        source = open_source(settings, project, traces, dataset)
        runs = USUAL_RUNS if limit is None else limit
        return discover(screen, settings, source, limit=runs, more=more, yes=yes, html=html)

    _run(as_json, command)


@app.command()
def review(
    project: Project = None,
    traces: Traces = None,
    dataset: Dataset = None,
    evaluator: Annotated[Path | None, Option(metavar="FILE", help="Check this evaluator against your labels.")] = None,
    function: Function = None,
    pass_at: PassAt = None,
    limit: Annotated[int | None, Option(metavar="N", help="Runs to test the evaluator on, as in backtest.")] = None,
    mode: Annotated[str | None, Option(metavar="NAME", help="Check the runs of a discovered failure mode.")] = None,
    where: Annotated[
        Literal["page", "terminal"] | None, Option("--in", help="The page, unless this terminal has no browser.")
    ] = None,
    yes: JudgeYes = False,
    as_json: AsJson = False,
) -> None:
    """Read and label runs, in a local page."""
    from ..backtest.setup import set_up_file
    from ..sources import open_source
    from .commands.review import review_evaluator, review_source

    def command(screen: "Screen", settings: "Settings") -> int:
        if evaluator and mode:
            raise BadInput("Give --evaluator or --mode, not both.")
        if not evaluator:
            if (function, pass_at, limit) != (None, None, None):
                raise BadInput("--function, --pass-at and --limit are for an evaluator. Name one with --evaluator.")
            source = open_source(settings, project, traces, dataset)
            return review_source(screen, settings, source, mode=mode, where=where)
        with screen.working():
            test = set_up_file(
                settings, evaluator, project=project, traces=traces, dataset=dataset, function=function,
                pass_at=pass_at, limit=limit,
            )  # fmt: skip
        return review_evaluator(screen, test, where=where, yes=yes)

    _run(as_json, command)


@app.command()
def backtest(
    file: File,
    project: Project = None,
    traces: Traces = None,
    dataset: Dataset = None,
    function: Function = None,
    labels: Annotated[Path | None, Option(metavar="FILE", help="Your own verdicts, as CSV or .xlsx.")] = None,
    save_labels: Annotated[bool, Option("--save-labels", help="Write the labels to NAME.labels.csv.")] = False,
    label: Annotated[bool, Option("--label", help="Label some runs now, one key each.")] = False,
    improve: Annotated[bool, Option("--improve", help="Revise a judge's rubric from its mistakes.")] = False,
    pass_at: PassAt = None,
    limit: Annotated[
        int | None,
        Option(
            metavar="N", help="Runs to test. Code: a whole export, or 200 of a project. A judge: 20, and all labelled."
        ),
    ] = None,
    html: Html = None,
    yes: JudgeYes = False,
    as_json: AsJson = False,
) -> None:
    """Test an evaluator file on real runs."""
    from ..backtest.setup import set_up_file
    from .commands.backtest import backtest

    def command(screen: "Screen", settings: "Settings") -> int:
        with screen.working():
            test = set_up_file(
                settings,
                file,
                project=project,
                traces=traces,
                dataset=dataset,
                function=function,
                labels=labels,
                pass_at=pass_at,
                limit=limit,
            )
        return backtest(screen, test, html=html, label=label, revise=improve, yes=yes, share=save_labels)

    _run(as_json, command)


@app.command("list")
def list_all(as_json: AsJson = False) -> None:
    """List the workspace's evaluators and their rules."""
    from .commands import manage

    _run(as_json, manage.list_all)


@app.command()
def upload(
    file: File,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="Of the evaluator, its rule and its score.")
    ] = None,
    function: Function = None,
    project: Project = None,
    project_id: Annotated[str | None, Option(metavar="ID", help="A LangSmith project, by its id.")] = None,
    dataset: Dataset = None,
    sampling_rate: Annotated[
        str | None,
        Option("--sampling-rate", "--sample-rate", metavar="RATE", help="The share of runs to score: 0.25 or 25%."),
    ] = None,
    trace_filter: Annotated[str | None, Option(metavar="FILTER", help="Only traces whose root matches this.")] = None,
    replace: Annotated[bool, Option("--replace", help="Update the evaluator of this name in place.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Backtest an evaluator file, and attach it."""
    from ..manage import rollout
    from .commands.rollout import carry_out

    def command(screen: "Screen", settings: "Settings") -> int:
        with screen.working():
            upload = rollout.of_upload(
                settings, file, name=name, function=function, project=project, project_id=project_id, dataset=dataset,
                sampling_rate=sampling_rate, trace_filter=trace_filter, replaces=replace,
            )  # fmt: skip
        return carry_out(screen, [upload], dry_run=False, yes=yes)

    _run(as_json, command)


@app.command()
def delete(name_or_id: str, yes: Yes = False, as_json: AsJson = False) -> None:
    """Delete an evaluator and its rules."""
    from .commands import manage

    _run(as_json, lambda screen, settings: manage.delete(screen, settings, name_or_id, yes=yes))


@app.command()
def audit(project: Project = None, as_json: AsJson = False) -> None:
    """Check live evaluators for faults. Writes nothing."""
    from .commands import manage

    _run(as_json, lambda screen, settings: manage.audit(screen, settings, project))


@app.command()
def apply(
    folder: Annotated[Path, Argument(metavar="DIR", help="Holds rules.yaml and the files that it names.")],
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Make the workspace match rules.yaml. Never deletes."""
    from ..manage import rollout
    from .commands.rollout import carry_out

    def command(screen: "Screen", settings: "Settings") -> int:
        with screen.working():
            rollouts = rollout.of_folder(settings, folder, dry_run=dry_run)
        return carry_out(screen, rollouts, dry_run=dry_run, yes=yes)

    _run(as_json, command)


@app.command()
def experiment(
    agent: Annotated[str, Argument(metavar="MODULE:OBJECT", help="A function, an async function or a graph.")],
    dataset: Annotated[str, Option(metavar="NAME", help="A LangSmith dataset.")],
    evaluator: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Runs here, outside the sandbox. Repeatable.")
    ] = None,
    trajectory: Annotated[list[Match] | None, Option(help="Match the tools called with those expected.")] = None,
    prefix: Annotated[str | None, Option(metavar="TEXT", help="Starts the experiment's name.")] = None,
    concurrency: Annotated[int, Option(metavar="N", min=1, max=64, help="Examples at a time.")] = 8,
    yes: Annotated[bool, Option("--yes", "-y", help="Run judges that cost over $1 without asking.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run an agent and evaluators on a dataset."""
    from .commands.experiment import experiment

    def command(screen: "Screen", settings: "Settings") -> int:
        return experiment(
            screen,
            settings,
            agent,
            dataset,
            files=evaluator or [],
            matches=trajectory or [],
            prefix=prefix,
            concurrency=concurrency,
            yes=yes,
        )

    _run(as_json, command)


@app.command()
def mcp(
    folder: Annotated[Path, Option(metavar="DIR", exists=True, file_okay=False, help="The project's folder.")] = Path(),
) -> None:
    """Serve the conversation to an IDE assistant, over stdio."""
    from ..settings import Settings
    from .mcp.server import build_server

    build_server(Settings.load(folder.resolve())).run()


@app.command()
def setup(
    client: Literal["claude-code", "cursor", "vscode", "codex"],
    write: Annotated[bool, Option("--write", help="Merge it into this folder's configuration, with a skill.")] = False,
) -> None:
    """Print the configuration for an IDE assistant."""
    from .mcp.ide_setup import CLIENTS, configuration, install

    def command(screen: "Screen", settings: "Settings") -> int:
        if write:
            screen.say("\n".join(f"Wrote {path}" for path in install(CLIENTS[client], settings.folder)))
        else:
            typer.echo(f"For {CLIENTS[client].file}; --write merges it in:", err=True)
            screen.say(configuration(CLIENTS[client], settings.folder).rstrip())
        return 0

    _run(False, command)
