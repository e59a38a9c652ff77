"""`qtviz figure`"""

import re
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from qtviz.cli.interrupts import ctrl_c_kills
from qtviz.cli.options import AsJson, Force, flags_from
from qtviz.cli.printing import print_json, print_read_reports
from qtviz.files.store.contents import Contents
from qtviz.files.tables.options import ReadOptions
from qtviz.gui.startup import prepare_qt
from qtviz.qcases.grids import parse_slice
from qtviz.qcases.naming import UNNAMED, Naming
from qtviz.qcases.settings import AnalysisSettings
from qtviz.runs.errors import SettingError
from qtviz.runs.output import refuse_existing
from qtviz.session.cases import with_given_names
from qtviz.session.opening import read_contents


@flags_from("settings", AnalysisSettings, "Analysis")
@flags_from("naming", Naming, "Names")
@flags_from("read_options", ReadOptions, "Reading")
def figure(
    *paths: Path,
    out: Path,
    view: str = "window",
    size: str | None = None,
    scale: float = 2.0,
    theme: Literal["light", "dark"] = "light",
    game: int | None = None,
    step: int | None = None,
    features: Path | None = None,
    slice_: Annotated[str, Parameter(name="--slice")] = "",
    state: str | None = None,
    settings: AnalysisSettings,
    naming: Naming,
    read_options: ReadOptions,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Draw a view of some files, or of the demo.

    Args:
        paths: A .qtviz file, PGN files, or files and folders of Q-tables.
        out: The picture: a .png, .svg or .pdf file.
        view: A panel (heatmap, dendrogram, weights, invariants, board, arena, world, …), a
            workspace (domination, cases, chess, gym) or window. A wrong name lists them all.
        size: Width and height in points, such as 900x600.
        scale: Pixels per point in a PNG.
        theme: Light is on white.
        game: Show this game, counted from 1.
        step: Show the moment after this many decisions or plies: of the game, if one is given.
        features: A table with the features of the cases.
        slice_: The values of the axes that a policy map does not draw: passenger=0,destination=1.
        state: The state to select, as for the view state-rows: its label or position.
    """
    refuse_existing(out, force=force)
    if size and not re.fullmatch(r"[1-9]\d{2,3}x[1-9]\d{2,3}", size):
        raise SettingError(
            f"size cannot be {size!r}: give two numbers from 100 to 9999, as in 900x600."
        )
    if not 0.1 <= scale <= 16:
        raise SettingError(f"scale cannot be {scale}: it must be from 0.1 to 16.")
    contents, reports = read_contents(paths, read_options, features) if paths else (None, ())
    print_read_reports(reports)
    if contents or naming != UNNAMED:
        contents = with_given_names(contents or Contents(), naming)
    width, height = map(int, size.split("x")) if size else (0, 0)
    prepare_qt(offscreen=True)
    with ctrl_c_kills():
        from qtviz.gui.headless import FigureRequest, draw_view

        given = settings.model_dump(exclude_unset=True)
        request = FigureRequest(
            view, width, height, scale, theme, game, step, parse_slice(slice_), given, state
        )
        draw_view(contents, request, out)
    if as_json:
        print_json({"out": str(out), "view": view})
