import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalsmith.errors import BadInput
from evalsmith.traces.filter import check_recorded, parse_filter
from evalsmith.traces.filter_fields import ENTRY_FIELDS, RUN_FIELDS

RUN = {
    "id": "0a1b2c3d-0000-4000-8000-00000000000f",
    "name": "Helpdesk",
    "run_type": "chain",
    "inputs": {"messages": [{"role": "user", "content": "Where's my\nKettle?"}]},
    "outputs": None,
    "error": "TimeoutError: the depot is silent",
    "tags": ["beta"],
    "start_time": "2026-05-01T12:00:00",
    "end_time": "2026-05-01T12:00:06.5+00:00",
    "total_cost": "0.02",
    "extra": {"metadata": {"env": "eu-prod-1", "tier": 2, "thread_id": "t9", "user": {"plan": "free"}}},
    "feedback_stats": {"ok": {"avg": 0.25}, "tone": {"avg": 1}, "odd": 3},
}


@pytest.mark.parametrize(
    ("matching", "other"),
    [
        ('gt(latency, "6s")', "gt(latency, 6.5)"),
        ('like(name, "H%desk")', 'like(name, "help%")'),
        ('like(name, "Helpdesk")', 'like(name, "Help")'),
        ('notlike(name, "Helpd%desk")', 'notlike(name, "%")'),
        ('like(inputs, "%kettle where%")', 'like(outputs, "kettle")'),
        ('like(error, "DEPOT")', 'notlike(error, "%timeout%")'),
        ("neq(error, null)", 'eq(status, "success")'),
        ('search("depot")', 'search("none")'),
        ('search("where\'s my\\nkettle")', 'search("toaster")'),
        ("""has(metadata, '{"tier": 2}')""", """has(metadata, '{"tier": 2, "env": "us"}')"""),
        ('exists(metadata, "env")', 'exists(metadata, "region")'),
        (
            'and(eq(metadata_key, "tier"), eq(metadata_value, "2"))',
            'and(eq(metadata_key, "env"), eq(metadata_value, 2))',
        ),
        ('and(eq(metadata_key, "user.plan"), eq(metadata_value, "free"))', 'eq(metadata_key, "plan")'),
        ('and(in(metadata_key, ["session_id", "thread_id"]), eq(metadata_value, "t9"))', 'eq(thread_id, "t8")'),
        ('like(metadata_value, "%prod%")', 'and(eq(metadata_key, "env"), notlike(metadata_value, "%prod%"))'),
        ('and(eq(input_key, "messages.role"), eq(input_value, "user"))', 'eq(output_key, "messages.role")'),
        (
            'and(eq(feedback_key, "ok"), eq(is_root, True), lt(feedback_score, 0.5))',
            'and(and(eq(feedback_key, "tone"), eq(is_root, true)), lt(feedback_score, 0.5))',
        ),
        ("gt(total_cost, 0.01)", "gt(total_tokens, 0)"),
        (f'eq(id, "{RUN["id"].upper()}")', 'in(trace_id, ["other"])'),
    ],
)
def test_the_documented_syntax(matching, other):
    assert (parse_filter(matching)(RUN), parse_filter(other)(RUN)) == (True, False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gt(first_token_time, 1)", "the field first_token_time cannot be evaluated"),
        ('gt(latency, "5m")', "latency is compared with seconds"),
        ('eq(tags, "beta")', "tags goes with has"),
        ('eq(status, "failed")', '"success", "error"'),
        ('eq(is_root, "true")', "true or false"),
        ('gt(start_time, "yesterday")', "start_time is compared with a time"),
        ('has(metadata, "env")', "a JSON object"),
        ("in(name, [a])", "text in quotes"),
        ('eq(name, "x)', 'unexpected "x'),
        ("not(" * 200 + "eq(is_root, true)" + ")" * 200, "nested beyond"),
    ],
    ids=lambda text: text[:24],
)
def test_what_could_only_match_nothing_is_refused_by_name(text, cause):
    with pytest.raises(BadInput, match=cause):
        parse_filter(text)


def test_a_field_that_no_exported_run_records_is_refused():
    check_recorded('and(gt(latency, 1), eq(name, "total_tokens"))', [{}, RUN])
    with pytest.raises(BadInput, match="needs total_tokens, which none"):
        check_recorded("and(gt(latency, 1), gt(total_tokens, 9))", [RUN])


VALUES = [
    "1",
    "-1e999",
    "9" * 400,
    "null",
    "true",
    '"5s"',
    '"%%a%"',
    "'{}'",
    '"0001-01-01T00:00+23:00"',
    "[1, [2]]",
    "x",
]
COMPARISONS = st.builds(
    "{}({}, {})".format,
    st.sampled_from(["eq", "neq", "gt", "lte", "has", "in", "like", "notlike", "exists", "search"]),
    st.sampled_from([*RUN_FIELDS, *ENTRY_FIELDS]),
    st.sampled_from(VALUES),
)
FILTERS = st.recursive(
    COMPARISONS,
    lambda inner: st.builds("{}({})".format, st.sampled_from(["and", "or", "not"]), st.lists(inner).map(", ".join)),
    max_leaves=3,
)


@settings(max_examples=400)
@given(FILTERS, st.integers(0, 90), st.just("") | st.text("\"'\\(),[]%é\0", max_size=3))
def test_any_filter_is_evaluated_or_refused(text, position, junk):
    try:
        test = parse_filter(text[:position] + junk + text[position:])
    except BadInput as error:
        assert str(error).startswith("Invalid filter: ")
    else:
        assert {test(RUN), test({"id": "bare"})} <= {True, False}


def test_feedback_is_found_by_its_category():
    stats = {"topic": {"values": {"parking": 1}}, "mood": {"values": {"complaint": 1}}}
    for value, is_found in [("parking", True), ("complaint", False)]:
        matches = parse_filter(f'and(eq(feedback_key, "topic"), eq(feedback_value, "{value}"))')
        assert matches({"feedback_stats": stats}) is is_found
