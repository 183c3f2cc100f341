from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from initlab.verdicts.merging import merge
from initlab.verdicts.results import Results
from support.stored_results import report, run, saved, target_id

CELL = ("once", target_id("1.20.3"))

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)
_attempts = st.lists(
    st.sampled_from(["pass", "reproduced", "fixed", "fail", "error", "skipped", "-"]), min_size=1, max_size=3
)
_column = st.dictionaries(st.sampled_from("abc"), _attempts.map(" ".join), min_size=1)
_cells = st.dictionaries(st.sampled_from(["1.9.1", "1.20.3", "1.34.3"]), _column, min_size=1)
_run = st.builds(run, _cells, cgroup=st.sampled_from(["v1", "v2"]), kubelet_sha256=st.sampled_from([None, "ab" * 32]))


@st.composite
def shard_sets(draw):
    runs = draw(st.lists(_run, min_size=1, max_size=4))
    return {f"job-{n}": each.model_copy(update={"started": f"day {n}"}) for n, each in enumerate(runs)}


def seen(results, shard=None):
    return Counter(
        (shard or each.shard, each.case, each.kubernetes, results.targets[each.target].cgroup, each.verdict)
        for each in results.results
    )


@seeded
@given(shard_sets())
def test_no_attempt_is_lost_invented_or_moved_to_another_kind_of_node(shards):
    merged = merge(shards)

    assert seen(merged) == sum((seen(each, name) for name, each in shards.items()), Counter())
    assert sum(tally.attempts for tally in merged.tallies().values()) == sum(len(s.planned) for s in shards.values())
    assert len({(each.case, each.target, each.attempt) for each in merged.planned}) == len(merged.planned)


@seeded
@given(shard_sets(), st.data())
def test_the_order_of_shards_and_copies_of_them_change_nothing(shards, data):
    shuffled = dict(data.draw(st.permutations(list(shards.items()))))
    copies = {f"{name}-copy": each.model_copy(deep=True) for name, each in shards.items()}

    assert merge(copies | shuffled).model_dump_json() == merge(shards).model_dump_json()


@seeded
@given(shard_sets())
def test_merging_hides_no_failure_and_no_unfinished_run(shards):
    merged = merge(shards)

    assert merged.complete == all(each.complete for each in shards.values())
    assert merged.answer().value == 1 or all(each.answer().value != 1 for each in shards.values())


@seeded
@given(_cells)
def test_sharding_by_target_gives_what_one_run_would(cells):
    def outcome(results: Results):
        return {key: (tally.state, tally.counts) for key, tally in results.tallies().items()}, results.answer().value

    assert outcome(merge({version: run({version: cells[version]}) for version in cells})) == outcome(run(cells))


def test_columns_are_in_the_order_of_versions():
    merged = merge({version: run({version: {"once": "pass"}}) for version in ("1.100.0", "1.20.3", "1.9.1")})

    assert [entry.kubernetes for entry in merged.targets.values()] == ["1.9.1", "1.20.3", "1.100.0"]


def test_shards_that_disagree_are_both_named(tmp_path):
    status, out, _ = report(saved(run("reproduced"), tmp_path / "a"), saved(run("fixed"), tmp_path / "b"))

    assert status == 1
    assert "DISAGREE (1 FIXED, 1 reproduced)" in out
    assert "reproduced in a/results.json; fixed in b/results.json" in out


def test_a_flip_within_one_shard_is_flaky_not_a_disagreement():
    assert merge({"a": run("pass fail"), "b": run("pass")}).tallies()[CELL].state == "flaky"


def test_two_kubelets_under_one_id_get_a_column_each():
    merged = merge({"a": run("reproduced", kubelet_sha256="a" * 64), "b": run("fixed", kubelet_sha256="b" * 64)})

    assert {target: tally.state for (_, target), tally in merged.tallies().items()} == {
        "1.20.3-containerd-local (kubelet aaaaaaaa)": "reproduced",
        "1.20.3-containerd-local (kubelet bbbbbbbb)": "fixed",
    }


def test_another_kernel_is_the_same_target():
    merged = merge({"a": run("pass", kernel="6.8"), "b": run("pass", kernel="6.9")})

    assert merged.tallies()[CELL].counts == {"pass": 2}
    assert merged.targets[CELL[1]].kernel == "6.8, 6.9"
