def perform_eval(run, example=None):
    state = (run.get("outputs") or {}).get("state")
    return {"key": "booking", "value": "booked" if state == "ok" else "refused"}
