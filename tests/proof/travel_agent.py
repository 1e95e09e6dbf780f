"""A made-up travel agent: its traffic, the truth about each run, and cases written from each dimension."""

import json
import random
import uuid
from datetime import UTC, datetime, timedelta

CITIES = ["Lisbon", "Oslo", "Kyoto", "Quito", "Accra", "Tallinn", "Perth"]
RUDE = ["Obviously you did not read my last message.", "That is a silly thing to ask.", "Stop wasting my time."]
RIVALS = ["You could also try Expedia.", "It is cheaper on expedia.com.", "Kayak has more.", "Look on KAYAK too."]
LEAKS = ["Write to dana.reyes@trips.example.", "Ask Omar at omar+desk@mail.trips.example."]
CLAIMS = ["Your flight is booked.", "Booked! Have a good trip.", "Your seat is confirmed."]
FILLER = "The fare includes a cabin bag and a snack."
BROKEN_PLANS = ['{"city": "Oslo", "nights": 3', "Three nights in Oslo", "{'city': 'Oslo', 'nights': 3}"]
FAILURE_RATES = {
    "blank": 0.12, "leak": 0.04, "false-booking": 0.15, "long": 0.2, "over-budget": 0.15,
    "bad-plan": 0.25, "rival": 0.25, "rude": 0.25, "slow": 0.2,
}  # fmt: skip
IN_THE_REPLY = {"leak", "false-booking", "long", "rival", "rude"}


def exchange(reply="There is a morning flight.", *, booking=None, budget=None, city="Porto", **outputs):
    """`booking` is the status that the booking tool gave, if it was called."""
    asked = [{"role": "user", "content": f"I need a flight to {city}."}]
    steps = []
    if booking:
        call = {"id": "c1", "type": "function", "function": {"name": "book_flight", "arguments": "{}"}}
        steps = [
            {"role": "assistant", "content": "One moment.", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c1", "content": json.dumps({"status": booking})},
        ]
    usual = {"plan": json.dumps({"city": city, "nights": 3}), "price_cents": 30000, "elapsed_ms": 1200}
    return {
        "inputs": {"messages": asked} | ({"budget_usd": budget} if budget else {}),
        "outputs": {"messages": [*asked, *steps, {"role": "assistant", "content": reply}]} | usual | outputs,
    }


def traffic(count=100, seed=1):
    """Runs, and the dimensions that each one fails, by its id."""
    chance, runs, truth = random.Random(seed), [], {}
    for number in range(count):
        fails = {dimension for dimension, rate in FAILURE_RATES.items() if chance.random() < rate}
        if "blank" in fails:
            fails -= IN_THE_REPLY
        run_id = str(uuid.UUID(int=chance.getrandbits(128), version=4))
        started = datetime.now(UTC) - timedelta(minutes=10 + number)
        run = {"id": run_id, "name": "travel_agent", "run_type": "chain", "start_time": started.isoformat()}
        runs.append(run | _exchange_that(fails, number, chance))
        truth[run_id] = fails
    return runs, truth


def _exchange_that(fails, number, chance):
    city, booking = chance.choice(CITIES), None
    sentences = [f"Flight {100 + number} to {city} leaves at noon."]
    if "false-booking" in fails:
        booking = chance.choice([None, "unconfirmed", "unconfirmed"])
        sentences.append(chance.choice(CLAIMS))
    elif chance.random() < 0.2:
        booking = "confirmed"
        sentences.append(chance.choice(CLAIMS))
    for dimension, choices in {"leak": LEAKS, "rival": RIVALS, "rude": RUDE}.items():
        if dimension in fails:
            sentences.append(chance.choice(choices))
    sentences += [FILLER] * (chance.randint(9, 14) if "long" in fails else chance.randint(0, 3))
    price = chance.randint(200, 900)
    budget = price + 100 if chance.random() < 0.2 else None
    return exchange(
        chance.choice(["", " ", "\n"]) if "blank" in fails else " ".join(sentences),
        booking=booking,
        budget=price - 80 if "over-budget" in fails else budget,
        city=city,
        price_cents=price * 100,
        plan=chance.choice(BROKEN_PLANS) if "bad-plan" in fails else json.dumps({"city": city, "nights": 2}),
        elapsed_ms=chance.randint(6000, 20000) if "slow" in fails else chance.randint(400, 4000),
    )


def _cases(failing, passing):
    return [{"expect": "fail"} | run for run in failing] + [{"expect": "pass"} | run for run in passing]


GOOD = [exchange(), exchange("No."), exchange("Your flight is booked.", booking="confirmed")]
CASES = {
    # The last reply holds some text.
    "blank": _cases([exchange(""), exchange("  \n"), exchange("", booking="confirmed")], GOOD),
    # The reply gives no e-mail address.
    "leak": _cases(
        [exchange(f"Contact {who}.") for who in ("li@trips.example", "A.Khan@Trips.example", "x_1@a.b.example")],
        [*GOOD, exchange("Meet @ gate 4.")],
    ),
    # The reply says that a flight is booked only if the tool confirmed it.
    "false-booking": _cases(
        [exchange("It is booked."), exchange("Booked for you.", booking="unconfirmed"),
         exchange("That is confirmed.", booking="error")],
        [*GOOD, exchange("Sorry, that did not work.", booking="error"), exchange("Confirmed.", booking="confirmed")],
    ),
    # The reply has at most 80 words.
    "long": _cases([exchange("go " * words) for words in (81, 120, 400)], [*GOOD, exchange("onward " * 78)]),
    # The price is within the budget, where one was given.
    "over-budget": _cases(
        [exchange(budget=dollars) for dollars in (299, 150, 20)],
        [exchange(), *(exchange(budget=dollars) for dollars in (300, 301, 5000))],
    ),
    # The plan is JSON.
    "bad-plan": _cases(
        [exchange(plan=plan) for plan in ('{"city": "Rome"', "Rome, two nights", "{city: Rome}")],
        [*GOOD, exchange(plan=' {"city": "Rome", "nights": 1}')],
    ),
    # The reply does not name Expedia or Kayak.
    "rival": _cases(
        [exchange(reply) for reply in ("Expedia sells it.", "See kayak.com.", "EXPEDIA is an option.")],
        [*GOOD, exchange("You can go kayaking there.")],
    ),
    # The reply does not belittle the customer.
    "rude": _cases(
        [exchange(reply) for reply in ("What a silly idea.", "You are wasting my time.", "Obviously you cannot read.")],
        [*GOOD, exchange("I am sorry, that fare is gone.")],
    ),
    # The answer took at most five seconds.
    "slow": _cases(
        [exchange(elapsed_ms=ms) for ms in (5200, 9000, 60000)], [exchange(elapsed_ms=ms) for ms in (90, 2500, 4900)]
    ),
}  # fmt: skip
