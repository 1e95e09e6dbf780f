"""Scripted models that judge manners. Each is a function of the prompt, and of how often it has seen that prompt."""

import random
from collections import Counter

RUDE_WORDS = ("Obviously you", "silly", "wasting my time")


def judging(habit):
    seen = Counter()

    def reply(body):
        prompt = body["messages"][-1]["content"]
        seen[prompt] += 1
        this_call, every_call = random.Random(f"{seen[prompt]}{prompt}").random(), random.Random(prompt).random()
        fields = body["response_format"]["json_schema"]["schema"]["properties"]
        key = next(name for name in fields if name != "comment")
        is_polite = not any(words in prompt for words in RUDE_WORDS)
        if every_call < {"rambling": 0.9, "stumbling": 0.05}.get(habit, 0):
            return "Manners are a subtle thing."
        if habit == "guessing":
            return {"comment": "A feeling.", key: round(every_call, 2)}
        errs = {
            "lenient": not is_polite,
            "inverted": True,
            "slipping": this_call < 0.1,
            "stubborn": every_call < 0.1,
        }.get(habit, False)
        passes = is_polite != errs
        if fields[key]["type"] == "boolean":
            return {"comment": "I read it.", key: passes}
        return {"comment": "I read it.", key: 0.9 if passes else 0.2}

    return reply
