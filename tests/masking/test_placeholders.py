import os
import subprocess
import sys

import pytest

from evalsmith.traces.masking import mask, masked
from evalsmith.traces.masking.placeholders import PLACEHOLDER


@pytest.mark.parametrize(
    ("kind", "spellings", "other"),
    [
        ("EMAIL", ["Ann@Example.com", "ann%40example.com", "ann [at] example [dot] com"], "anne@example.com"),
        ("PHONE", ["+1 415 555 0132", "(415) 555-0132", "1-415-555-0132"], "(515) 555-0132"),
        ("PHONE", ["+44 (0)20 7946 0321", "020 7946 0321", "0044 20 7946 0321"], "020 7946 0322"),
        ("CARD_NUMBER", ["4242 4242 4242 4242", 4242424242424242, "４２" * 8], "4111 1111 1111 1111"),
        ("IBAN", ["BE68 5390 0754 7034", "be68539007547034"], "NL91ABNA0417164300"),
        ("NATIONAL_ID", ["536-90-4399", "536 90 4399"], "536-90-4398"),
    ],
)
def test_equal_values_get_equal_placeholders_and_others_differ(kind, spellings, other):
    (shared,) = set(masked(spellings))
    assert shared.startswith(f"[{kind}_") and mask(other).startswith(f"[{kind}_")
    assert PLACEHOLDER.fullmatch(shared) and mask(other) != shared


def test_a_value_known_by_its_key_equals_the_same_value_in_text():
    record = masked({"phone": 4155550132, "password": "Marigold77"})
    assert mask("+1 415 555 0132, password: Marigold77") == f"{record['phone']}, password: {record['password']}"
    assert masked(record) == record


def masked_in_a_new_process(temporary):
    temporary.mkdir(exist_ok=True)
    code = "from evalsmith.traces.masking import mask; print(mask('a@example.com'))"
    return subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"TMPDIR": str(temporary)})


def test_tags_last_across_processes_and_depend_on_a_private_key(tmp_path):
    first = masked_in_a_new_process(tmp_path / "mine")
    assert masked_in_a_new_process(tmp_path / "mine") == first
    assert masked_in_a_new_process(tmp_path / "theirs") != first
    assert list((tmp_path / "home").iterdir()) == []

    (folder,) = (tmp_path / "mine").iterdir()
    folder.chmod(0o755)
    assert masked_in_a_new_process(tmp_path / "mine") != first


def test_a_pin_is_known_by_its_key_and_its_length():
    record = masked({"cardPin": 4821, "pin": 13, "spin": 4821})
    assert (f"PIN: {record['cardPin']}", record["pin"], record["spin"]) == (mask("PIN: 4821"), 13, 4821)
    assert record["cardPin"] != 4821


def test_a_password_is_known_by_its_key_in_other_languages():
    record = masked({"Kennwort": "tulpe", "motDePasse": "tulpe", "密码": "tulpe", "clave": "color"})
    assert record == dict.fromkeys(["Kennwort", "motDePasse", "密码"], masked({"pwd": "tulpe"})["pwd"]) | {
        "clave": "color"
    }
