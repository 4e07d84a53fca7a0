import os

import pytest


@pytest.fixture(scope="session")
def seed():
    """Fixed, so that a failure repeats. Set MODEL_SEED to search further."""
    return int(os.environ.get("MODEL_SEED", "1"))
