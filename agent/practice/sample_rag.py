"""Answers from a staff handbook. The documents are only in child runs, and some answers contradict them."""

import random
import re
from typing import TYPE_CHECKING, NamedTuple

from langsmith import traceable

from ..common.records import Json
from .sample_model import call_model, message
from .tracing import tracing_to

if TYPE_CHECKING:
    from .server import PracticeServer

PROJECT = "handbook-rag"
_INSTRUCTIONS = "Answer the employee's question from these handbook pages alone."
_PAGES_RETRIEVED = 2


class HandbookPage(NamedTuple):
    title: str
    text: str
    questions: tuple[str, ...]
    answer: str
    """Has a gap for the fact."""
    fact: str
    invention: str


PAGES = [
    HandbookPage(
        "Holiday",
        "Full-time staff get 26 days of paid holiday a year. Public holidays come on top.",
        ("How much paid holiday do I get?", "What is the yearly holiday allowance for full-time staff?"),
        "Full-time staff have {} of paid holiday each year.",
        "26 days",
        "32 days",
    ),
    HandbookPage(
        "Expenses",
        "Submit expenses within 30 days of the purchase, with a receipt. Later claims are not paid.",
        ("When do I have to submit expenses?", "Is there a deadline for expenses claims?"),
        "Send in your claim and its receipt within {} of buying.",
        "30 days",
        "six months",
    ),
    HandbookPage(
        "Remote work",
        "Staff may work from home up to three days a week. Tuesday is an office day for everyone.",
        ("How often can I work from home?", "Is remote work from home allowed?"),
        "You can work from home {}.",
        "up to three days a week, but not on Tuesdays",
        "every day, Tuesdays included",
    ),
    HandbookPage(
        "Sick leave",
        "Tell your manager by ten if you are sick. A doctor's note is needed from the fourth day.",
        ("When do I need a doctor's note?", "I'm sick this week. Will you want a note?"),
        "You need a doctor's note {}.",
        "from the fourth day",
        "only after two weeks",
    ),
    HandbookPage(
        "Training",
        "Each employee has a training budget of $900 a year for courses and books. It does not carry over.",
        ("How big is my training budget?", "What can I spend on courses and books?"),
        "You have {} a year for courses and books.",
        "$900",
        "$2,500",
    ),
    HandbookPage(
        "Travel",
        "Book flights in economy class, whatever their length. Take the train for journeys under four hours.",
        ("Which class can I book for long flights?", "Can flights be in business class?"),
        "Long flights are booked in {} class.",
        "economy",
        "business",
    ),
    HandbookPage(
        "Parental leave",
        "New parents get 18 weeks of parental leave at full pay, to be taken before the child turns two.",
        ("How long is parental leave?", "What leave do new parents get?"),
        "New parents get {} on full pay.",
        "18 weeks",
        "a whole year",
    ),
    HandbookPage(
        "Equipment",
        "Laptops are replaced every four years. An old laptop must be returned to IT, and cannot be kept.",
        ("Can I keep my old laptop?", "What happens to an old laptop once it is replaced?"),
        "When it is replaced, the old laptop {}.",
        "goes back to IT",
        "is yours to keep",
    ),
]
_OPENINGS = ["", "Hi! ", "Quick one: ", "I'm new here. ", "My manager wasn't sure. ", "Sorry to ask again. "]


def send_traffic(server: "PracticeServer", count: int, seed: int = 0) -> None:
    """Every fifth answer contradicts its page."""
    chance = random.Random(seed)
    with tracing_to(server, PROJECT):
        for index in range(count):
            page = PAGES[(seed + index) % len(PAGES)]
            question = chance.choice(_OPENINGS) + chance.choice(page.questions)
            _answer(question, page.answer.format(page.invention if index % 5 == 1 else page.fact))


@traceable(run_type="retriever")
def search_handbook(query: str) -> Json:
    ranked = sorted(PAGES, key=lambda page: len(_words(query) & _words(page.text)), reverse=True)
    pages = ranked[:_PAGES_RETRIEVED]
    return {"documents": [{"type": "Document", "page_content": p.text, "metadata": {"title": p.title}} for p in pages]}


def _answer(question: str, answer: str) -> None:
    @traceable
    def handbook_assistant(question: str) -> Json:
        pages = [document["page_content"] for document in search_handbook(question)["documents"]]
        prompt = [message("system", "\n\n".join([_INSTRUCTIONS, *pages])), message("user", question)]
        return {"answer": call_model(prompt, saying=answer)}

    handbook_assistant(question)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{4,}", text.lower()))
