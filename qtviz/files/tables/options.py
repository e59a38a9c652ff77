"""How to read table files. Whatever is left alone is worked out from each file."""

from typing import Annotated, Literal

from qtviz.files.tables.errors import MAX_LABELS
from qtviz.runs.settings import Settings, setting

Separator = Literal["auto", "comma", "semicolon", "tab", "space", "bar"]
Decimal = Literal["auto", "point", "comma"]

_CELLS = "Text and spreadsheets"
_PARTS = "Files with several parts"


class ReadOptions(Settings):
    """Each option applies to the files that it makes sense for."""

    series: Annotated[
        bool, setting("Series", "Read an array's first axis as checkpoints of one run.")
    ] = False
    transpose: Annotated[
        bool, setting("Actions in rows", "The file has a row per action and a column per state.")
    ] = False
    actions: Annotated[
        int | None,
        setting(
            "Actions",
            "Read a flat or folded table as rows of this many actions.",
            ge=2,
            le=MAX_LABELS,
        ),
    ] = None
    header: Annotated[
        Literal["auto", "yes", "no"],
        setting("Header", "Whether the first row names the columns.", group=_CELLS),
    ] = "auto"
    state_columns: Annotated[
        int | None,
        setting(
            "State columns",
            "How many columns on the left name the state, counting any index.",
            group=_CELLS,
            ge=0,
            le=1000,
        ),
    ] = None
    skip_rows: Annotated[
        int | None,
        setting(
            "Rows to skip",
            "How many lines of the file come before the header or the first row.",
            group=_CELLS,
            ge=0,
            le=1_000_000,
        ),
    ] = None
    form: Annotated[
        Literal["auto", "wide", "long"],
        setting("Form", "Wide has a row per state; long, per state and action.", group=_CELLS),
    ] = "auto"
    separator: Annotated[
        Separator, setting("Separator", "What stands between the cells of a row.", group=_CELLS)
    ] = "auto"
    decimal: Annotated[
        Decimal, setting("Decimal mark", "Whether a half is 0.5 or 0,5.", group=_CELLS)
    ] = "auto"
    sheet: Annotated[
        str, setting("Sheet", "The one sheet of a workbook to read, by name.", group=_PARTS)
    ] = ""
    members: Annotated[
        Literal["auto", "tables", "states"],
        setting("Members", "What each member of an .npz file or a dict is.", group=_PARTS),
    ] = "auto"
    member: Annotated[
        str, setting("Member", "The one member of an .npz file or a dict to read.", group=_PARTS)
    ] = ""
