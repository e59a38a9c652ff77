"""Rows of structured arrays, declared once as classes that both NumPy and mypy understand.

Such a class is never instantiated: it only describes a row, and writing to a row writes to its
array. The fields of a `TypedDict` are read as `row["name"]`, and those of other classes as
`row.name`, which Python can do only in arrays from `new_rows` and `settings_rows`.
"""

from collections.abc import Callable
from functools import cache
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Generic,
    Literal,
    Self,
    TypedDict,
    TypeVar,
    cast,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
    overload,
)

import numpy as np
from numpy.typing import NDArray

from qtviz.runs.settings import Settings
from qtviz.runs.table import Rows

R = TypeVar("R")
S = TypeVar("S", bound=Settings)

Array = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

# A field's NumPy type, followed by its shape if it is an `Array`. A plain `int` has 64 bits.
UInt8 = Annotated[int, "u1"]
Int16 = Annotated[int, "<i2"]
UInt16 = Annotated[int, "<u2"]
Int32 = Annotated[int, "<i4"]
Int32Pair = Annotated[Array, "<i4", (2,)]
_PLAIN = {int: "<i8", float: "<f8", bool: "?", np.uint64: "<u8"}

as_int64 = cast(Callable[[Any], int], np.int64)
"""Widens a field or a constant. Numba's `int` keeps its type, and would compile callees twice."""


class StepRow(TypedDict):
    """What every row of a record begins with."""

    step: Int32


if TYPE_CHECKING:

    class RowArray(np.ndarray[Any, Any], Generic[R]):
        """A one-dimensional structured array whose rows are `R`s."""

        @overload  # type: ignore[override]
        def __getitem__(self, index: int) -> R: ...
        @overload
        def __getitem__(self, index: slice | Array) -> Self: ...
        @overload
        def __getitem__(self, index: str | list[str]) -> Array: ...
        def __getitem__(self, index: Any) -> Any: ...

else:
    RowArray = list  # Annotations only need something that takes a parameter.


@cache
def dtype_of(row: type, align: bool = False, **types: str) -> np.dtype[Any]:
    """Packed, as in a record, unless `align` is set. `types` replace those of some fields."""
    fields = []
    for name, hint in get_type_hints(row, include_extras=True).items():
        kind, *shape = getattr(hint, "__metadata__", None) or [_PLAIN[hint]]
        fields.append((name, types.get(name, kind), *shape))
    return np.dtype(fields, align)


def new_rows(row: type[R], count: int, dtype: np.dtype[Any] | None = None) -> RowArray[R]:
    """Zeroed rows: aligned for kernels, or of a record table's `dtype`."""
    if dtype is None:
        dtype = dtype_of(cast(type, row), align=True)
        dtype = dtype if is_typeddict(row) else np.dtype((np.record, dtype))
    return typed(row, np.zeros(count, dtype))


def typed(row: type[R], rows: Rows) -> RowArray[R]:
    """Tell mypy what the rows of an array are."""
    return cast("RowArray[R]", rows)


def settings_rows(model: type[S], *settings: S) -> RowArray[S]:
    """Settings as kernels read them: `row.alpha`.

    A row has every number, switch and choice of `model`, and each of its properties that returns a
    number or a switch. Compare a choice with a `choice_code`.
    """
    choices, dtype = _settings_fields(model)
    values = [
        tuple(
            options.index(getattr(each, name)) if options else getattr(each, name)
            for name, options in choices.items()
        )
        for each in settings
    ]
    return typed(model, np.array(values, dtype))


def choice_code(model: type[Settings], name: str, choice: str) -> Any:
    """What a row of `settings_rows` holds when the setting `name` has this value."""
    return get_args(model.model_fields[name].annotation).index(choice)


@cache
def _settings_fields(model: type[Settings]) -> tuple[dict[str, tuple[str, ...]], np.dtype[Any]]:
    """Each field's choices, if it has any, and the type of a row."""
    hints: dict[str, Any] = {name: field.annotation for name, field in model.model_fields.items()}
    for owner in model.__mro__:
        for name, member in vars(owner).items() if issubclass(owner, Settings) else ():
            if isinstance(member, property):
                hints[name] = get_type_hints(member.fget)["return"]
    kept = {name: h for name, h in hints.items() if h in _PLAIN or get_origin(h) is Literal}
    dtype = np.dtype([(name, _PLAIN.get(hint, "<i8")) for name, hint in kept.items()], align=True)
    return {name: get_args(hint) for name, hint in kept.items()}, np.dtype((np.record, dtype))
