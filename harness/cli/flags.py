"""Give a command the flags of `Request`, from the table that the pytest plugin uses too."""

import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from ..request import Request, flag_name

Command = Callable[..., None]


def with_request(*panels: str) -> Callable[[Command], Command]:
    """Replace the command's first parameter, a `Request`, by the flags of these panels."""
    fields = [each for each in dataclasses.fields(Request) if each.metadata["panel"] in panels]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathering(**values: Any) -> None:
            command(Request(**{each.name: values.pop(each.name) for each in fields}), **values)

        parameters = [*list(inspect.signature(command).parameters.values())[1:], *map(_parameter, fields)]
        gathering.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gathering.__annotations__ = {each.name: each.annotation for each in parameters}
        return gathering

    return decorate


def _parameter(field: dataclasses.Field[Any]) -> inspect.Parameter:
    option = typer.Option(flag_name(field.name), metavar=field.metadata["metavar"], help=field.metadata["help"])
    annotation = Annotated[field.type, option]  # type: ignore[name-defined]
    return inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=annotation)


def say(line: str) -> None:
    """Print at once, past pytest's capture, in one write so that threads do not interleave."""
    assert sys.__stdout__
    sys.__stdout__.write(f"{line}\n")
    sys.__stdout__.flush()
