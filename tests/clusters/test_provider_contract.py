"""What every provider owes, on a machine with no downloads, no Docker engine and no cluster."""

import os

import pytest

from initlab.clusters.providers import PROVIDERS
from initlab.clusters.registry import ClusterDir
from initlab.errors import InitlabError
from initlab.supply import cache
from initlab.target import Connection, Target, release
from support.command import CLOSED_PORT

pytestmark = pytest.mark.parametrize("name", PROVIDERS)


@pytest.fixture(autouse=True)
def bare_machine(monkeypatch, tmp_path):
    monkeypatch.setenv("INITLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("DOCKER_HOST", "unix:///nonexistent")
    monkeypatch.setenv("KUBECONFIG", os.devnull)
    for source in ("CONDA", "DEBIAN", "RELEASE"):
        monkeypatch.setenv(f"INITLAB_{source}_MIRROR", CLOSED_PORT)


def cluster_of(name):
    connection = Connection(kubeconfig=os.devnull, context="none", node="none") if name == "existing" else None
    return PROVIDERS[name].cluster(Target(version="1.34.3", provider=name, connection=connection))


def directories():
    return sorted(each.name for each in cache.directory("clusters").iterdir())


def test_a_cluster_that_never_started_has_no_effect_and_can_be_stopped(name):
    cluster = cluster_of(name)
    assert directories() == []

    cluster.stop()

    assert directories() == []


def test_a_failed_start_is_explained_and_stopping_it_leaves_nothing(name):
    cluster = cluster_of(name)

    with pytest.raises(InitlabError):
        cluster.start()
    cluster.stop()
    cluster.stop()

    assert directories() == []


def test_only_its_own_dead_clusters_are_removed(name):
    dead, alive, foreign = ClusterDir(name), ClusterDir(name), ClusterDir("other")
    dead.release()
    foreign.release()

    PROVIDERS[name].reap()

    assert directories() == sorted([alive.directory.name, foreign.directory.name])
    alive.remove()


def test_versions_come_oldest_first_or_the_provider_says_why_it_has_none(name):
    try:
        versions = PROVIDERS[name].available()
    except InitlabError as error:
        assert "INITLAB_CONDA_MIRROR" in str(error)
    else:
        assert versions == sorted(set(versions), key=release)
