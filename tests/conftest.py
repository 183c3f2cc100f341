import pytest
from hypothesis import settings

from support.host import Enclosure

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def enclosure(tmp_path):
    made = Enclosure(tmp_path)
    yield made
    made.close()
