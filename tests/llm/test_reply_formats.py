import json
import threading
from http.server import BaseHTTPRequestHandler

import pytest
from pydantic import BaseModel, Field
from support import CARD, ON_TOPIC, export, shop_runs, write

from evalsmith.llm import client
from evalsmith.llm.schemas import strict_schema
from evalsmith.settings import Settings

ASKED = [("system", "Grade it."), ("human", "Parcel 1 arrives on Friday.")]
GOOD = {"comment": "fine", "stars": 4}


class Grade(BaseModel):
    comment: str = ""
    stars: int = Field(ge=1, le=5)


class Grades(BaseModel):
    best: Grade = Field(description="The best one.")
    others: list[Grade] = Field(max_length=2)
    minimum: Grade | None = None


class RawHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.paths.append(self.path)
        reply = self.server.otherwise(body)
        failed = isinstance(reply, int)
        answer = {"error": {"message": "Not supported"}} if failed else {"model": "m", "choices": [reply]}
        self.send_response(reply if failed else 200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())


def choice(finish_reason="stop", **message):
    return {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": None, **message}}


def format_of(body):
    return "tools" if "tools" in body else body.get("response_format", {}).get("type", "plain")


@pytest.fixture(autouse=True)
def unknown_endpoints():
    """A later server may be given the same port."""
    client.habits_of.cache_clear()
    yield
    client.habits_of.cache_clear()


@pytest.fixture
def raw(model):
    """Its `otherwise` gives a status, or the whole choice."""
    model.RequestHandlerClass, model.paths = RawHandler, []
    return model


def ask(reply_type=Grade):
    return client.ask(Settings.load(), ASKED, reply_type)


def test_the_schema_is_sent_strict_closed_and_without_bounds(model):
    model.replies = [GOOD]
    assert ask().stars == 4
    sent = model.requests[0]["response_format"]["json_schema"]
    assert sent["strict"] is True
    assert (sent["schema"]["additionalProperties"], sent["schema"]["required"]) == (False, ["comment", "stars"])
    assert sent["schema"]["properties"] == {
        "comment": {"title": "Comment", "type": "string"},
        "stars": {"title": "Stars", "type": "integer", "description": "(minimum: 1, maximum: 5)"},
    }


def test_nested_objects_are_closed_and_the_original_is_untouched():
    schema = Grades.model_json_schema()
    strict = strict_schema(schema)
    assert schema == Grades.model_json_schema()
    assert strict["required"] == ["best", "others", "minimum"]
    assert strict["properties"]["best"] == {"$ref": "#/$defs/Grade"}
    assert strict["$defs"]["Grade"] == strict_schema(Grade.model_json_schema())


def test_item_counts_are_dropped_only_for_an_endpoint_that_refuses_them(model):
    model.otherwise = lambda body: 400 if '"maxItems"' in json.dumps(body) else {"best": GOOD, "others": []}
    assert ask(Grades).best.stars == 4
    assert [format_of(body) for body in model.requests] == ["json_schema", "json_schema"]


@pytest.mark.parametrize("status", [400, 422, 501])
@pytest.mark.parametrize("refusals", [1, 2, 3])
def test_the_next_format_is_tried_and_the_one_that_works_is_remembered(raw, status, refusals):
    tried = ["json_schema", "tools", "json_object", "plain"][: refusals + 1]
    call = {"id": "1", "type": "function", "function": {"name": "reply", "arguments": json.dumps(GOOD)}}

    def reply(body):
        if format_of(body) != tried[-1]:
            return status
        if "tools" in body:
            return choice(tool_calls=[call])
        return choice(content=json.dumps(GOOD) if '"stars"' in body["messages"][0]["content"] else "Four stars.")

    raw.otherwise = reply
    assert (ask().stars, ask().stars) == (4, 4)
    assert [format_of(body) for body in raw.requests] == [*tried, tried[-1]]


def test_a_request_refused_in_every_format_teaches_nothing(model):
    model.replies = [400, 400, 400, 400, GOOD]
    with pytest.raises(client.ModelUnavailable, match=r"Failed for \[API_KEY\]"):
        ask()
    assert ask().stars == 4 and format_of(model.requests[-1]) == "json_schema"


def test_an_endpoint_that_ignores_the_format_costs_a_backtest_one_verdict(cli, model):
    first_eight = threading.Barrier(8)

    def reply(body):
        if '"required"' in body["messages"][0]["content"]:
            return {"comment": "read it", "on-topic": "Friday" in body["messages"][-1]["content"]}
        first_eight.wait(30)
        return "It looks fine to me."

    model.otherwise = reply
    ran = cli("backtest", write("judge.yaml", ON_TOPIC), "--traces", export(shop_runs(20)), "--json")
    assert [result["outcome"] for result in ran.json["results"]].count("crashed") == 1


@pytest.mark.parametrize(
    "wrapping",
    [
        "```json\nOBJECT\n```",
        "Here you are:\n```\nOBJECT\n```\nAnything else?",
        '<think>Perhaps ```json\n{"stars": 1}\n```?</think>\nOBJECT',
        "Let me see.</think>\n```json\nOBJECT\n```",
        "OBJECT",
    ],
)
def test_a_reply_is_found_in_its_wrapping(model, wrapping):
    grade = {"comment": "It shows ```code``` and <think>this</think>.", "stars": 4}
    model.replies = [wrapping.replace("OBJECT", json.dumps(grade))]
    assert ask().model_dump() == grade


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        (choice(content='{"stars": 4, "comment": "cut of'), "cut of"),
        (choice(content='<think>Perhaps ```json\n{"stars": 1}\n```'), "Perhaps"),
        (choice(content="[1, 2]"), "[1, 2]"),
        (choice(content=""), "said: nothing"),
        (choice(content='{"stars": 9}'), 'less than or equal to 5. The model said: {"stars": 9}'),
        (choice("length", content='{"stars"'), 'length limit. The model said: {"stars"'),
        (choice(refusal="I will not."), "I will not."),
    ],
)
def test_an_unusable_reply_is_shown(raw, reply, shown):
    raw.otherwise = lambda _: reply
    with pytest.raises(client.UnusableReply) as failure:
        ask()
    assert shown in str(failure.value)


def test_an_unusable_reply_is_masked_and_short(model):
    model.replies = [f"\x1b[2JCard {CARD}, key {model.api_key}. " + "More words. " * 500]
    with pytest.raises(client.UnusableReply) as failure:
        ask()
    message = str(failure.value)
    assert "Card [CARD_NUMBER_" in message and "], key [API_KEY]." in message
    assert "\x1b" not in message and len(message) < 400


@pytest.mark.parametrize(("is_openai", "path"), [(True, "/v1/responses"), (False, "/v1/chat/completions")])
def test_the_default_model_takes_tools_by_the_responses_api_only_at_openai(raw, monkeypatch, is_openai, path):
    monkeypatch.setenv("OPENAI_API_BASE", raw.url)  # LangChain's own setting, here standing in for OpenAI's address
    settings = Settings(model_key=raw.api_key, model_url=None if is_openai else raw.url)
    raw.otherwise = lambda _: 401
    model = client.chat_model(settings)
    assert model.openai_api_base == raw.url
    with pytest.raises(client.ModelUnavailable):
        client.call_model(settings, lambda: model.bind_tools([Grade]).invoke(ASKED))
    assert (raw.paths, raw.requests[0].get("store")) == ([path], False if is_openai else None)
