import gc

import pytest


@pytest.fixture(autouse=True)
def _small_heap():
    """A tracked job collects garbage, which takes seconds once other tests have compiled much."""
    gc.freeze()
    yield
    gc.unfreeze()
