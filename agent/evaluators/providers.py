"""The providers that LangSmith can run a judge on, and how a model of each is written down."""

from dataclasses import dataclass

from ..common.records import Json
from .manifest import class_of, constructor, unbound
from .shutdowns import openai_names


@dataclass(frozen=True)
class Provider:
    chat_class: str
    secret_argument: str
    secret: str | None = None
    """The usual name of its workspace secret. None if a key is not enough, so that it takes a saved configuration."""
    prefixes: tuple[str, ...] = ()
    """How the names begin that belong to this provider alone."""

    def model(self, name: str) -> Json:
        key = {"lc": 1, "type": "secret", "id": [self.secret]}
        return constructor(self.chat_class.split("."), model=name, **{self.secret_argument: key})


PROVIDERS = {
    "openai": Provider("langchain.chat_models.openai.ChatOpenAI", "openai_api_key", "OPENAI_API_KEY", ("ft:gpt-",)),
    "anthropic": Provider(
        "langchain.chat_models.anthropic.ChatAnthropic", "anthropic_api_key", "ANTHROPIC_API_KEY", ("claude-",)
    ),
    "google_genai": Provider(
        "langchain_google_genai.chat_models.ChatGoogleGenerativeAI", "google_api_key", "GOOGLE_API_KEY", ("gemini-",)
    ),
    "mistralai": Provider(
        "langchain.chat_models.mistralai.ChatMistralAI", "mistral_api_key", "MISTRAL_API_KEY", ("mistral-",)
    ),
    "deepseek": Provider("langchain_deepseek.chat_models.ChatDeepSeek", "api_key", "DEEPSEEK_API_KEY", ("deepseek-",)),
    "fireworks": Provider(
        "langchain.chat_models.fireworks.ChatFireworks",
        "fireworks_api_key",
        "FIREWORKS_API_KEY",
        ("accounts/fireworks/",),
    ),
    "groq": Provider("langchain_groq.chat_models.ChatGroq", "groq_api_key", "GROQ_API_KEY"),
    "azure_openai": Provider("langchain.chat_models.azure_openai.AzureChatOpenAI", "openai_api_key"),
    "google_vertexai": Provider("langchain.chat_models.vertexai.ChatVertexAI", "credentials"),
    "bedrock": Provider("langchain_aws.chat_models.ChatBedrockConverse", "bedrock_api_key"),
    "databricks": Provider("databricks_langchain.chat_models.ChatDatabricks", "databricks_token"),
}


def model_named(name: str) -> Json | None:
    """For `provider:model`, or a name that shows its provider. None for any other."""
    label, _, bare_name = name.partition(":")
    if label in PROVIDERS and bare_name:
        return PROVIDERS[label].model(bare_name) if PROVIDERS[label].secret else None
    if name in openai_names():
        return PROVIDERS["openai"].model(name)
    for provider in PROVIDERS.values():
        if name.startswith(provider.prefixes):
            return provider.model(name)
    return None


def is_decision_model(model: Json) -> bool:
    """Such a model answers set questions, and takes no prompt or schema."""
    model = unbound(model)
    is_marked = model.get("decision_model") or model.get("kwargs", {}).get("decision_model")
    return bool(is_marked) or "TypeSafe" in class_of(model)
