"""The known-bug list: data, kept apart from the cases, that says where each bug is expected."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from ..errors import UsageError, did_you_mean
from ..files import bundled
from ..target import CgroupMode, Facts, release
from .shapes import Shape
from .signatures import Signature

FORMAT = 1

# A list of a thousand bugs fits. Anything larger is some other file.
_MAX_BYTES = 2_000_000


def _version_range(text: str) -> str:
    try:
        SpecifierSet(text)
    except InvalidSpecifier:
        raise ValueError(f'{text!r} is no version range; write it like ">=1.23, <1.24.2"') from None
    return text


_Version = Annotated[str, Field(pattern=r"^v?\d+\.\d+\.\d+")]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Scope(_Strict):
    """Targets that meet all of these conditions. One that is left out always holds."""

    versions: Annotated[str, AfterValidator(_version_range)] = ""
    runtime: Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]*$")] | None = None  # as a node reports it
    runtime_versions: Annotated[str, AfterValidator(_version_range)] = ""
    cgroup: CgroupMode | None = None
    kubelet: dict[str, Any] = {}

    @model_validator(mode="after")
    def _names_its_runtime(self) -> Self:
        if self.runtime_versions and not self.runtime:
            raise ValueError('runtime_versions needs a runtime beside it, such as runtime = "containerd"')
        return self

    def has_runtime_version(self, version: str) -> bool:
        """Without what distributions add, as in 1.7.24~ds1."""
        found = re.match(r"v?(\d+(?:\.\d+)*)", version)
        return found[1] in SpecifierSet(self.runtime_versions) if found else not self.runtime_versions

    def has_version(self, version: str) -> bool:
        return ".".join(map(str, release(version))) in SpecifierSet(self.versions)

    @property
    def node_settings(self) -> list[str]:
        """The conditions that the API's Node does not show."""
        return [*([f"cgroup {self.cgroup}"] if self.cgroup else []), *(f"{k}={v}" for k, v in self.kubelet.items())]

    def __str__(self) -> str:
        runtime = self.runtime and f"{self.runtime} {self.runtime_versions}".strip()
        parts = (self.versions or "every version", runtime, *self.node_settings)
        return " with ".join(filter(None, parts))

    def holds(self, facts: Facts, kubelet_config: dict[str, Any]) -> bool:
        return (
            self.has_version(facts.kubernetes)
            and self.runtime in (None, facts.runtime)
            and self.has_runtime_version(facts.runtime_version)
            and self.cgroup in (None, facts.cgroup)
            and self.kubelet.items() <= kubelet_config.items()
        )


class Signs(_Strict):
    symptoms: list[str] = Field(min_length=1)
    also: list[str] = []


class Measured(_Strict):
    """Versions on which a real kubelet was seen to be wrong or right. The rest of a scope is inferred."""

    wrong: list[_Version] = []
    right: list[_Version] = []


class Bug(_Strict):
    id: str = Field(pattern=r"^[\w.-]+$")
    title: str
    status: Literal["fixed", "open", "documented", "unreported"]
    links: list[Annotated[str, Field(pattern=r"^https?://")]] = []
    fix: str = ""
    workaround: str = ""
    applies: list[Scope] = [Scope()]
    shapes: list[Shape] = [Shape(inits=1)]
    signatures: list[Signature] = []
    measured: Measured = Measured()
    cases: dict[str, Signs] = Field(min_length=1)

    @property
    def where(self) -> str:
        return " or ".join(map(str, self.applies))

    def _affects(self, facts: Facts, kubelet_config: dict[str, Any]) -> Iterator[bool]:
        """An answer for each cgroup mode that the node may have. With no access to it, that is unknown."""
        for mode in [facts.cgroup] if facts.cgroup else get_args(CgroupMode):
            yield any(scope.holds(facts.model_copy(update={"cgroup": mode}), kubelet_config) for scope in self.applies)

    def may_affect(self, facts: Facts, kubelet_config: dict[str, Any]) -> bool:
        return any(self._affects(facts, kubelet_config))

    def certainly_affects(self, facts: Facts, kubelet_config: dict[str, Any]) -> bool:
        return all(self._affects(facts, kubelet_config))


def _parse(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
        if len(content) > _MAX_BYTES:
            raise UsageError(f"{path} is larger than {_MAX_BYTES:,} bytes, the limit for known bugs.")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise UsageError(f"Cannot read the known bugs in {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text.", "Save it as UTF-8, as TOML requires.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from error


def _read(path: Path) -> list[Bug]:
    document = _parse(path)
    if (found := document.pop("format", FORMAT)) != FORMAT:
        fix = "Upgrade initlab." if isinstance(found, int) else "Write the number without quotes."
        raise UsageError(f"{path} has format {found!r}; this initlab reads format {FORMAT}.", fix)
    entries = document.pop("bug", [])
    if document or not isinstance(entries, list):
        raise UsageError(f"{path}: unexpected {next(iter(document), '[bug]')}.", "Begin each entry with [[bug]].")
    return [_bug(path, number, entry) for number, entry in enumerate(entries, 1)]


def _bug(path: Path, number: int, entry: Any) -> Bug:
    try:
        return Bug.model_validate(entry)
    except ValidationError as error:
        name = f" ({entry['id']})" if isinstance(entry, dict) and "id" in entry else ""
        mistakes = (f"  key {'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise UsageError(f"{path}: entry {number}{name} has a mistake:", "\n".join(mistakes)) from error


def load(extra: Iterable[str | Path] = ()) -> list[Bug]:
    """The bundled list, and the user's. An entry with the id of one in an earlier file replaces it."""
    bugs: dict[str, Bug] = {}
    for path in (bundled("cases") / "known_bugs.toml", *map(Path, extra)):
        own: dict[str, Bug] = {}
        for bug in _read(path):
            if own.setdefault(bug.id, bug) is not bug:
                raise UsageError(f"{path}: two entries have the id {bug.id}.", "Rename one, or merge them.")
        bugs |= own
    return list(bugs.values())


def find(bug_list: Iterable[Bug], name: str) -> Bug:
    known = {bug.id: bug for bug in bug_list}
    if name not in known:
        hint = did_you_mean(name, known)
        raise UsageError(
            f"There is no known bug {name!r}.", f"{hint}`initlab list` shows them; --known-bugs adds yours."
        )
    return known[name]
