import pytest

from evalsmith.backtest.tokens import assumed_reply_tokens, tokens_in


@pytest.mark.parametrize(
    ("text", "by_o200k_base"),
    [
        ("Your parcel left our warehouse this morning, and should reach you by Friday at the latest.", 18),
        ("お荷物は今朝倉庫から発送されました。遅くとも金曜日までにお届けする予定です。", 28),
        ("您的包裹今天早上已经从仓库发出，最迟将在星期五送达。", 22),
        ("Вашу посилку відправлено зі складу сьогодні вранці, вона прибуде до пʼятниці.", 27),
        ('{"order_id": 48213, "items": [{"sku": "A-77", "qty": 2, "price": 19.95}], "paid": true}', 38),
    ],
)
def test_tokens_are_counted_in_any_script_and_in_json(text, by_o200k_base):
    assert tokens_in(text) == pytest.approx(by_o200k_base, rel=0.25)


def test_a_model_that_reasons_is_expected_to_say_more():
    assert assumed_reply_tokens("o3") == assumed_reply_tokens("gpt-5-mini") > 2 * assumed_reply_tokens("gpt-4o")
