import signal
import sys

import pytest

from initlab import cli


@pytest.fixture
def diagnose(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("kubernetes.config.kube_config.KUBE_CONFIG_DEFAULT_LOCATION", str(tmp_path / "none"))
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def diagnose(*arguments, piped=""):
        (tmp_path / "piped").write_bytes(piped if isinstance(piped, bytes) else piped.encode())
        monkeypatch.setattr(sys, "argv", ["initlab", "diagnose", *map(str, arguments)])
        with (tmp_path / "piped").open() as stdin, pytest.raises(SystemExit) as ending:
            monkeypatch.setattr(sys, "stdin", stdin)
            cli.main()
        return ending.value.code, "".join(capsys.readouterr())

    return diagnose
