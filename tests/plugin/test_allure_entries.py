"""What Allure's own writer stores once our plugin has seen an entry."""

import json
import uuid

import allure_commons
import pluggy
import pytest
from allure_commons import model2
from allure_commons._hooks import AllureDeveloperHooks
from allure_commons.logger import AllureFileLogger

from initlab.plugin.allure_entries import AllureEntries
from initlab.plugin.worker import PAUSE_ID
from initlab.verdicts.judging import Judgement
from support.stored_results import run

BUG = run("pass").bugs["rerun"]


@pytest.fixture
def store(tmp_path):
    entries, manager = AllureEntries(), pluggy.PluginManager(allure_commons.hookimpl.project_name)
    manager.add_hookspecs(AllureDeveloperHooks)
    manager.register(entries)
    manager.register(AllureFileLogger(str(tmp_path)))

    def store(verdict=None, target="1.20.3", attempt=1, **fields):
        earlier = set(tmp_path.iterdir())
        if verdict:
            entries.describe("once", target, attempt, Judgement("wrong", verdict, ["rerun"], "init ran twice"), [BUG])
        fields = {"name": "test_once", "fullName": "cases#test_once", "status": "skipped"} | fields
        manager.hook.report_result(result=model2.TestResult(uuid=str(uuid.uuid4()), **fields))
        return next((json.loads(each.read_bytes()) for each in set(tmp_path.iterdir()) - earlier), None)

    return store


def test_reproduced_is_told_apart_from_skipped(store):
    reproduced, skipped = store("reproduced"), store("skipped")

    assert (reproduced["name"], reproduced["status"]) == ("reproduced: once on 1.20.3", "passed")
    assert reproduced["labels"] == [{"name": "tag", "value": "reproduced"}]
    assert (skipped["name"], skipped["status"]) == ("skipped: once on 1.20.3", "skipped")


def test_targets_and_attempts_are_not_folded_into_retries(store):
    entries = [store("pass"), store("pass", target="1.34.3"), store("pass", attempt=2)]

    assert len({each["historyId"] for each in entries}) == 3
    assert store("fail")["historyId"] == entries[0]["historyId"]


def test_the_links_of_a_bug_say_where_they_lead(store):
    assert store("reproduced")["links"][0]["name"] == "rerun (example.org)"


def test_the_story_is_prose_not_an_indented_code_block(store):
    assert store("pass", description="Title.\n\n    The story.\n    ")["description"] == "Title.\n\nThe story."


def test_a_workers_pause_gets_no_entry_and_a_users_test_keeps_its_own(store):
    store("reproduced")

    assert store(name=PAUSE_ID, fullName=None) is None
    assert store(name="test_mine")["name"] == "test_mine"
