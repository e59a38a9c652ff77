"""The `qtviz` command. Each subcommand is imported only when it is asked for."""

import gc
import os
import sys
from collections.abc import Sequence
from io import TextIOWrapper
from pathlib import Path

from cyclopts import App, CycloptsError, Parameter

from qtviz.cli.interrupts import exit_status, stop_on_termination
from qtviz.runs.errors import FileError, QtvizError
from qtviz.version import __version__

BAD_INPUT = 2

_COMMANDS = {
    "domination": ("domination:domination", "Play domination games."),
    "chess": ("chess:chess", "Play a chess match."),
    "gym": ("gym:gym", "Play a Gymnasium environment or a scenario."),
    "resume": ("resume:resume", "Finish an interrupted run, or extend it."),
    "search": ("search:search", "List the best moves of each position in a FEN or EPD file."),
    "annotate": ("engines:annotate", "Add an engine's evaluations and mistakes to a PGN file."),
    "judge": ("engines:judge", "Have an engine judge a chess match's moves from cases."),
    "compare": ("analyze:compare", "Give the similarities of two Q-tables."),
    "analyze": ("analyze:analyze", "Find clusters, feature weights and invariants."),
    "evaluate": ("evaluate:evaluate", "Score every case in every situation, and keep the best."),
    "info": ("info:info", "Say what a file holds and how it was read."),
    "figure": ("figure:figure", "Draw a view as a figure or a video, with no display needed."),
    "handout": ("handout:handout", "Write lessons or bookmarks as one offline web page."),
    "experiment": ("experiment:experiment", "Run a study, and write its tables and figures."),
    "compile": ("compile:compile_kernels", "Compile the kernels now, not on first use."),
}


def build_app() -> App:
    app = App(
        "qtviz",
        "See how case-based learners think. With no command, qtviz opens its window.",
        version=__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
        suppress_keyboard_interrupt=False,
        result_action="return_none",
    )
    for rank, (name, (function, summary)) in enumerate(_COMMANDS.items()):
        app.command(f"qtviz.cli.{function}", name=name, help=summary, sort_key=rank)
    app.default(open_window)
    return app


def open_window(*paths: Path) -> None:
    """Open the window.

    Args:
        paths: A .qtviz file, PGN files, or files and folders of Q-tables.
    """
    for path in paths:
        if not path.exists():
            raise FileError(f"{path} is neither a file nor a command. `qtviz --help` lists those.")
    from qtviz.gui.startup import prepare_qt

    prepare_qt()
    from qtviz.gui.app import launch

    launch(paths)


def run(arguments: Sequence[str]) -> int:
    """Run a command, and return its exit status."""
    try:
        build_app()(arguments, exit_on_error=False, print_error=False)
        print(end="", flush=True)
    except (QtvizError, CycloptsError) as error:
        return _fail(str(error))
    except KeyboardInterrupt as interrupt:
        return exit_status(interrupt)
    except BrokenPipeError:  # the reader, such as `head`, has closed the pipe
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:  # such as a name that is too long, or a folder that may not be entered
        return _fail(f"{error.filename or 'Cannot go on'}: {error.strerror or error}.")
    return 0


def _fail(message: str) -> int:
    print(f"qtviz: {' '.join(message.splitlines())}", file=sys.stderr)
    return BAD_INPUT


def main() -> None:
    # Imports make many objects and no garbage, so collecting during them or at exit wastes time.
    gc.set_threshold(10_000)
    stop_on_termination()
    if isinstance(sys.stdout, TextIOWrapper):  # a pipe on Windows has a code page without Greek
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
