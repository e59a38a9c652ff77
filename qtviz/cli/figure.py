"""`qtviz figure`"""

import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from qtviz.cli.interrupts import ctrl_c_kills, ctrl_c_stops
from qtviz.cli.options import AsJson, Force, Imports, flags_from
from qtviz.cli.printing import print_json, print_read_reports, progress_bar
from qtviz.files.store.contents import Contents
from qtviz.files.tables.options import ReadOptions
from qtviz.gui.figure_style import parse_size
from qtviz.gui.startup import prepare_qt
from qtviz.gym.arguments import import_typed_module
from qtviz.qcases.grids import parse_slice
from qtviz.qcases.naming import UNNAMED, Naming
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.testbed import named_environment
from qtviz.runs.errors import SettingError
from qtviz.runs.formatting import counted
from qtviz.runs.modules import import_modules
from qtviz.runs.output import refuse_existing
from qtviz.session.cases import with_given_names
from qtviz.session.opening import read_contents, study_folder


@flags_from("settings", AnalysisSettings, "Analysis")
@flags_from("naming", Naming, "Names")
@flags_from("read_options", ReadOptions, "Reading")
def figure(
    *paths: Path,
    out: Path,
    view: str = "window",
    size: str | None = None,
    font_size: float | None = None,
    title: str | None = None,
    scale: float | None = None,
    theme: Literal["light", "dark"] = "light",
    game: int | None = None,
    step: int | None = None,
    features: Path | None = None,
    slice_: Annotated[str, Parameter(name="--slice")] = "",
    state: str | None = None,
    case: tuple[str, ...] = (),
    cluster: int | None = None,
    option: tuple[str, ...] = (),
    env: str = "",
    env_options: str = "",
    imports: Imports = (),
    steps: int | None = None,
    speed: float | None = None,
    captions: Annotated[bool, Parameter(negative="--no-captions")] = True,
    settings: AnalysisSettings,
    naming: Naming,
    read_options: ReadOptions,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Draw a view of some files, or of the demo.

    Args:
        paths: A .qtviz file, PGN files, files and folders of Q-tables, or a study's folder.
        out: A figure (.png, .svg or .pdf) or a video (.mp4 or .gif).
        view: A panel (heatmap, dendrogram, weights, invariants, board, arena, world, …), a
            workspace (domination, cases, chess, gym) or window. A wrong name lists them all.
        size: Width and height in points, or with a unit: 252x190, 89x67mm or 3.5x2.6in.
        font_size: The size of labels in points. By default it suits the figure's size.
        title: A title in place of the view's own. An empty one removes it.
        scale: Pixels per point in a PNG (2 by default) or a video.
        theme: Light is on white.
        game: Show this game, counted from 1.
        step: Show the moment after this many decisions or plies: of the game, if one is given.
        features: A table with the features of the cases.
        slice_: The values of the axes that a policy map does not draw: passenger=0,destination=1.
        state: The state to select, as for the view state-rows: its label or position.
        case: A case to select: its name or position. Repeat the flag for more.
        cluster: Select the cases of this cluster, counted from 0.
        option: Set a control of the panel, as in mode=policy. A wrong name lists them all.
        env: Where imported tables play, as for the view competence: a Gymnasium id, a scenario,
            or domination.
        env_options: For env, as in: is_slippery = false.
        steps: How many steps a video plays, from --step on. By default, to the end.
        speed: Steps per second in a video (2 by default).
        captions: Pause a video at each bookmark, with its note as a caption.
    """
    refuse_existing(out, force=force)
    points = parse_size(size) if size else None
    if scale is not None and not 0.1 <= scale <= 16:
        raise SettingError(f"scale cannot be {scale}: it must be from 0.1 to 16.")
    environment = named_environment(env, env_options)
    import_modules(imports)
    import_typed_module(env)
    if study := study_folder(paths[0]) if len(paths) == 1 else None:
        from qtviz.experiments.folder import read_plan

        read_plan(study)  # raises unless it can be read
    contents, reports = (
        read_contents([] if study else paths, read_options, features) if paths else (None, ())
    )
    print_read_reports(reports)
    if contents or environment or naming != UNNAMED:
        contents = with_given_names(contents or Contents(), naming, environment)
    prepare_qt(offscreen=True)
    with ctrl_c_kills():
        from qtviz.gui.headless import FigureRequest, draw_view
        from qtviz.gui.shell.video_files import KINDS as VIDEOS

        request = FigureRequest(
            view=view,
            size=points,
            scale=scale,
            font_size=font_size,
            title=title,
            theme=theme,
            game=game,
            step=step,
            slice_at=parse_slice(slice_),
            analysis=settings.model_dump(exclude_unset=True),
            state=state,
            cases=case,
            cluster=cluster,
            options=dict(each.partition("=")[::2] for each in option),
            steps=steps,
            speed=speed,
            captions=captions,
            study=study,
            run_environment=bool(imports),
        )
        if out.suffix.lower() in VIDEOS:  # its unfinished file must be removed on Ctrl+C
            with progress_bar(f"Recording {out.name}") as bar, ctrl_c_stops(bar) as progress:
                shortened = draw_view(contents, request, out, progress)
        else:
            shortened = draw_view(contents, request, out)
    if shortened:
        print(
            f"qtviz: {counted(len(shortened), 'text')} did not fit, such as {shortened[0]!r}. "
            "Give a larger --size or a smaller --font-size.",
            file=sys.stderr,
        )
    if as_json:
        print_json({"out": str(out), "view": view, "shortened": shortened})
