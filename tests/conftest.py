import pytest
from hypothesis import settings

from support.host import Enclosure

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Each of these has runs that size themselves to the whole machine, so they take turns.
CROWDED = {"test_main_job.py", "test_life_cycle.py", "test_verify_and_bisect.py"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share clusters, so they stay with one worker."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("crowded" if item.path.name in CROWDED else item.path.stem))


@pytest.fixture
def enclosure(tmp_path):
    made = Enclosure(tmp_path)
    yield made
    made.close()
