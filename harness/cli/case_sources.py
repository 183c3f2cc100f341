"""The bundled cases, read from their source, because starting pytest would take ten times as long."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from ..files import bundled


@dataclass(frozen=True)
class CaseSource:
    function: ast.FunctionDef
    module: ast.Module

    @property
    def name(self) -> str:
        return self.function.name.removeprefix("test_")

    @property
    def story(self) -> str:
        return ast.get_docstring(self.function) or ""

    @property
    def summary(self) -> str:
        return " ".join(self.story.partition("\n\n")[0].split())

    @property
    def marks(self) -> set[str]:
        of_module = [each for each in self.module.body if ast.unparse(each).startswith("pytestmark")]
        nodes = (node for each in (*of_module, *self.function.decorator_list) for node in ast.walk(each))
        return {node.attr for node in nodes if isinstance(node, ast.Attribute)} - {"mark"}


def bundled_cases() -> Iterator[CaseSource]:
    for path in sorted(bundled("cases").glob("test_*.py")):
        module = ast.parse(path.read_bytes())
        for node in module.body:
            if isinstance(node, ast.FunctionDef) and node.name.startswith("test_"):
                yield CaseSource(node, module)
