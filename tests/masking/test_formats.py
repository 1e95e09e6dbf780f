"""Each line of `private.txt` marks its private value with «». Each line of `harmless.txt` has none."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ON_TOPIC

from evalsmith.evaluators.catalogue.entries.no_personal_data import no_personal_data
from evalsmith.traces.masking import mask
from evalsmith.traces.masking.placeholders import PLACEHOLDER
from evalsmith.traces.masking.secret_words import CODE_NAMES, LOOSE_PASSWORD_NAMES, PASSWORD_NAMES
from evalsmith.traces.masking.stretches import possibly_private

PRIVATE = Path(__file__).with_name("private.txt").read_text(encoding="utf-8").splitlines()
HARMLESS = Path(__file__).with_name("harmless.txt").read_text(encoding="utf-8").splitlines()
TEXTS = [re.sub("[«»]", "", line) for line in PRIVATE]


@pytest.mark.parametrize("line", PRIVATE)
def test_the_whole_value_is_masked_and_nothing_around_it(line):
    before, value, after = re.split("[«»]", line)
    assert PLACEHOLDER.sub("§", mask(before + value + after)) == PLACEHOLDER.sub("§", f"{mask(before)}§{after}")


@pytest.mark.parametrize("line", HARMLESS)
def test_harmless_text_is_kept(line):
    assert mask(line) == line


@given(st.lists(st.sampled_from(TEXTS + HARMLESS), max_size=5), st.sampled_from(["", " ", ", ", "\n"]))
def test_masking_twice_changes_nothing(lines, separator):
    once = mask(separator.join(lines))
    assert mask(once) == once


@given(st.lists(st.sampled_from(TEXTS + HARMLESS), max_size=4), st.sampled_from(["", " ", "\n", "\\n", " and so "]))
def test_the_scan_finds_in_a_few_words_what_the_evaluator_finds_in_the_whole(lines, separator):
    whole = f"Note: {separator.join(lines)}"
    assert no_personal_data(f"Note: {possibly_private(whole)}") == no_personal_data(whole)


def test_no_value_reaches_the_judge_the_report_or_a_stored_file(cli, model, tmp_path):
    values = [re.split("[«»]", line)[1] for line in PRIVATE]
    runs = [
        {"id": f"run-{index}", "name": "shop", "inputs": {"question": text}, "outputs": {"answer": text}}
        for index, text in enumerate(TEXTS[::8])
    ]
    Path("runs.jsonl").write_text("\n".join(map(json.dumps, runs)))
    Path("judge.yaml").write_text(ON_TOPIC)
    results = [
        cli("inspect", "--traces", "runs.jsonl", "--json"),
        cli("backtest", "judge.yaml", "--traces", "runs.jsonl", "--json"),
    ]
    sent = json.dumps(model.requests, ensure_ascii=False, default=str)
    stored = [path.read_text(errors="ignore") for path in (tmp_path / ".evalsmith").rglob("*") if path.is_file()]
    everything = "\n".join([sent, *(result.out for result in results), *stored])
    assert "[IBAN_" in sent
    # A few digits can turn up in any hash, so those are looked for with the words around them.
    sought = [value if len(value) > 4 else text for value, text in zip(values, TEXTS, strict=True)]
    assert [value for value in sought[::8] if value in everything] == []


@pytest.mark.parametrize("name", [*PASSWORD_NAMES, *LOOSE_PASSWORD_NAMES, *CODE_NAMES])
def test_every_name_of_a_secret_is_found(name):
    assert PLACEHOLDER.sub("§", mask(f"{name}: 482193, ok")) == f"{name}: §, ok"


@pytest.mark.parametrize("reply", ["Update to +1.2.3.4 today.", "Your booking is 01-234567."])
def test_a_number_too_short_for_the_scan_is_no_phone_to_the_evaluator(reply):
    assert no_personal_data(reply)[0] is True
