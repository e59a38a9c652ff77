"""A study as its TOML file has it. Reading one runs nothing."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StrictInt, field_validator

from qtviz.experiments.kinds import spec_class
from qtviz.experiments.plan import MAX_CONDITIONS, MAX_PARTS
from qtviz.runs.errors import FileError, PluginError, QtvizError, SettingError
from qtviz.runs.resources import resource
from qtviz.runs.settings import Settings
from qtviz.runs.text_files import file_errors, read_text

SHIPPED = (
    "ace-paper",
    "adaptation",
    "weights",
    "invariants",
    "refined",
    "moving-goals",
    "moving-prize",
    "sensible-opponent",
)
MAX_BYTES = 1 << 16

Name = Annotated[str, Field(min_length=1, max_length=80)]
Values = dict[str, Any]


def _flatten(values: Any) -> Any:
    """TOML reads `analysis.bins = 3` as a table within a table."""
    if not isinstance(values, dict):
        return values
    tables = {name: value for name, value in values.items() if isinstance(value, dict)}
    inner = {f"{t}.{name}": value for t, own in tables.items() for name, value in own.items()}
    return {name: value for name, value in values.items() if name not in tables} | inner


FlatValues = Annotated[Values, BeforeValidator(_flatten)]
Grid = Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]], BeforeValidator(_flatten)]


class Design(Settings):
    """One part of a study. docs/experiments.md explains each key."""

    name: Annotated[str, Field(max_length=80)] = ""
    kind: str
    seeds: int | list[int] = 10
    first_seed: StrictInt = 1000
    measures: list[str] | None = None
    baseline: str | None = None
    take_out: str | None = None
    settings: FlatValues = Field(default_factory=dict)
    grid: Grid = Field(default_factory=dict)
    conditions: Annotated[dict[Name, FlatValues], Field(min_length=1, max_length=MAX_CONDITIONS)]
    options: Grid = Field(default_factory=dict)
    quick: FlatValues = Field(default_factory=dict)

    @field_validator("seeds", mode="before")
    @classmethod
    def _whole_numbers(cls, seeds: Any) -> Any:
        if any(type(seed) is not int for seed in (seeds if isinstance(seeds, list) else [seeds])):
            raise ValueError("Give how many, or a list of whole numbers")
        return seeds


class _Header(Settings):
    title: Annotated[str, Field(max_length=200)] = ""
    question: Annotated[str, Field(max_length=2000)] = ""
    part: Annotated[tuple[Values, ...], Field(max_length=MAX_PARTS)] = ()


@dataclass(frozen=True)
class Study:
    path: Path
    title: str
    question: str
    designs: tuple[Design, ...]

    @property
    def options(self) -> list[str]:
        """The settings that it offers to vary."""
        return list(dict.fromkeys(name for design in self.designs for name in design.options))


@contextmanager
def error_context(where: object) -> Iterator[None]:
    """Put the file, part or condition in front of any message."""
    try:
        yield
    except QtvizError as error:
        if not where:
            raise
        if isinstance(error, PluginError):  # its cause shows the line of the user's code
            raise PluginError(f"{where}: {error}") from error.__cause__
        raise SettingError(f"{where}: {error}") from None


def find_study(name: str) -> Path:
    """A shipped study, or the file at this path."""
    if name in SHIPPED:
        return resource("studies", f"{name}.toml")
    with file_errors(Path(name)):
        if not Path(name).is_file():
            raise FileError(f"{name} is neither a file nor one of {', '.join(SHIPPED)}.")
    return Path(name)


def read_study(path: Path) -> Study:
    """Check the file's shape; `planning.plan_of` checks its settings."""
    with file_errors(path):
        if path.stat().st_size > MAX_BYTES:
            raise FileError(f"{path} is not a study: it is larger than {MAX_BYTES >> 10} KB.")
    try:
        written = tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path} is not TOML: {error}.") from None
    with error_context(path):
        head = _Header.of(
            **{key: written.pop(key) for key in _Header.model_fields if key in written}
        )
        designs = []
        for number, own in enumerate(head.part or [{}], 1):
            name = f"Part {number}" if own else ""
            with error_context(name):
                designs.append(_design({"name": name, **_merged(written, own)}))
    return Study(path, head.title or path.stem, head.question, tuple(designs))


def _merged(shared: Mapping[str, Any], own: Mapping[str, Any]) -> Values:
    """A part inherits the keys at the top of the file, and adds to its settings."""
    both = [each["settings"] for each in (shared, own) if isinstance(each.get("settings"), dict)]
    return {**shared, **own, **({"settings": both[0] | both[1]} if len(both) == 2 else {})}


def _design(values: Values) -> Design:
    if unknown := [key for key in values if key not in Design.model_fields]:
        raise SettingError(
            f"There is no key called {unknown[0]!r:.40}. A run's settings go under [settings]; "
            f"the other keys are title, question, {', '.join(Design.model_fields)}."
        )
    if isinstance(kind := values.get("kind"), str):
        values["kind"] = kind.lower()
    spec_class(values.get("kind"))  # raises unless a game offers it
    if "conditions" not in values:
        raise SettingError("It needs [conditions]: a name and some settings for each.")
    return Design.of(**values)
