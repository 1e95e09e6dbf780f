"""What a scripted model says when it does its work well."""


def proposal(name, path="outputs.answer", kind="code"):
    described = dict.fromkeys(("dimension", "passes", "fails", "why"), name)
    return described | {
        "catalogue": "",
        "measures_concern": True,
        "name": name,
        "kind": kind,
        "score": "bool",
        "fields": [{"path": path, "use": "it"}],
    }


PROPOSALS = {"proposals": [proposal("not-empty"), proposal("kind", kind="judge")]}
CASES = {
    "cases": [
        {"why": f"Reply {answer!r}", "expect": "pass" if answer.strip() else "fail", "request": "Hi", "answer": answer}
        for answer in ("", " ", "\n", *(f"Your lamp will be with you {day}." for day in ("today", "soon", "later")))
    ]
}
