import subprocess
import sys


def test_allure_is_ready_for_threads_before_the_first_step():
    script = "import allure_commons, initlab.kube.recorder; print(type(allure_commons.plugin_manager)._plugin_manager)"

    assert "PluginManager" in subprocess.check_output([sys.executable, "-c", script], text=True)
