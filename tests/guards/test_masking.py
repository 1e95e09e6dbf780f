import pytest
from support import CARD

from evalsmith.traces.masking import mask, masked, preview, visible


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"password": "tulip", "api_key": 123456}, {"password": "[SECRET]", "api_key": "[SECRET]"}),
        ({"phone": "5550123", "mobile": 5550123}, {"phone": "[PHONE]", "mobile": "[PHONE]"}),
        ({"ann@example.com": [(f"Card {CARD}",)]}, {"[EMAIL]": [["Card [CARD_NUMBER]"]]}),
        ({"secret": {"owner": "ann@example.com"}}, {"secret": {"owner": "[EMAIL]"}}),
        ([4222222222222, 4242424242424242, 4000000000000000006], ["[CARD_NUMBER]"] * 3),
    ],
)
def test_private_values_are_masked_at_any_depth(value, expected):
    assert masked(value) == expected


@pytest.mark.parametrize(
    "value",
    [
        {"password": "", "secret": True, "token": None, "next_token": "page-two", "max_tokens": 512},
        {"phone": "unknown", "order": "5550123"},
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
    assert mask(text) == expected


def test_no_cut_shows_part_of_a_secret():
    whole = "Paid by [CARD_NUMBER] today"
    for limit in range(1, len(whole) + 2):
        expected = whole if limit >= len(whole) else whole[: limit - 1] + "…"
        assert preview(f"Paid by\n {CARD} today", limit) == expected


def test_a_preview_of_json_is_masked_and_readable():
    assert preview({"password": "tulip", "name": "Zoë"}, 80) == '{"password": "[SECRET]", "name": "Zoë"}'


def test_a_terminal_is_shown_controls_and_does_not_obey_them():
    assert visible("a\x1b[2J\u202eb\r\nc\td\r") == "a\\x1b[2J\\u202eb\nc\td\\r"
    assert preview("a\x1b[2J", 80) == "a\\x1b[2J"
