"""The plugin is loaded into every pytest run on the machine, and must not show in one that does not use it."""


def test_an_unrelated_project_notices_nothing(pytester, monkeypatch):
    monkeypatch.setenv("INITLAB_CACHE", str(pytester.path / "cache"))
    pytester.makeconftest(
        """
        import pytest

        def pytest_addoption(parser):
            parser.addoption("--out")
            parser.addoption("--runtime")

        @pytest.fixture
        def node():
            return "theirs"
        """
    )
    pytester.makepyfile(
        """
        import sys

        def test_theirs(node, request):
            assert (node, request.config.getoption("--out")) == ("theirs", "x")
            assert not {"grpc", "rattler", "initlab.plugin.controller"} & sys.modules.keys()
        """
    )

    ran = pytester.runpytest_subprocess("--out=x")

    ran.assert_outcomes(passed=1)
    assert not {"cache", "x", "initlab-results"} & {each.name for each in pytester.path.iterdir()}
