"""Settings are declared once; commands, forms, studies and saved runs derive from them."""

import json
import re
import tomllib
from collections.abc import Collection, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.fields import FieldInfo

from qtviz.runs.errors import SettingError

_LONG_NUMBER = re.compile(r"0\.\d{20,}|\d{21,}")
"""pydantic writes a limit such as 1e-100 out in full."""


def setting(
    title: str,
    description: str,
    *,
    live: bool = False,
    group: str = "",
    unit: str = "",
    captions: Mapping[Any, str] | None = None,
    meanings: Mapping[str, str] | None = None,
    **limits: Any,
) -> Any:
    """Describe a field: `alpha: Annotated[float, setting("α", "Step size.", gt=0)] = 0.2`.

    A `live` setting may change in mid-run. Forms show those without a `group` first, and fold the
    rest under their group's name. `captions` name some choices, or a 0 that means "never".
    `meanings` explain its choices, each in a sentence.
    """
    extra: dict[str, Any] = {
        "live": live,
        "group": group,
        "unit": unit,
        "meanings": {**(meanings or {})},
    }
    extra["captions"] = {str(value): caption for value, caption in (captions or {}).items()}
    return Field(title=title, description=description, json_schema_extra=extra, **limits)


def is_live(field: FieldInfo) -> bool:
    return isinstance(field.json_schema_extra, dict) and bool(field.json_schema_extra["live"])


def group_of(field: FieldInfo) -> str:
    extra = field.json_schema_extra
    return str(extra["group"]) if isinstance(extra, dict) else ""


def explain(error: ValidationError) -> str:
    """One paragraph that names each bad setting, its value and what is wrong with it."""
    problems = []
    for problem in error.errors():
        name = ".".join(part for part in problem["loc"] if isinstance(part, str))
        cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
        cause = _LONG_NUMBER.sub(lambda digits: f"{float(digits[0]):g}", cause)
        if problem["type"] == "extra_forbidden":
            problems.append(f"There is no setting called {name}.")
        elif name:
            problems.append(f"{name} cannot be {problem['input']!r:.60}: {cause}.")
        else:
            problems.append(f"{cause}.")
    return " ".join(problems)


class Settings(BaseModel):
    """A flat, frozen, checked set of settings."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def of(cls, **values: Any) -> Self:
        """Like the constructor, but choices may be in any case, as papers write them ("MACE1"),
        and a bad value raises a readable `SettingError`.
        """
        for name, value in values.items():
            field = isinstance(value, str) and cls.model_fields.get(name)
            if field and get_origin(field.annotation) is Literal:
                values[name] = value.lower()
        try:
            return cls(**values)
        except ValidationError as error:
            raise SettingError(explain(error)) from None

    @classmethod
    def filled_by(cls, name: str) -> Collection[str]:
        """The settings whose defaults depend on this one, as they do on a preset."""
        return ()

    def changed(self, **values: Any) -> Self:
        """A checked copy with other values."""
        return self.of(**{**dict(self), **values})

    def changed_live(self, values: Mapping[str, Any]) -> Self:
        """The same in mid-run, where a change of shape would send a kernel out of bounds."""
        changed, fields = self.changed(**values), type(self).model_fields
        if fixed := [name for name in values if not is_live(fields[name])]:
            raise SettingError(f"{', '.join(fixed)} cannot change during a run; start a new one.")
        return changed


class PresetSettings(Settings):
    """Settings whose defaults are the paper's, and whose `refined` preset replaces some of them."""

    REFINED: ClassVar[Mapping[str, Any]] = {}

    preset: Annotated[
        Literal["paper", "refined"],
        setting("Preset", "The method as published, or with our improvements."),
    ] = "paper"

    @classmethod
    def filled_by(cls, name: str) -> Collection[str]:
        return cls.REFINED.keys() if name == "preset" else ()

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, values: Any) -> Any:
        if isinstance(values, dict) and values.get("preset") == "refined":
            return {**cls.REFINED, **values}
        return values


class RunSettings(PresetSettings):
    """What every game's settings have."""

    games: Annotated[
        int, setting("Games", "How many games to play.", live=True, ge=1, le=10_000_000)
    ] = 10
    seed: Annotated[
        int, setting("Seed", "The same seed gives the same run.", ge=0, le=2**63 - 1)
    ] = 0


def parse_options(text: str) -> dict[str, Any]:
    """The inside of a TOML inline table, or a JSON object."""
    try:
        is_json = text.lstrip().startswith("{")
        return dict(json.loads(text) if is_json else tomllib.loads(f"o = {{{text}}}")["o"])
    except (ValueError, RecursionError):
        raise ValueError("write them as in TOML: is_slippery = false, map_name = '8x8'") from None


def _options_text(options: Any) -> Any:
    if isinstance(options, Mapping):
        try:
            return json.dumps(dict(options), allow_nan=False)
        except TypeError as error:
            raise ValueError(f"{error}; pass a function that makes the environment") from None
    if isinstance(options, str):
        parse_options(options)
    return options


OptionsText = Annotated[str, BeforeValidator(_options_text)]
"""Text that `parse_options` can read. A dict may be given for it."""
