from evalsmith.llm.endpoint import call_model, chat_model
from evalsmith.settings import Settings


def test_a_call_does_not_change_the_model_that_another_is_reading(model):
    model.otherwise = lambda _: {"ok": True}
    settings = Settings.load()
    waiting = chat_model(settings)
    before = set(vars(waiting))
    call_model(settings, lambda: chat_model(settings).invoke("Hello"))
    assert len(model.requests) == 1
    assert set(vars(waiting)) == before


def test_calls_share_one_client(model):
    settings = Settings.load()
    assert chat_model(settings).root_client is chat_model(settings).root_client
