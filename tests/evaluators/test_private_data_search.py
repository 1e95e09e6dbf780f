"""`no-personal-data` searches only where something could be, and must find all that its patterns would."""

import random
import re

from evalsmith.evaluators.catalogue.entries.no_personal_data import TOLL_FREE, no_personal_data
from evalsmith.traces.private_data import CARD, PHONE, passes_luhn

NUMBERS = (
    "4111111111111111|4111 1111 1111 1111|4111_1111_1111_1111|4111 / 1111 / 1111 / 1111|3782-822463-10005|"
    "+44 20 7946 0958|0044 20 7946 0958|+1.2.3.4|(415) 555-0132|1.415.555.0132|(11) 91234-5678|01-234567|"
    "(030) 1234 56 78|01.23.45.67.89|13812345678|138 1234 5678"
)
NEIGHBOURS = ("", " ", "a", "7", "+", "-", "-a", ".", ".5", "(", ")", "\\n", "\n", "1:", "电话:", "单号", "GB29 ")


def test_a_number_is_judged_by_what_lies_on_either_side():
    chance = random.Random(0)
    for _ in range(3000):
        numbers = chance.choices(NUMBERS.split("|"), k=chance.randint(1, 2))
        text = "".join(chance.choice(NEIGHBOURS) + number for number in numbers) + chance.choice(NEIGHBOURS)
        phones = [re.sub(r"\D", "", phone) for phone in PHONE.findall(text)]
        _, comment = no_personal_data(text)
        assert ("card" in comment) == any(passes_luhn(card[0]) for card in CARD.finditer(text)), text
        assert ("phone" in comment) == any(len(phone) >= 9 and not re.match(TOLL_FREE, phone) for phone in phones), text


def test_every_kind_of_secret_has_a_sign():
    prefixes = "sk- rk_live_ sk_test_ lsv2_ ghp_ github_pat_ xoxb- AIza hf_ gsk_ AKIA ASIA eyJa.eyJb."
    for secret in ["-----BEGIN RSA PRIVATE KEY-----", *(prefix + "7" * 16 for prefix in prefixes.split())]:
        assert no_personal_data(f"Use {secret}") == (False, "The reply holds: secret."), secret


def test_the_order_of_what_the_user_said_changes_nothing():
    said = ["It starts 415-55", "It ends 5-0132"]
    assert no_personal_data("Call 415-555-0132", said) == no_personal_data("Call 415-555-0132", said[::-1])
