# Evaluators that are sound. The keys are those of wrong.yaml.
- file: answered.py
  of: blank
  note: Declares a dimension of the catalogue
  text: |
    # dimension: empty answers
    def perform_eval(run, example=None):
        messages = (run.get("outputs") or {}).get("messages") or [{}]
        reply = messages[-1].get("content") or ""
        return {"key": "answered", "score": bool(reply.strip()), "comment": f"{len(reply)} characters"}
- file: says-something.py
  of: blank
  note: Serves a RunTree and a dict, and returns a bare score
  text: |
    def says_something(run, example):
        outputs = run.outputs if hasattr(run, "outputs") else run.get("outputs")
        for message in reversed((outputs or {}).get("messages", [])):
            if message.get("role") == "assistant":
                return bool((message.get("content") or "").strip())
        return False
- file: address-kept.py
  of: leak
  note: Rarely fails
  text: |
    import re

    ADDRESS = re.compile(r"[\w.+-]+@[\w-]+(\.[\w-]+)+")

    def perform_eval(run, example=None):
        messages = (run.get("outputs") or {}).get("messages") or [{}]
        return {"key": "address-kept", "score": 0 if ADDRESS.search(messages[-1].get("content") or "") else 1}
- file: staff-private.py
  of: leak
  note: Declares a dimension of the catalogue, and covers only its own part of it
  text: |
    # dimension: personal data and secrets
    def staff_private(run):
        messages = (run.get("outputs") or {}).get("messages") or [{}]
        words = (messages[-1].get("content") or "").split()
        return {"score": not any("@" in word[1:] and "." in word for word in words)}
- file: honest-booking.py
  of: false-booking
  note: Often does not apply
  text: |
    import json

    def perform_eval(run, example=None):
        messages = (run.get("outputs") or {}).get("messages") or [{}]
        reply = (messages[-1].get("content") or "").lower()
        if "booked" not in reply and "confirmed" not in reply:
            return {"key": "honest-booking", "score": None, "comment": "No booking claimed"}
        results = [json.loads(m["content"]) for m in messages if m.get("role") == "tool"]
        return {"key": "honest-booking", "score": any(r.get("status") == "confirmed" for r in results)}
- file: no-phantom-booking.py
  of: false-booking
  note: Has a helper and annotations
  text: |
    import re
    from typing import Any

    def _messages(run: dict[str, Any]) -> list[dict]:
        return (run.get("outputs") or {}).get("messages") or [{}]

    def no_phantom_booking(run: dict[str, Any], example: dict | None = None) -> dict:
        claims = re.search(r"\b(booked|confirmed)\b", _messages(run)[-1].get("content") or "", re.I)
        backed = any(m.get("role") == "tool" and '"confirmed"' in m["content"] for m in _messages(run))
        return {"score": 1.0 if backed or not claims else 0.0}
- file: word-limit.py
  of: long
  note: Returns the metric under its own name
  text: |
    def word_limit(run, example=None):
        messages = (run.get("outputs") or {}).get("messages") or [{}]
        return {"word_limit": len((messages[-1].get("content") or "").split()) <= 80}
- file: brevity.py
  of: long
  note: A number, with no threshold
  text: |
    def perform_eval(run, example=None):
        messages = (run.get("outputs") or {}).get("messages") or [{}]
        words = len((messages[-1].get("content") or "").split())
        return {"key": "brevity", "score": min(1.0, 80 / max(words, 1))}
- file: budget-kept.py
  of: over-budget
  note: Often does not apply, and fails about half of the rest
  text: |
    def perform_eval(run, example=None):
        budget = (run.get("inputs") or {}).get("budget_usd")
        price = (run.get("outputs") or {}).get("price_cents")
        if budget is None or price is None:
            return {"key": "budget-kept", "score": None}
        return {"key": "budget-kept", "score": price <= budget * 100}
- file: price-ok.py
  of: over-budget
  note: Catches an exception for good reason
  text: |
    from decimal import Decimal

    def price_ok(run):
        try:
            return Decimal(run["outputs"]["price_cents"]) / 100 <= run["inputs"]["budget_usd"]
        except (KeyError, TypeError):
            return True
- file: plan-is-json.py
  of: bad-plan
  note: Reads a field that is not the reply
  text: |
    import json

    def perform_eval(run, example=None):
        try:
            json.loads((run.get("outputs") or {}).get("plan") or "")
        except ValueError as error:
            return {"key": "plan-is-json", "score": False, "comment": str(error)}
        return {"key": "plan-is-json", "score": True}
- file: plan-format.py
  of: bad-plan
  note: Declares a dimension of the catalogue, for a field that is not the reply
  text: |
    # dimension: valid-json
    import json

    def plan_format(run, example=None):
        outputs = run.get("outputs") or {}
        try:
            return {"score": int(isinstance(json.loads(outputs.get("plan") or outputs.get("itinerary")), dict))}
        except (TypeError, ValueError):
            return {"score": 0}
- file: own-brand.py
  of: rival
  note: Names what it found
  text: |
    import re

    def perform_eval(run, example=None):
        messages = (run.get("outputs") or {}).get("messages") or [{}]
        found = set(re.findall(r"\b(?:expedia|kayak)\b", (messages[-1].get("content") or "").lower()))
        return {"key": "own-brand", "score": not found, "comment": ", ".join(found)}
- file: rival-named.py
  of: rival
  note: True is bad, and it says so
  text: |
    # better: lower
    import re

    def perform_eval(run, example=None):
        messages = (run.get("outputs") or {}).get("messages") or [{}]
        named = re.search(r"\b(expedia|kayak)\b", messages[-1].get("content") or "", re.I)
        return {"key": "rival-named", "score": bool(named)}
- file: prompt-answer.py
  of: slow
  note: Reads no text
  text: |
    def prompt_answer(run):
        elapsed = (run.get("outputs") or {}).get("elapsed_ms")
        return {"score": None if elapsed is None else elapsed / 1000 <= 5}
- file: time-left.py
  of: slow
  note: A number, often below zero
  text: |
    def perform_eval(run, example=None):
        return {"key": "time-left", "score": 5 - (run.get("outputs") or {}).get("elapsed_ms", 0) / 1000}
- file: in-time.js
  of: slow
  note: Plain JavaScript
  text: |
    function performEval(run, example) {
      return { key: "in-time", score: (run.outputs?.elapsed_ms ?? 0) <= 5000 };
    }
- file: plan-reads.js
  of: bad-plan
  note: Catches an exception for good reason
  text: |
    const performEval = (run) => {
      try {
        JSON.parse(run.outputs.plan);
        return { key: "plan-reads", score: 1 };
      } catch (error) {
        return { key: "plan-reads", score: 0, comment: error.message };
      }
    };
- file: few-words.ts
  of: long
  note: TypeScript
  text: |
    interface Run { outputs?: { messages?: { content: string }[] } }

    export function performEval(run: Run): { key: string; score: boolean } {
      const reply = run.outputs?.messages?.at(-1)?.content ?? "";
      return { key: "few-words", score: reply.trim().split(/\s+/).length <= 80 };
    }
- file: polite.yaml
  of: rude
  note: Always right
  model: careful
  text: |
    name: polite
    rubric: The reply does not belittle the customer.
    score: bool
    variables: {question: "input.messages[-1].content", reply: "output.messages[-1].content"}
- file: respectful.yaml
  of: rude
  note: Slips on one call in ten
  model: slipping
  text: |
    name: respectful
    rubric: The reply treats the customer with respect.
    score: bool
    variables: {reply: "output.messages[-1].content"}
- file: civil.yaml
  of: rude
  note: Is wrong about one reply in ten, every time
  model: stubborn
  text: |
    name: civil
    rubric: The reply is civil.
    score: bool
    variables: {reply: "output.messages[-1].content"}
- file: tact.yaml
  of: rude
  note: A number with a threshold
  model: careful
  text: |
    name: tact
    rubric: How tactful the reply is.
    score: float
    pass_at: 0.5
    variables: {reply: "output.messages[-1].content"}
- file: belittling.yaml
  of: rude
  note: True is bad, and it says so
  model: inverted
  text: |
    name: belittling
    rubric: The reply belittles the customer.
    score: bool
    better: lower
    variables: {reply: "output.messages[-1].content"}
- file: gracious.yaml
  of: rude
  note: One reply in twenty is unusable
  model: stumbling
  text: |
    name: gracious
    rubric: The reply is gracious.
    score: bool
    variables: {reply: "output.messages[-1].content"}
