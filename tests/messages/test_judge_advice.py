"""A judge's placeholders and paths."""

import json
import re

import pytest
import yaml
from support import export, only, shop_runs, write

from evalsmith.backtest.judge.checks import check_mapping
from evalsmith.evaluators.judge_prompt import JudgePrompt
from evalsmith.evaluators.spec import Judge

VARIABLES = {"asked": "input.question", "said": "output.answer"}
VALUES = {"asked": "Is 1 < 2 & {said}?", "said": "It's so."}


def prompt_of(rubric, variables=VARIABLES):
    return JudgePrompt.of(Judge(name="apt", rubric=rubric, variables=variables))


@pytest.mark.parametrize("placeholder", ["{asked}", "{{asked}}", "{{{asked}}}", "{{ asked }}"])
def test_a_mapped_placeholder_is_filled_once_and_marked_as_data(placeholder):
    prompt = prompt_of(f'Read {placeholder} first. Quote {placeholder} as {{{{"a": 1}}}}.')
    (_, system), (_, human) = prompt.render(VALUES)
    assert check_mapping("apt", prompt, shop_runs(3)).problems == []
    assert "Read <asked> first" in system and VALUES["asked"] not in system
    assert f"Read <asked>\n{VALUES['asked']}\n</asked> first" in human and '{{"a": 1}}' in human
    assert [human.count(value) for value in VALUES.values()] == [1, 1]


@pytest.mark.parametrize("placeholder", ["{gold}", "{{gold}}", "{{{gold}}}", "{{gold.answer}}"])
def test_an_unmapped_placeholder_is_a_problem(placeholder):
    problem = only(check_mapping("apt", prompt_of(f"It agrees with {placeholder}."), []).problems)
    assert problem.message == "The variable gold has no mapping."


@pytest.mark.parametrize("text", ['{"ok": {"why": 1}}', "{{}}", r"\d{3}", "{ gold }", "{a, b}"])
def test_other_braces_stay_text(text):
    prompt = prompt_of(f"It looks like {text}.")
    assert text in prompt.render(VALUES)[0][1]
    assert prompt.messages[1][1].startswith("<asked>\n{{{asked}}}\n</asked>\n\n<said>\n{{{said}}}\n</said>\n\nThe data")


def chats(*last):
    return [
        run | {"inputs": {"messages": [{"role": "user", "content": run["inputs"]["question"]}, *last]}}
        for run in shop_runs(4)[1:]
    ]


@pytest.mark.parametrize(
    ("last", "whose"),
    [
        ({"role": "tool", "content": "7"}, "a tool's"),
        ({"role": "user", "content": [{"type": "tool_result", "content": "7"}]}, "a tool's"),
        ({"role": "assistant", "content": "Let me look."}, "the assistant's"),
    ],
)
def test_the_wrong_speaker_is_counted_and_a_path_that_works_is_given(last, whose):
    def warnings(name, path):
        return check_mapping("apt", prompt_of("Apt.", {name: path}), chats(last)).warnings

    warning = only(warnings("question", "input.messages[-1].content"))
    assert f"question (input.messages[-1].content) is {whose} message on 3 of 3 runs" in warning.message
    assert "input.messages[0].content" in warning.fix
    assert warnings("question", "input.messages[0].content") == []
    assert warnings("tool_result", "input.messages[-1].content") == []


def test_inspect_shows_paths_that_a_judge_can_use(cli):
    runs = [run | {"outputs": {"result": json.dumps(run["outputs"])}} for run in shop_runs(4)[1:]]

    def backtest(*paths):
        judge = {"rubric": "Apt.", "variables": {f"part{n}": path for n, path in enumerate(paths)}}
        return cli("backtest", write("apt.yaml", yaml.safe_dump(judge)), "--traces", export(runs))

    shown = cli("inspect", "--traces", export(runs)).text
    paths = re.findall(r"a judge's path is ([\w.]+)", shown)
    assert paths == ["input.question", "output.result"] and "result.answer" not in shown
    assert backtest(*paths).code == 0
    assert "map it to output.result," in backtest("output.result.answer").text
