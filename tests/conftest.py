import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# Seeded, and without a deadline because the first example may compile a kernel.
settings.register_profile("retold", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("retold")


@pytest.fixture
def cli(tmp_path):
    """Run the real command in a temporary folder."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "retold", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)

    return run


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not beside the checkout")
    return folder
