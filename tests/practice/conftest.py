import langsmith
import pytest


@pytest.fixture
def typed(practice):
    """Checks every reply against the SDK's own types."""
    options = {"api_key": practice.api_key, "max_retries": 0, "_strict_response_validation": True}
    with langsmith.Langsmith(base_url=practice.url, **options) as client:
        yield client
