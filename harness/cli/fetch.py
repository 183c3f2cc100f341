"""`initlab fetch`."""

from typing import Annotated

import typer

from ..errors import StagingError
from ..request import TARGET, Request, words
from .flags import say, with_request


@with_request(TARGET)
def fetch(
    request: Request,
    build: Annotated[
        bool, typer.Option("--node-image", help="Build a kind node image for each version, with no registry.")
    ] = False,
) -> None:
    """Fill the cache, so that the same run needs no network. Also renews the list of available versions.

    Example: initlab fetch --kube 1.33,1.34
    """
    from ..clusters import matrix, node_shell, providers
    from ..supply import binaries, cache, catalog, versions
    from ..verdicts import known_bugs

    try:
        catalog.refreshed()
    except StagingError:
        catalog.catalog()  # raises the same error if there is no earlier list
        say("conda-forge does not answer, so the list of available versions is the one in the cache.")
    if build:
        from ..clusters.kind import node_images

        typed = words(request.kube) or matrix.default_versions(providers.PROVIDERS["local"], known_bugs.load())
        for version in [versions.resolve(each) for each in typed]:
            say(f"Built {node_images.build(version)}. Use it with `initlab run --provider kind --kube {version}`.")
        binaries.kind()
        return
    targets = matrix.targets(request, known_bugs.load(), say, to_run=False)
    providers.fetch_with_services(targets, say)
    for target in (target for target in targets if target.provider == "local"):
        node_shell.kubectl_for(target, say)
    say(f"Ready for offline use in {cache.location()}: {', '.join(target.id for target in targets)}")
