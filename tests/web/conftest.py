import httpx2
import pytest

import retold
from tests.web.newsroom import OWNERS, newsroom


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    return retold.trace(newsroom(), tmp_path_factory.mktemp("web") / "newsroom", sources=OWNERS)


@pytest.fixture(scope="session")
def explorer(study):
    with retold.explore(study, port=0, browser=False) as running:
        yield running


@pytest.fixture(scope="session")
def client(explorer):
    with httpx2.Client(base_url=explorer.url, timeout=300, trust_env=False) as connected:
        yield connected


@pytest.fixture
def ask(client):
    """A view's JSON."""
    return lambda view, **values: (
        client.get(f"{view}.json", params=values).raise_for_status().json()
    )
