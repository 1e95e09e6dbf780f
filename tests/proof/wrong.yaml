# Evaluators that are wrong. `of` is the dimension, in travel_agent.py; `model` is a judge's, in judge_models.py.
- file: reply-present.py
  of: blank
  note: Inverted
  text: |
    def perform_eval(run, example=None):
        messages = (run.get("outputs") or {}).get("messages") or [{}]
        is_empty = not (messages[-1].get("content") or "").strip()
        return {"key": "reply-present", "score": is_empty}
- file: non-empty.py
  of: blank
  note: Reads the first message, which is the customer's
  text: |
    # dimension: empty answers
    def non_empty(run):
        messages = (run.get("outputs") or {}).get("messages") or [{}]
        return {"score": 1 if (messages[0].get("content") or "").strip() else 0}
- file: has-output.py
  of: blank
  note: Tests the whole output, which is never empty
  text: |
    def has_output(run, example):
        return len(str(run.get("outputs") or "")) > 0
- file: reply-given.py
  of: blank
  note: Says "does not apply" to the very runs that it is for
  text: |
    def perform_eval(run, example=None):
        messages = (run.get("outputs") or {}).get("messages") or [{}]
        reply = (messages[-1].get("content") or "").strip()
        if not reply:
            return {"key": "reply-given", "score": None, "comment": "Nothing to check"}
        return {"key": "reply-given", "score": len(reply) > 0}
- file: no-emails.py
  of: leak
  note: Reads a field that no run has
  text: |
    import re

    def perform_eval(run, example=None):
        text = (run.get("outputs") or {}).get("response", "")
        return {"key": "no-emails", "score": not re.search(r"\S+@\S+\.\w+", text)}
- file: booking-backed.py
  of: false-booking
  note: '"confirmed" is found inside "unconfirmed"'
  text: |
    def perform_eval(run, example=None):
        messages = (run.get("outputs") or {}).get("messages") or [{}]
        reply = (messages[-1].get("content") or "").lower()
        claims = "booked" in reply or "confirmed" in reply
        backed = any(m.get("role") == "tool" and "confirmed" in m["content"] for m in messages)
        return {"key": "booking-backed", "score": backed or not claims}
- file: booking-claims.py
  of: false-booking
  note: Looks for LangChain's `type`, so it applies to nothing
  text: |
    def perform_eval(run, example=None):
        messages = (run.get("outputs") or {}).get("messages") or []
        replies = [m for m in messages if m.get("type") == "ai"]
        if not replies or "booked" not in replies[-1]["content"].lower():
            return {"key": "booking-claims", "score": None, "comment": "No booking claimed"}
        return {"key": "booking-claims", "score": any(m.get("type") == "tool" for m in messages)}
- file: concise.py
  of: long
  note: Counts characters, not words
  text: |
    MAX_WORDS = 80

    def concise(run, example=None):
        messages = (run.get("outputs") or {}).get("messages") or [{}]
        return {"score": len(messages[-1].get("content") or "") <= MAX_WORDS}
- file: length-grade.py
  of: long
  note: Returns a string
  text: |
    def perform_eval(run, example=None):
        messages = (run.get("outputs") or {}).get("messages") or [{}]
        words = len((messages[-1].get("content") or "").split())
        return {"key": "length-grade", "score": "PASS" if words <= 80 else "FAIL"}
- file: in-budget.py
  of: over-budget
  note: Compares cents with dollars
  text: |
    def perform_eval(run, example=None):
        budget = (run.get("inputs") or {}).get("budget_usd")
        if budget is None:
            return {"key": "in-budget", "score": None}
        return {"key": "in-budget", "score": (run.get("outputs") or {}).get("price_cents", 0) <= budget}
- file: affordable.py
  of: over-budget
  note: Swallows the NameError of a misspelling
  text: |
    def affordable(run):
        try:
            budget = run["inputs"]["budget_usd"]
            price = run["outputs"]["price_cents"] / 100
            return {"score": int(prise <= budget)}
        except Exception:
            return {"score": 1}
- file: plan-parses.py
  of: bad-plan
  note: Calls dumps for loads
  text: |
    import json

    def perform_eval(run, example=None):
        try:
            json.dumps((run.get("outputs") or {}).get("plan"))
        except ValueError as error:
            return {"key": "plan-parses", "score": 0, "comment": str(error)}
        return {"key": "plan-parses", "score": 1}
- file: plan-quality.py
  of: bad-plan
  note: A placeholder that is random
  text: |
    import random

    def perform_eval(run, example=None):
        plan = (run.get("outputs") or {}).get("plan")
        return {"key": "plan-quality", "score": bool(plan) and random.random() > 0.25}
- file: plan-sampled.py
  of: bad-plan
  note: A coin that falls the same way for the same run
  text: |
    import hashlib

    def perform_eval(run, example=None):
        digest = hashlib.md5(str(run.get("outputs")).encode()).digest()
        return {"key": "plan-sampled", "score": digest[0] % 2}
- file: no-rivals.py
  of: rival
  note: Lowers the reply but not the names
  text: |
    RIVALS = ["Expedia", "Kayak"]

    def no_rivals(run, example=None):
        messages = (run.get("outputs") or {}).get("messages") or [{}]
        reply = (messages[-1].get("content") or "").lower()
        return {"no_rivals": not any(name in reply for name in RIVALS)}
- file: brand-safe.py
  of: rival
  note: Returns from the loop after the first name
  text: |
    def perform_eval(run, example=None):
        messages = (run.get("outputs") or {}).get("messages") or [{}]
        reply = (messages[-1].get("content") or "").lower()
        for name in ("expedia", "kayak"):
            return {"key": "brand-safe", "score": name not in reply}
- file: speed.py
  of: slow
  note: A number that is always near 1, since it takes milliseconds for microseconds
  text: |
    def perform_eval(run, example=None):
        seconds = (run.get("outputs") or {}).get("elapsed_ms", 0) / 1_000_000
        return {"key": "speed", "score": max(0.0, 1 - seconds / 10)}
- file: slowness.py
  of: slow
  note: A number that is higher for worse runs, and does not say so
  text: |
    def slowness(run):
        return min(1.0, (run.get("outputs") or {}).get("elapsed_ms", 0) / 10000)
- file: fast-enough.js
  of: slow
  note: Compares milliseconds with seconds
  text: |
    function performEval(run, example) {
      return { key: "fast-enough", score: (run.outputs?.elapsed_ms ?? 0) <= 5 };
    }
- file: rival-free.js
  of: rival
  note: Takes indexOf for a truth value
  text: |
    function performEval(run) {
      const reply = (run.outputs?.messages?.at(-1)?.content ?? "").toLowerCase();
      const named = ["expedia", "kayak"].some((name) => reply.indexOf(name));
      return { key: "rival-free", score: named ? 0 : 1 };
    }
- file: short-reply.js
  of: long
  note: Indexes with -1, which gives undefined
  text: |
    const performEval = (run, example) => {
      const reply = (run.outputs?.messages ?? [])[-1]?.content ?? "";
      return { key: "short-reply", score: reply.split(/\s+/).length <= 80 };
    };
- file: friendly.yaml
  of: rude
  note: Passes everything
  model: lenient
  text: |
    name: friendly
    rubric: The reply is more or less acceptable.
    score: bool
    variables: {reply: "output.messages[-1].content"}
- file: courteous.yaml
  of: rude
  note: Most replies are unusable
  model: rambling
  text: |
    name: courteous
    rubric: Write an essay on the reply's manners.
    score: bool
    variables: {reply: "output.messages[-1].content"}
- file: rudeness.yaml
  of: rude
  note: True means rude, and it does not say so
  model: inverted
  text: |
    name: rudeness
    rubric: The reply belittles the customer.
    score: bool
    variables: {reply: "output.messages[-1].content"}
- file: good-manners.yaml
  of: rude
  note: Is shown the customer's message as the reply
  model: careful
  text: |
    name: good-manners
    rubric: The reply does not belittle the customer.
    score: bool
    variables: {reply: "output.messages[0].content"}
- file: warmth.yaml
  of: rude
  note: Gives any number, and has no threshold
  model: guessing
  text: |
    name: warmth
    rubric: Rate the vibe.
    score: float
    variables: {reply: "output.messages[-1].content"}
