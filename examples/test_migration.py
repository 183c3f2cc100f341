"""A case of one's own. Run it with `initlab run examples/test_migration.py --known-bugs examples/our_bugs.toml`."""


def test_migration_runs_once(apply, node, expect):
    """Our schema migration is not repeated when the node is pruned.

    It adds a column, and fails if the column is there already.
    """
    pod = apply("migration.yaml").wait_running()

    node.remove_container(pod, "migrate")
    pod.settle()

    expect("migrated-once", pod.runs("migrate") == 1, pod)
