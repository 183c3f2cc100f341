import base64
import json
import subprocess
import sys
from urllib.parse import quote

import pytest

from initlab.history import History
from initlab.kube.recorder import Recorder
from initlab.kube.snapshots import Snapshot


def test_allure_is_ready_for_threads_before_the_first_step():
    script = "import allure_commons, initlab.kube.recorder; print(type(allure_commons.plugin_manager)._plugin_manager)"

    assert "PluginManager" in subprocess.check_output([sys.executable, "-c", script], text=True)


PLAIN = "pass\"word's/long-1"
ENCODED = base64.b64encode(PLAIN.encode()).decode()


@pytest.mark.parametrize("given", [{"data": {"key": ENCODED}}, {"stringData": {"key": PLAIN}}])
@pytest.mark.parametrize(
    "printed", [PLAIN, ENCODED, json.dumps(PLAIN)[1:-1], repr(PLAIN)[1:-1], quote(PLAIN, ""), PLAIN[:13], PLAIN[4:]]
)
def test_a_secret_is_hidden_in_every_form_and_when_cut(given, printed):
    recorder = Recorder()
    recorder.secrets.learn(given | {"kind": "Secret"})

    assert recorder.clean(f"key:{printed};") == "key:(hidden by initlab);"


def test_notes_and_messages_enter_the_history_clean():
    recorder = Recorder()
    recorder.secrets.learn({"kind": "Secret", "stringData": {"key": "first line\nsecond line\nok"}})
    status = {"containerStatuses": [{"name": "app", "state": {"terminated": {"message": "ok, second line"}}}]}
    pod = {"metadata": {"name": "p", "uid": "u"}, "spec": {"containers": [{"name": "app"}]}, "status": status}

    recorder.saw(Snapshot(1, pod, ""))
    recorder.note("step", "first line \udcff")

    state, note = History.model_validate_json(recorder.history().model_dump_json()).events
    assert (state.containers[0].message, note.text) == (
        "(hidden by initlab), (hidden by initlab)",
        "(hidden by initlab) \\udcff",
    )
