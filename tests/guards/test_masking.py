import re

import pytest
from support import CARD

from evalsmith.traces.masking import mask, masked, preview, visible


def untagged(value):
    return re.sub(r"_[0-9a-f]{8}\]", "]", repr(value))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"password": "tulip", "api_key": 123456}, {"password": "[SECRET]", "api_key": "[SECRET]"}),
        ({"phone": "5550123", "mobile": 5550123}, {"phone": "[PHONE]", "mobile": "[PHONE]"}),
        ({"ann@example.com": [(f"Card {CARD}",)]}, {"[EMAIL]": [["Card [CARD_NUMBER]"]]}),
        ({"secret": {"owner": "ann@example.com"}}, {"secret": {"owner": "[EMAIL]"}}),
        (
            {"api_key": ["tulip"], "db_pass": {"value": "x"}},
            {"api_key": ["[SECRET]"], "db_pass": {"value": "[SECRET]"}},
        ),
        ({"name": "X-Api-Key", "value": "tulip"}, {"name": "X-Api-Key", "value": "[SECRET]"}),
        ([["Cookie", "tulip"]], [["Cookie", "[SECRET]"]]),
        ({"passportNumber": "k1234567", "ssn": 536904399}, {"passportNumber": "[NATIONAL_ID]", "ssn": "[NATIONAL_ID]"}),
        ('{"api_key":["tulip"]}', '{"api_key": ["[SECRET]"]}'),
        (4242424242424242.0, "[CARD_NUMBER]"),
        ([4222222222222, 4242424242424242, 4000000000000000006], ["[CARD_NUMBER]"] * 3),
    ],
)
def test_private_values_are_masked_at_any_depth(value, expected):
    assert untagged(masked(value)) == repr(expected)


@pytest.mark.parametrize(
    "value",
    [
        {"password": "", "secret": True, "token": None, "next_token": "page-two", "max_tokens": 512},
        {"phone": "unknown", "order": "5550123"},
        {"tracking_number": 4242424242424242, "tokens": ["a", "b"]},
        '{"price":1.50,  "on":"2026-01-02"}',
        [4242424242424241, 1700000000000, 0.5, None],
    ],
)
def test_harmless_values_are_kept(value):
    assert masked(value) == value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("data:image/png;base64,QUJD", "[image/png, 4 characters of base64]"),
        ("QUjd" * 50, "[200 characters of base64]"),
        ("QUjd" * 60, "[240 characters of base64]"),
        ("QUjd" * 49, "QUjd" * 49),
        ("path/" * 50, "path/" * 50),
        ("use glpat-" + "aB3d" * 5, "use [SECRET]"),
        ("password: hunter2-blue", "password: [SECRET]"),
        ("call me on 5550123", "call me on [PHONE]"),
    ],
    ids=lambda text: text[:12],
)
def test_blobs_and_labelled_values(text, expected):
    assert untagged(mask(text)) == repr(expected)


def test_no_cut_shows_part_of_a_secret():
    whole = f"Paid by {mask(CARD)} today"
    for limit in range(1, len(whole) + 2):
        expected = whole if limit >= len(whole) else whole[: limit - 1] + "…"
        assert preview(f"Paid by\n {CARD} today", limit) == expected


def test_a_preview_of_json_is_masked_and_readable():
    shown = preview({"password": "tulip", "name": "Zoë"}, 80)
    assert untagged(shown) == repr('{"password": "[SECRET]", "name": "Zoë"}')


def test_a_terminal_is_shown_controls_and_does_not_obey_them():
    assert visible("a\x1b[2J\u202eb\r\nc\td\r") == "a\\x1b[2J\\u202eb\nc\td\\r"
    assert preview("a\x1b[2J", 80) == "a\\x1b[2J"
