"""The terminal: what a command shows, asks and reports."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rich.console import Console

from ...common import progress
from ...common.display import Block, Facts, Text, Tone
from ...common.json_pieces import json_pieces
from ...errors import BadInput
from .rendering import render, styled

if TYPE_CHECKING:
    from prompt_toolkit import PromptSession

    from ...steps.questions import Question


class Screen:
    """With `as_json`, standard output gets one document and all else goes to standard error."""

    def __init__(self, as_json: bool) -> None:
        self.as_json, self.has_reported = as_json, False
        self._stdout, self._shown_on = sys.stdout, sys.stderr if as_json else sys.stdout
        self.console = Console(file=self._shown_on, highlight=False)

    @property
    def is_interactive(self) -> bool:
        return sys.stdin.isatty() and self._shown_on.isatty()

    def show(self, *blocks: Block) -> None:
        for block in blocks:
            link = None
            if isinstance(block, Facts) and "link" in block.facts:  # a folded link cannot be followed
                block = block.model_copy(deep=True)
                link = block.facts.pop("link")
            self.console.print(render(block))
            if link:
                self.say(link, "quiet")
            self.console.print()

    def show_paged(self, block: Block) -> None:
        """In the user's pager, if it is taller than their terminal."""
        if self.is_interactive and len(self.console.render_lines(render(block))) > self.console.height:
            # The pager looks at standard output, which a command has redirected.
            with redirect_stdout(self._shown_on), self.console.pager():
                self.show(block)
        else:
            self.show(block)

    def say(self, text: str, tone: Tone = "plain") -> None:
        """One line that is never folded, so that a command or a link in it can be copied."""
        self.console.print(render(Text(text=text, tone=tone)), soft_wrap=True)

    def report(self, document: Any) -> None:
        if self.as_json and not self.has_reported:
            self.has_reported = True
            self._stdout.writelines(json_pieces(document))

    @contextmanager
    def working(self) -> Iterator[None]:
        if not self._shown_on.isatty():
            yield
            return
        with self.console.status("Working") as status, progress.listening(lambda text: status.update(styled(text))):
            yield

    def pose(self, question: "Question") -> None:
        self.console.print(styled(question.text, "bold cyan"))
        if question.one_key:
            self.console.print(styled("  ".join(f"[{o.value[0]}]{o.value[1:]}" for o in question.options), "dim"))
            return
        for number, option in enumerate(question.options, start=1):
            self.console.print(styled(f"  {number}. {option.value}") + styled(f"  {option.label}", "dim"))

    def read(self, question: "Question") -> str:
        """Raises EOFError when input ends."""
        text = self._read_keys(question) if self.is_interactive else input()
        self.console.print()
        return text

    def ask[T](self, question: "Question", understand: Callable[[str], T]) -> T:
        """Asks again for as long as `understand` raises ValueError."""
        while True:
            self.pose(question)
            try:
                return understand(self.read(question).strip())
            except ValueError as error:
                self.show(Text(text=str(error), tone="warning"))

    def confirm(self, text: str, *, yes: bool) -> bool:
        """`yes` is the user's own --yes."""
        if yes:
            return True
        from ...steps.questions import Question
        from ...steps.words import parse_approval

        self.require_terminal("To go ahead without being asked, give --yes.")
        return self.ask(Question(key="confirm", text=f"{text} Answer yes or no."), parse_approval)

    def require_terminal(self, otherwise: str) -> None:
        if not self.is_interactive:
            raise BadInput(f"This needs your answer, and there is no terminal to ask in. {otherwise}")

    def _read_keys(self, question: "Question") -> str:
        from prompt_toolkit.formatted_text import FormattedText
        from prompt_toolkit.key_binding import KeyBindings

        keys = KeyBindings()
        for option in question.options if question.one_key else ():
            keys.add(option.value[0])(lambda event, value=option.value: event.app.exit(value))
        hint = ""
        if question.default is not None:
            hint = f"Enter for {question.default}" if question.default else "Enter to skip"
        return self._session.prompt("> ", key_bindings=keys, placeholder=FormattedText([("italic #888888", hint)]))

    @cached_property
    def _session(self) -> "PromptSession[str]":
        from prompt_toolkit import PromptSession
        from prompt_toolkit.output import create_output

        return PromptSession(output=create_output(self._shown_on))
