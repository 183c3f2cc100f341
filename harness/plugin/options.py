"""initlab's flags as pytest options.

Names such as `--out` and `--runtime` would clash with other projects' options, so they exist only in a run
that has asked for initlab.
"""

import dataclasses
import typing
from collections.abc import Callable
from pathlib import Path

import pytest

from ..errors import InitlabError
from ..files import bundled
from ..request import Request, flag_name

if typing.TYPE_CHECKING:
    from ..target import Target

_SWITCHES = ("--initlab", "--kube")
_FRONT = "initlab-front"
_ASKED_FOR = pytest.StashKey[bool]()
_WORKERS = pytest.StashKey[int]()


@dataclasses.dataclass(eq=False)
class Front:
    """How `initlab run` steers the pytest run that it starts, and hears back. Registered as a plugin."""

    request: Request
    say: Callable[[str], None]
    names: list[str] = dataclasses.field(default_factory=list)  # of cases; none means all
    files: list[Path] = dataclasses.field(default_factory=list)  # all of whose cases run, whatever `names` says
    required: list[str] = dataclasses.field(default_factory=list)  # cases to add if the selection has none of them
    targets: "list[Target] | None" = None  # in place of the request's
    one_case: bool = False
    failure: InitlabError | None = None
    out: Path | None = None
    directions: str = ""  # to the clusters that were kept

    def __post_init__(self) -> None:
        self.__name__ = _FRONT  # the name under which pytest registers it


def front_of(config: pytest.Config) -> Front | None:
    return typing.cast(Front | None, config.pluginmanager.get_plugin(_FRONT))


def add_switch(parser: pytest.Parser) -> None:
    parser.getgroup("initlab").addoption(
        "--initlab", action="store_true", help="Offer initlab's options, as --kube VERSIONS does too."
    )


def is_asked_for(config: pytest.Config, args: list[str]) -> bool:
    paths = [Path(each.partition("::")[0]) for each in config.known_args_namespace.file_or_dir]
    return any(each.partition("=")[0] in _SWITCHES for each in args) or any(
        "cases" in path.parts and path.resolve().is_relative_to(bundled("cases")) for path in paths
    )


def add_all(config: pytest.Config, parser: pytest.Parser) -> None:
    config.stash[_ASKED_FOR] = True
    for each in dataclasses.fields(Request):
        if each.name == "strict":  # pytest has a flag of that name, which serves
            continue
        kind = next(iter(typing.get_args(each.type)), each.type)
        how: dict[str, typing.Any] = {"metavar": each.metadata["metavar"]}
        if kind is bool:
            how = {"action": "store_true"}
        else:
            how |= {"action": "append"} if kind == list[str] else {"type": kind}
        parser.getgroup("initlab").addoption(
            flag_name(each.name), dest=f"initlab_{each.name}", default=each.default, help=each.metadata["help"], **how
        )


def request_of(config: pytest.Config) -> Request:
    if front := front_of(config):
        return front.request
    if _ASKED_FOR not in config.stash:
        return Request()
    given = {each.name: config.getoption(f"initlab_{each.name}", None) for each in dataclasses.fields(Request)}
    given["strict"] = "--strict" in config.invocation_params.args
    return Request(**given)


def take_over_workers(config: pytest.Config) -> None:
    """Keep xdist from starting workers before collection: the controller must know the cells first."""
    if _ASKED_FOR in config.stash and (count := getattr(config.option, "numprocesses", None)) is not None:
        if isinstance(count, int):
            config.stash[_WORKERS] = count
        config.option.numprocesses = 0


def workers_asked_for(config: pytest.Config) -> int | None:
    return 0 if config.option.usepdb else config.stash.get(_WORKERS, None)
