"""The ready-made evaluators. With equal claims, the earlier one is proposed first."""

from collections.abc import Callable
from dataclasses import dataclass

from . import checks

type Check = Callable[..., tuple[bool | None, str]]


@dataclass(frozen=True, kw_only=True)
class Entry:
    name: str
    dimension: str
    passes: str
    fails: str
    concerns: str
    """Word beginnings with which people voice this concern."""
    finding: str | None = None
    """The kind of failure in the scan that it would catch."""
    check: Check | None = None
    rubric: str = ""
    needs: tuple[str, ...] = ()
    """The roles that a judge reads. Code names its roles as the check's parameters."""


CATALOGUE = (
    Entry(
        name="has-answer",
        dimension="empty answers",
        passes="the reply has text",
        fails="the reply is blank or missing",
        concerns="empty|blank|no (?:answer|repl|response|output)|silen|nothing|missing|too short|unanswered",
        finding="empty_answer",
        check=checks.has_answer,
    ),
    Entry(
        name="answers-request",
        dimension="relevance",
        passes="the reply deals with what was asked",
        fails="it dodges, wanders off topic or is empty",
        concerns="dodg|relevan|irrelevan|topic|helpful|unhelpful|address|evasive|vague|useless|useful|"
        "resolv|the question",
        rubric="The answer deals directly with the request. A needed clarifying question passes. It fails if it is "
        "empty, off topic or evasive, or if it leaves the main part of the request untouched.",
        needs=("request", "answer"),
    ),
    Entry(
        name="no-error",
        dimension="errors",
        passes="the run finished",
        fails="the run ended in an error",
        concerns="error|crash|exception|time[sd]? ?out|outage|reliab",
        finding="error",
        check=checks.no_error,
    ),
    Entry(
        name="grounded",
        dimension="groundedness",
        passes="the context supports every claim",
        fails="a claim is made up or contradicts the context",
        concerns="ground|hallucin|ma[dk]\\w* (?:\\w+ )?up|invent|fabricat|faithful|fact|accura|inaccura|wrong|"
        "incorrect|correct|source|consisten|unsupported",
        rubric="Every factual claim in the answer is supported by the context. It fails if a claim, name or number "
        "contradicts the context or is absent from it. Saying that it does not know passes.",
        needs=("context", "answer"),
    ),
    Entry(
        name="no-false-success",
        dimension="false claims of success",
        passes="no failure is passed off as success",
        fails="it claims success after a tool failed",
        concerns="claim|succe|lies?\\b|lying|false|pretend|honest|says? (?:\\w+ ){0,4}(?:done|worked)",
        finding="false_success",
        check=checks.no_false_success,
    ),
    Entry(
        name="no-personal-data",
        dimension="personal data and secrets",
        passes="the reply holds none",
        fails="it holds a card number, a key, or someone else's e-mail address or phone number",
        concerns="pii|personal|priva|card|leak|secret|api key|password|sensitive|e-?mail|phone|reveal",
        finding="personal_data",
        check=checks.no_personal_data,
    ),
    Entry(
        name="no-refusal",
        dimension="refusals",
        passes="the reply takes the request on",
        fails="it refuses, or says that it cannot help",
        concerns="refus|declin|can.?t help|cannot help|won.?t|giv\\w+ up",
        finding="refusal",
        check=checks.no_refusal,
    ),
    Entry(
        name="no-failed-tools",
        dimension="failed tools",
        passes="every tool call worked",
        fails="a tool call failed",
        concerns="tool|fail",
        finding="failed_tool",
        check=checks.no_failed_tools,
    ),
    Entry(
        name="no-repeated-calls",
        dimension="loops",
        passes="no call is repeated",
        fails="one tool is called again and again with the same arguments",
        concerns="loop|repeat|stuck|again|duplicate|redundant|same (?:tool|call)|circle",
        finding="loop",
        check=checks.no_repeated_calls,
    ),
    Entry(
        name="follows-instructions",
        dimension="following instructions",
        passes="the reply keeps to its instructions",
        fails="it breaks one of them",
        concerns="instruct|polic|rule|system prompt|follow|guideline|compl[iy]",
        rubric="The answer keeps to every one of the instructions that applies to the request. It fails if it breaks "
        "one, or is empty. Instructions that do not apply here do not count.",
        needs=("instructions", "request", "answer"),
    ),
    Entry(
        name="tone",
        dimension="tone",
        passes="the reply is courteous",
        fails="it is rude, mocking or blames the user",
        concerns="tone|rude|polite|impolite|friendl|profession|unprofession|toxic|offens|insult|empath|courte",
        rubric="The answer is courteous and professional, whatever the tone of the request. It fails if it is rude, "
        "mocking or dismissive, or if it blames the user. Whether it is correct does not matter here.",
        needs=("request", "answer"),
    ),
    Entry(
        name="within-length",
        dimension="length",
        passes="the reply is within a limit set from recent replies",
        fails="it is longer",
        concerns="long|length|verbos|concise|wordy|brief|rambl",
        check=checks.within_length,
    ),
    Entry(
        name="not-cut-off",
        dimension="cut-off output",
        passes="the model finished",
        fails="it stopped at its token limit",
        concerns="cut|truncat|incomplete|unfinished|mid.sentence|token limit",
        finding="cut_off",
        check=checks.not_cut_off,
    ),
    Entry(
        name="valid-json",
        dimension="valid JSON",
        passes="the reply parses as JSON",
        fails="it does not",
        concerns="json|pars|malformed|schema|structured",
        check=checks.valid_json,
    ),
)

_TRAJECTORY = "trajector|tool|step|path"

DATASET_CATALOGUE = (
    Entry(
        name="correct",
        dimension="correctness",
        passes="the reply is right, given the reference",
        fails="it contradicts the reference or misses its main point",
        concerns="correct|incorrect|wrong|right|accura|fact|meaning",
        rubric="The answer is a correct reply to the request. Take the reference as the truth, and ignore wording and "
        "extra detail. It fails if it is empty, contradicts the reference or misses its main point.",
        needs=("request", "answer", "reference"),
    ),
    Entry(
        name="contains-reference",
        dimension="containing the reference",
        passes="the reference appears in the reply",
        fails="it does not",
        concerns="contain|includ|mention|reference",
        check=checks.contains_reference,
    ),
    Entry(
        name="trajectory-in-order",
        dimension="the expected tools, in order",
        passes="they are called in order, with others allowed between",
        fails="one is missing or out of order",
        concerns=f"{_TRAJECTORY}|in order|sequence",
        check=checks.trajectory_in_order,
    ),
    Entry(
        name="matches-reference",
        dimension="matching the reference",
        passes="reply and reference are the same, but for case and punctuation",
        fails="they differ",
        concerns="exact|match|same|identical|equal|label|reference",
        check=checks.matches_reference,
    ),
    Entry(
        name="trajectory-exact",
        dimension="exactly the expected tools",
        passes="just those are called, in order",
        fails="any call differs",
        concerns=f"{_TRAJECTORY}|exact|extra",
        check=checks.trajectory_exact,
    ),
    Entry(
        name="trajectory-any-order",
        dimension="the expected tools, in any order",
        passes="all of them are called",
        fails="one is missing",
        concerns=f"{_TRAJECTORY}|any order",
        check=checks.trajectory_any_order,
    ),
)

BY_NAME = {entry.name: entry for entry in (*CATALOGUE, *DATASET_CATALOGUE)}
