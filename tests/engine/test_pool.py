"""The pool's bookkeeping, with stand-ins for clusters."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from initlab.clusters.access import Access
from initlab.clusters.providers import PROVIDERS
from initlab.engine.pool import Pool, wait_for_lease
from initlab.kube.namespace import Placement
from initlab.target import Facts, Target
from initlab.waiting import wait_until

TARGET = Target(version="1.34.3", provider="stand-in")


class Cluster:
    def __init__(self, name, stopped):
        self.name, self.stop = name, lambda: stopped.append(name)

    def start(self):
        facts = Facts(kubernetes="", runtime="", runtime_version="")
        return Access(kubeconfig=self.name, placement=Placement("node"), node=None, facts=facts)


@pytest.fixture
def stopped(tmp_path, monkeypatch):
    names, stopped = iter(["first", "second"]), []
    monkeypatch.setenv("INITLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setitem(PROVIDERS, "stand-in", SimpleNamespace(cluster=lambda _: Cluster(next(names), stopped)))
    return stopped


def test_a_spoiled_cluster_outlives_every_lease_of_it_and_is_given_to_no_later_cell(stopped):
    with closing(Pool(print)) as pool:
        pool.lease("spoils", "key", TARGET, "")
        pool.lease("slow to look", "key", TARGET, "")
        pool.release("spoils", spoiled=True)
        pool.lease("later", "key", TARGET, "")

        leases = [wait_for_lease(pool.directory, cell).access.kubeconfig for cell in ("slow to look", "later")]
        assert (leases, stopped) == (["first", "second"], [])

        pool.release("slow to look", spoiled=True)
        pool.lease("last", "key", TARGET, "")
        assert wait_until(lambda: stopped, "the stop") == ["first"]
        assert wait_for_lease(pool.directory, "last").access.kubeconfig == "second"
    assert stopped == ["first", "second"]
