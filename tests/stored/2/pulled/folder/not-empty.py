def perform_eval(run, example=None):
    answer = (run.get("outputs") or {}).get("answer") or ""
    return {"key": "not-empty", "score": bool(answer.strip()), "comment": "checked"}
