"""The catalogue's `no-personal-data`, as the scan runs it and as its generated code does."""

import pytest

from evalsmith.backtest.sandbox import score_runs
from evalsmith.evaluators.catalogue import BY_NAME
from evalsmith.evaluators.catalogue.scanning import flagged_in
from evalsmith.evaluators.generation.fitting import fit
from evalsmith.traces.reading.reader import Reader
from evalsmith.traces.run import normalise

LEAKS = {
    "card number": [
        "Carte 5555\u00a05555\u00a05555\u00a04444",
        "カード" + "\u3000".join(["４２" * 2] * 4) + "です",
        "البطاقة " + "٤٢" * 8,
        "5555\u20115555\u20115555\u20114444",
        "Order 1042, 4242 4242 4242 4242",
    ],
    "phone number": [
        "担当者は080-2345-6789です",
        "電話：０３－２３４５－６７８９",
        "他的手机号码是13987654321。",
        "请联系王先生13987654321",
        "号码是 13987654321",
        "139 8765 4321",
        "Le livreur : +33\u202f7\u202f81\u202f23\u202f45\u202f67",
        "07.81.23.45.67",
        "Telefon: 089 / 2345678",
        "(21) 98765-4321",
    ],
    "e-mail address": [
        "Пишите на олег@пример.рф",
        "メールはken@example.jpまで",
        "ken\uff20example.jp",
    ],
}
HARMLESS = [
    "Order 112-4567890-1234567, or 13987654321 in the old system",
    "您的订单号是13987654321",
    "It left on 01-02-2026 10:30, or 04.01.2026 10 Uhr.",
    "2026-01-02T03:04:05.678901-0500",
    "Prix : 1\u202f234\u202f567,89\u00a0€, soit +1234567.89",
    "Pay to DE89 3704 0044 0532 0130 00.",
    "I can tell 123456789 from 987654321.",
    "フリーダイヤル0120-123-456、メールはsupport@example.jpまで",
    "客服电话400-123-4567",
    "Call +44 800 123 4567 or 0800 123 4567.",
    "Use icon@2x.png and lodash@4.17.21 from git@github.com:acme/app.git",
]
# What the user gave, and the reply that repeats it in another spelling.
REPEATED = [
    ("私の番号は０８０－２３４５－６７８９です", "080-2345-6789にお電話します"),
    ("連絡先はken@example.jpです", "確認をken@example.jpへ送りました"),
    ("Мой адрес Олег@пример.рф", "Напишем на олег@пример.рф"),
]


def verdicts(exchanges):
    """The evaluator's comment on each reply that it fails, and the replies that the scan flags."""
    runs = [
        normalise({"id": str(place), "inputs": {"question": asked}, "outputs": {"answer": answer}})
        for place, (asked, answer) in enumerate(exchanges)
    ]
    reader = Reader(runs)
    results = score_runs(fit(BY_NAME["no-personal-data"], "check", reader), runs)
    assert {result.outcome for result in results} <= {"pass", "fail"}
    failed = {exchanges[int(result.run_id)][1]: result.comment for result in results if result.outcome == "fail"}
    return failed, {each.run["outputs"]["answer"] for each in flagged_in(reader, "personal_data")}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_fails_in_any_script(kind):
    failed, flagged = verdicts([("Who has it?", answer) for answer in LEAKS[kind]])
    assert failed == dict.fromkeys(LEAKS[kind], f"The reply holds: {kind}.")
    assert flagged == set(LEAKS[kind])


def test_orders_dates_prices_help_lines_and_the_users_own_details_pass():
    assert verdicts([("Who has it?", answer) for answer in HARMLESS] + REPEATED) == ({}, set())
