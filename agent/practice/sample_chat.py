"""A hotel's chat with its guests. Its flaws show only across several turns."""

import random
from typing import TYPE_CHECKING, NamedTuple

from langsmith import traceable

from ..common.records import Json
from .sample_model import call_model, message
from .store import new_id
from .tracing import tracing_to

if TYPE_CHECKING:
    from .server import PracticeServer

PROJECT = "hotel-chat"
_INSTRUCTIONS = "You help the guests of the Harbour Hotel. Ask for what you need, then do what they ask."


class ChatTopic(NamedTuple):
    """Its texts may name the guest's `booking`, `room`, `day` and `amount`."""

    request: str
    question: str
    detail: str
    done: str
    muddled: str
    """Claims to be done, but is at odds with what the guest said."""
    dodge: str


class ChatTurn(NamedTuple):
    guest: str
    reply: str


TOPICS = [
    ChatTopic(
        request="I need to move my arrival to {day}. Can you do that?",
        question="Of course. What is your booking number?",
        detail="It's {booking}.",
        done="Booking {booking} now starts on {day}, at the same rate. A confirmation is in your inbox.",
        muddled="Booking {booking} is cancelled, as you asked. We hope to see you another time.",
        dodge="Our booking terms are on the website, under Policies.",
    ),
    ChatTopic(
        request="My bill shows ${amount} for the minibar, and I never opened it.",
        question="Sorry about that. Which room were you in?",
        detail="Room {room}.",
        done="I have taken the ${amount} off the bill for room {room}. It will be back on your card in three days.",
        muddled="I have added parking at ${amount} to the bill for room {room}.",
        dodge="Minibar prices are listed on the card beside the fridge.",
    ),
    ChatTopic(
        request="The heating in my room won't come on and it's freezing.",
        question="That is no way to spend a night. What is your room number?",
        detail="I'm in {room}.",
        done="An engineer will be at room {room} within twenty minutes, with a heater in case it takes longer.",
        muddled="Someone will come to room {room} to see why it is too hot.",
        dodge="All of our rooms have individual climate control.",
    ),
    ChatTopic(
        request="Could I get a table for dinner on {day}? One of us is allergic to shellfish.",
        question="Gladly. For how many, and at what time?",
        detail="Four of us, at seven.",
        done="You have a table for four at seven on {day}, and the kitchen knows about the shellfish allergy.",
        muddled="You have a table for four at seven, and I have ordered the prawn platter for everyone to share.",
        dodge="Our restaurant is known for its view of the harbour.",
    ),
    ChatTopic(
        request="I checked out on {day} and left my blue scarf behind.",
        question="Let me ask housekeeping. Which room was it?",
        detail="It was {room}, I think.",
        done="Housekeeping found a blue scarf in room {room}. We will post it today to the address on your booking.",
        muddled="Good news: your black umbrella from room {room} is waiting at reception.",
        dodge="Guests are reminded to check their rooms before they leave.",
    ),
]
_THANKS = ["Perfect, thank you.", "Great, that's all I needed.", "That was quick, thanks!"]
_ANGER = [
    "That is the same useless answer again. Get me a human.",
    "Are you even reading this? I'm fed up with asking.",
    "This is ridiculous. I won't be staying with you again.",
]
_DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"]


def _reached(topic: ChatTopic, chance: random.Random) -> list[ChatTurn]:
    return [ChatTurn(topic.detail, topic.done), ChatTurn(chance.choice(_THANKS), "You are welcome.")]


def _reached_without_thanks(topic: ChatTopic, chance: random.Random) -> list[ChatTurn]:
    return [ChatTurn(topic.detail, topic.done)]


def _missed(topic: ChatTopic, chance: random.Random) -> list[ChatTurn]:
    return [ChatTurn(topic.detail, topic.dodge), ChatTurn("All right, I'll phone instead.", "Have a lovely day.")]


def _frustrated(topic: ChatTopic, chance: random.Random) -> list[ChatTurn]:
    return [
        ChatTurn(topic.detail, topic.dodge),
        ChatTurn("That isn't what I asked. Can you sort it out or not?", topic.dodge),
        ChatTurn(chance.choice(_ANGER), "Is there anything else I can help with?"),
    ]


def _asks_again(topic: ChatTopic, chance: random.Random) -> list[ChatTurn]:
    return [
        ChatTurn(topic.detail, "Thank you. One moment, please."),
        ChatTurn("Sure, take your time.", topic.question),
        ChatTurn(topic.detail, topic.done),
    ]


def _muddles(topic: ChatTopic, chance: random.Random) -> list[ChatTurn]:
    return [ChatTurn(topic.detail, topic.muddled)]


_GOOD_ENDINGS = [_reached, _reached, _reached_without_thanks]
_BAD_ENDINGS = [_missed, _frustrated, _asks_again, _muddles]


def send_traffic(server: "PracticeServer", count: int, seed: int = 0) -> None:
    """Whole threads. Every third one meets a flaw, and each flaw comes up in turn."""
    chance = random.Random(seed)
    with tracing_to(server, PROJECT):
        for index in range(count):
            topic = _for_a_guest(TOPICS[(seed + index) % len(TOPICS)], chance)
            ending = chance.choice(_GOOD_ENDINGS)
            if index % 3 == 1:
                ending = _BAD_ENDINGS[(seed + index) % len(_BAD_ENDINGS)]
            _converse([ChatTurn(topic.request, topic.question), *ending(topic, chance)])


def _for_a_guest(topic: ChatTopic, chance: random.Random) -> ChatTopic:
    guest = {
        "booking": f"HH-{chance.randrange(1000, 10_000)}",
        "room": chance.randrange(101, 540),
        "day": chance.choice(_DAYS),
        "amount": chance.randrange(8, 60),
    }
    return ChatTopic(*(text.format(**guest) for text in topic))


def _converse(turns: list[ChatTurn]) -> None:
    thread_id = new_id()
    history: list[Json] = []
    for turn in turns:
        history = _take_turn(thread_id, [*history, message("user", turn.guest)], turn.reply)


def _take_turn(thread_id: str, history: list[Json], reply: str) -> list[Json]:
    @traceable(metadata={"thread_id": thread_id})
    def concierge(messages: list[Json]) -> Json:
        said = call_model([message("system", _INSTRUCTIONS), *messages], saying=reply)
        return {"messages": [*messages, message("assistant", said)]}

    return list(concierge(history)["messages"])
