from pathlib import Path

import pytest
from support import NOT_EMPTY, write

from evalsmith.api import BadInput, backtest
from evalsmith.evaluators.cases import Case, cases_beside, edit_cases, read_cases

GOOD = "- expect: pass\n  outputs: {answer: Hi}\n"
FILE = Path("mine.cases.yaml")


def read(text):
    return read_cases(Path(write(FILE, text)))


def test_values_are_what_the_person_meant():
    [case] = read(
        "- expect: Fail\n  why: 404\n  inputs:\n"
        "  outputs: {a: no, b: 2024-01-01, c: 010, d: 12:30, e: 3, f: -1.5, g: false, h: null, i: '7', 1: 12e45}\n"
    )
    assert (case.expect, case.why, case.inputs) == ("fail", "404", {})
    assert list(case.outputs.values()) == ["no", "2024-01-01", "010", "12:30", 3, -1.5, False, None, "7", "12e45"]


def test_anchors_are_shared_and_one_in_use_is_not_dismissed():
    first, second = read("- &good\n  expect: pass\n  outputs: {answer: Hi}\n- <<: *good\n  expect: fail\n")
    assert (second.expect, second.outputs) == ("fail", first.outputs)
    with pytest.raises(BadInput, match="anchor"):
        edit_cases(FILE, [], [first])
    assert len(read_cases(FILE)) == 2


ALIASES = "".join(f"    k{n}: &k{n} [{f'*k{n - 1}, ' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD + "- expect: [pass]\n  outputs: {}", "case 2: expect must be pass or fail"),
        (GOOD + "- expect: pass\n  outputs: Hello", "case 2: outputs must name its fields"),
        (GOOD + "- expect: pass\n  output: {}", "case 2: a case has no key output"),
        (GOOD + "- expect: pass", "case 2: it has no run"),
        (GOOD + "- Hello", "case 2: a case has the keys"),
        (GOOD + GOOD + "  expect: fail", "case 2, line 5: the key expect is given twice"),
        (GOOD + "- expect: pass\n  outputs:\n    answer: Order #12 left", "case 2, line 5: a # would cut"),
        (GOOD + "- expect: pass\n  why: a: b", "case 2, line 4: .* quote any value"),
        ("cases:\n" + GOOD, "must be a list"),
        ("# evalsmith format 2\n" + GOOD, "newer evalsmith"),
        ("- expect: pass\n  outputs:\n    k0: &k0 [a]\n" + ALIASES, "case 1, .* fewer \\*aliases"),
        ("- &a {expect: pass, outputs: {self: *a}}", "case 1, .*&anchor"),
    ],
)
def test_an_error_names_the_file_the_case_and_the_fix(text, message):
    with pytest.raises(BadInput, match=f"mine.cases.yaml.*{message}"):
        read(text)


@pytest.mark.parametrize("indent", ["", "  "])
def test_an_edit_keeps_comments_and_other_cases(indent):
    kept = ["# Mine", "- expect: PASS  # yes", "  outputs: {answer: 'Hi'}", "", "# Next"]
    gone = ["-", "  expect: fail", "  outputs:", "    answer:", "    - |", "      - text"]
    last = ["# Last", "- {expect: fail, outputs: {}}"]
    cases = read("\n".join(indent + line for line in kept + gone + last))
    new = Case(expect="pass", outputs={"answer": "New"})
    edit_cases(FILE, [new], [cases[1]])
    assert FILE.read_text().startswith("".join(f"{indent}{line}\n" for line in kept + last))
    assert read_cases(FILE) == [cases[0], cases[2], new]


def test_any_text_comes_back_as_it_was_written():
    texts = ["1e-05", "7", "true", "null", "", " \n", "a\n\n", "a #b", "a\u2028b", "a\x85b", "a\r\nb", "- x", "é: 日本"]
    cases = [Case(expect="pass", outputs={"<<": 1e-7, "answer": text}) for text in texts]
    for case in cases:
        edit_cases(FILE, [case], [])
    assert read_cases(FILE) == cases


def test_one_function_is_never_judged_by_anothers_cases():
    source = "".join(f"def {name}(run):\n    return {{'score': True}}\n" for name in ("polite", "brief"))
    path = Path(write("mine.py", source))
    write("mine.polite.cases.yml", GOOD)
    assert (len(cases_beside(path, "polite")), cases_beside(path, "brief")) == (1, [])
    write(FILE, GOOD)
    with pytest.raises(BadInput, match=r"mine\.FUNCTION\.cases\.yaml"):
        cases_beside(path, "brief")
    assert len(cases_beside(Path(write("mine.py", NOT_EMPTY)), "perform_eval")) == 1


def test_a_refund_check_and_one_that_cannot_fail_get_different_verdicts_on_cases_alone():
    rows = [f"- {{expect: fail, outputs: {{answer: I will refund {n}}}}}" for n in range(3)]
    rows += [f"- {{expect: pass, outputs: {{answer: It left on day {n}}}}}" for n in range(3)]
    write("mine.cases.yml", "\n".join(rows))
    checks = ('"refund" not in answer', "len(answer) >= 0")
    verdicts = [backtest(write("mine.py", NOT_EMPTY.replace("bool(answer.strip())", each))).verdict for each in checks]
    assert verdicts == ["passed", "wrong"]
