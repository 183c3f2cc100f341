"""initlab's flags as pytest options.

Names such as `--out` and `--runtime` would clash with other projects' options, so they exist only in a run
that has asked for initlab.
"""

import dataclasses
import typing
from pathlib import Path

import pytest

from ..files import bundled
from ..request import Request, flag_name

_SWITCHES = ("--initlab", "--kube")
_ARGUMENTS = pytest.StashKey[list[str]]()  # of a run that has asked for initlab, with those from `addopts`
_WORKERS = pytest.StashKey[int]()


def add_switch(parser: pytest.Parser) -> None:
    parser.getgroup("initlab").addoption(
        "--initlab", action="store_true", help="Offer initlab's options, as --kube VERSIONS does too."
    )


def is_asked_for(config: pytest.Config, args: list[str]) -> bool:
    paths = [Path(each.partition("::")[0]) for each in config.known_args_namespace.file_or_dir]
    return any(each.partition("=")[0] in _SWITCHES for each in args) or any(
        "cases" in path.parts and path.resolve().is_relative_to(bundled("cases")) for path in paths
    )


def add_all(config: pytest.Config, parser: pytest.Parser, args: list[str]) -> None:
    config.stash[_ARGUMENTS] = args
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
    if _ARGUMENTS not in config.stash:
        return Request(strict="--strict" in (*config.invocation_params.args, *config.getini("addopts")))
    given = {each.name: config.getoption(f"initlab_{each.name}", None) for each in dataclasses.fields(Request)}
    given["strict"] = "--strict" in config.stash[_ARGUMENTS]
    return Request(**given)


def take_over_workers(config: pytest.Config) -> None:
    """Keep xdist from starting workers before collection: the controller must know the cells first."""
    if _ARGUMENTS in config.stash and (count := getattr(config.option, "numprocesses", None)) is not None:
        if isinstance(count, int):
            config.stash[_WORKERS] = count
        config.option.numprocesses = 0


def workers_asked_for(config: pytest.Config) -> int | None:
    return 0 if config.option.usepdb else config.stash.get(_WORKERS, None)
