"""All the trials of all workloads on one target."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..clusters.access import Access
from ..clusters.connect import shell_of
from ..clusters.providers import PROVIDERS
from ..kube.api import Api
from ..kube.manifests import containers_of, long_name
from ..node_ops.image_loading import load_images
from ..target import Target
from ..waiting import cancelling
from .inputs import Subject
from .trials import FAULTS, Trial, trial

# Two pods that claim any of these may not fit on one node together.
_CLAIMS = re.compile(r'"(hostPort|hostNetwork|hostPath|requests|limits)"')


def images_of(subjects: Sequence[Subject]) -> list[str]:
    return list(dict.fromkeys(c.get("image", "") for each in subjects for c in containers_of(each.pod["spec"])))


def rename_images(subjects: Sequence[Subject], names: Mapping[str, str], **fields: str) -> None:
    """`names` goes by the long form of each old name. `fields` are set on the containers that it covers."""
    for container in (c for each in subjects for c in containers_of(each.pod["spec"])):
        if new := names.get(long_name(container.get("image", ""))):
            container.update(image=new, **fields)


def _load(access: Access, archives: Sequence[Path]) -> None:
    if archives:
        assert access.node
        shell = shell_of(access.node, Api(access.kubeconfig))
        for archive in archives:
            load_images(shell, access.facts.runtime, archive.read_bytes())


def checkup(
    target: Target, subjects: Sequence[Subject], archives: Sequence[Path]
) -> Iterator[tuple[Subject, list[Trial]]]:
    cluster = PROVIDERS[target.provider].cluster(target)
    pool = ThreadPoolExecutor(1 if any(_CLAIMS.search(json.dumps(each.pod["spec"])) for each in subjects) else 6)
    try:
        access = cluster.start()
        _load(access, archives)
        running = [[pool.submit(trial, access, subject, fault) for fault in FAULTS] for subject in subjects]
        for subject, trials in zip(subjects, running, strict=True):
            yield subject, [each.result() for each in trials]
    finally:
        with cancelling():
            pool.shutdown(cancel_futures=True)
        cluster.stop()
