# dimension: empty answers
def perform_eval(run, example=None):
    answer = text_of((run.get("outputs") or {}).get("answer"))
    error = run.get("error")
    limit = 1

    if error:
        return {"key": "shop-has-answer", "score": None, "comment": "The run ended in an error."}
    length = len(answer.strip())
    return {"key": "shop-has-answer", "score": length >= limit, "comment": f"The reply has {length} characters."}


def text_of(content):
    if isinstance(content, list):
        return "".join(text_of(block) for block in content)
    if isinstance(content, dict):
        return text_of(content.get("text") or content.get("refusal"))
    return "" if content is None else str(content)
