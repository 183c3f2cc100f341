"""Give a command the flags of `Request`, from the table that the pytest plugin uses too."""

import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable, Collection
from typing import Annotated, Any

import typer

from ..request import KUBE_HELP, Request, flag_name

Command = Callable[..., None]

NEWEST = f"{KUBE_HELP} By default, the newest version."

Cases = Annotated[
    list[str] | None,
    typer.Argument(metavar="[CASE or FILE]...", help="By default, every bundled case.", show_default=False),
]
Marks = Annotated[str | None, typer.Option("-m", metavar="MARKS", help="Select by mark, such as core.")]
Keywords = Annotated[str | None, typer.Option("-k", metavar="WORDS", help="Select by part of a name.")]


def with_request(*panels: str, without: Collection[str] = (), kube: str = "") -> Callable[[Command], Command]:
    """Replace the command's first parameter, a `Request`, by these panels of flags, or single flags.

    `kube` is the help of --kube, for a command that has another default than `run`.
    """
    fields = [
        f for f in dataclasses.fields(Request) if {f.metadata["panel"], f.name} & {*panels} and f.name not in without
    ]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathering(**values: Any) -> None:
            from ..waiting import set_scale

            request = Request(**{each.name: values.pop(each.name) for each in fields})
            request.require_sound_numbers()
            set_scale(request.timeout_scale)
            command(request, **values)

        options = [_parameter(each, kube if each.name == "kube" else "") for each in fields]
        parameters = [*list(inspect.signature(command).parameters.values())[1:], *options]
        gathering.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gathering.__annotations__ = {each.name: each.annotation for each in parameters}
        return gathering

    return decorate


def _parameter(field: dataclasses.Field[Any], text: str) -> inspect.Parameter:
    option = typer.Option(flag_name(field.name), metavar=field.metadata["metavar"], help=text or field.metadata["help"])
    annotation = Annotated[field.type, option]  # type: ignore[name-defined]
    return inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=annotation)


def say(line: str) -> None:
    """Print at once, past pytest's capture, in one write so that threads do not interleave."""
    assert sys.__stdout__
    sys.__stdout__.write(f"{line}\n")
    sys.__stdout__.flush()
