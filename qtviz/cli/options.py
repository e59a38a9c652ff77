"""Flags that come from a settings model, and flags that several commands share."""

import inspect
from collections.abc import Callable, Collection, Mapping
from functools import wraps
from typing import Annotated, Any, Literal, get_args, get_origin

from cyclopts import Parameter
from pydantic.fields import FieldInfo

from qtviz.runs.settings import Settings, group_of

AsJson = Annotated[bool, Parameter(name="--json", help="Print one JSON document.")]
Force = Annotated[bool, Parameter(help="Replace output files that exist.")]

Imports = Annotated[
    tuple[str, ...],
    Parameter(name="--import", help="Import this module first, so that it registers environments."),
]

Function = Callable[..., None]


def flags_from(
    parameter: str,
    model: type[Settings],
    group: str,
    aliases: Mapping[str, str] | None = None,
    without: Collection[str] = (),
) -> Callable[[Function], Function]:
    """Give a command a flag per setting, and pass it the checked settings as `parameter`."""

    def decorate(command: Function) -> Function:
        @wraps(command)
        def wrapper(*arguments: Any, **options: Any) -> None:
            given = {name: options.pop(name, None) for name in model.model_fields}
            values = {name: value for name, value in given.items() if value is not None}
            command(*arguments, **options, **{parameter: model.of(**values)})

        kept = [p for p in inspect.signature(command).parameters.values() if p.name != parameter]
        added = [
            _flag(name, field, group, (aliases or {}).get(name))
            for name, field in model.model_fields.items()
            if name not in without
        ]
        wrapper.__dict__["__signature__"] = inspect.Signature([*kept, *added])
        wrapper.__annotations__ = {each.name: each.annotation for each in (*kept, *added)}
        del wrapper.__dict__["__wrapped__"]
        return wrapper

    return decorate


def _flag(name: str, field: FieldInfo, group: str, alias: str | None) -> inspect.Parameter:
    """Values stay text for the model to convert, so that a bad one gets the model's message."""
    choices = (
        get_args(field.annotation) if get_origin(field.annotation) is Literal else field.examples
    )
    default = ",".join(field.default) if isinstance(field.default, tuple) else field.default
    help_ = f"{field.title}. {field.description}"
    help_ += f" [{', '.join(choices)}]" if choices else ""
    help_ += f" [default: {default}]" if default not in (None, "") else ""
    switch = field.annotation is bool
    described = Parameter(
        alias=alias,
        help=help_,
        group=f"{group}: {part.lower()}" if (part := group_of(field)) else group,
        negative=f"--no-{name.replace('_', '-')}" if switch else (),
        metavar="" if switch else "VALUE",
    )
    annotation = Annotated[bool | None, described] if switch else Annotated[str | None, described]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
