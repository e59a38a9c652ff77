"""The small documents from which the random walk starts afresh, and the files that it opens."""

import numpy as np

from qtviz.chess import game as chess_game
from qtviz.domination import game as domination_game
from qtviz.gui.shell.file_actions import DEMO
from qtviz.runs.runner import Runner
from qtviz.session.document import WindowDocument
from qtviz.session.lessons import shipped_lessons
from tests.gym.playing import play

GAMES = """[White "Annotator"]

{Before} 1. e4 {[%eval 0.3] [%cal Gd2d4]} (1. d4 d5 (1... Nf6 2. c4 (2. Nf3)) 2. c4) (1. c4) e5 $2
2. Nf3 (2. f4 exf4 {taken}) Nc6 3. Bb5 (3. Ke3) 1-0

[White "Endgame"]
[FEN "4k3/P7/8/8/8/8/8/4K3 b - - 0 40"]

40... Kd7 (40... Ke7 41. a8=N) 41. a8=Q *

[White "Broken"]

1. d4 d5 2. Ke3 *

[White "No moves"]

*
"""
STUDY = """title = "A small study"
kind = "domination"
seeds = 2
settings = { games = 2 }
conditions = { Cases = { agent = "cbretaliate" }, Plain = { agent = "retaliate" } }
"""


def files_to_open(folder):
    for name, text in (
        ("taxi.toml", 'env = "Taxi-v4"'),
        ("games.pgn", GAMES),
        ("study.toml", STUDY),
    ):
        (folder / name).write_text(text)
    (folder / "tables").mkdir()
    for index, table in enumerate(np.random.default_rng(0).normal(size=(7, 16, 4))):
        np.save(folder / "tables" / f"q{index}.npy", table + np.arange(4) * (index % 2))
    return [folder / name for name in ("games.pgn", "tables", "tables/q0.npy", "taxi.toml")]


def demo(walker):
    walker.window.files.install(WindowDocument.open(DEMO, as_copy=True), "Demo", DEMO)
    walker.window.welcome.greet()


def lesson(walker):
    title, path = walker.random.choice(list(shipped_lessons().items()))
    walker.window.files.install(WindowDocument.open(path, as_copy=True), title, path)
    walker.window.lesson.show_stop(
        walker.random.randrange(len(walker.app.contents.notes.bookmarks))
    )


def domination(walker, workspace="domination"):
    pick = walker.random.choice
    settings = domination_game.DominationSettings.of(
        scenario=pick(("moving-prize", domination_game.DominationSettings().scenario)),
        preset=pick(("paper", "refined")),
        games=pick((1, 4, 8)),
        seed=walker.random.randrange(10**6),
    )
    run = Runner(domination_game.DOMINATION, domination_game.begin(settings)).finish()
    walker.app.add(run, workspace)


def cases(walker):
    domination(walker, "cases")


def domination_by_hand(walker):
    walker.window.pages.switch_to("domination").arena.play_yourself()


def tables(walker):
    walker.window.files.open([walker.folder / "tables"])


def chess_match(walker, **sides):
    evaluation = walker.random.choice(("material", "positional"))
    seed = walker.random.randrange(10**6)
    run = chess_game.begin(
        chess_game.ChessSettings(games=3, seed=seed, evaluation=evaluation, **sides)
    )
    if sides:
        walker.app.start(run, "chess").set_speed(64)
    else:
        walker.app.add(Runner(chess_game.CHESS, run).finish(), "chess")


def chess_by_hand(walker):
    player, opponent = walker.random.sample(("human", "mace2"), 2)
    chess_match(walker, player=player, opponent=opponent)


def pgn(walker):
    walker.window.files.open([walker.folder / "games.pgn"])
    walker.wait()
    if walker.random.random() < 0.5:
        walker.user.command("Engine analysis", wait=False)


def gymnasium(walker):
    run = play("CartPole-v1", episodes=5) if walker.random.random() < 0.3 else play()
    walker.app.add(run, walker.random.choice(("gym", "gym", "cases")))


def study(walker):
    workspace = walker.window.pages.switch_to("experiments")
    workspace.form.show_entry(str(walker.folder / "study.toml"))
    walker.wait()
    if not workspace.controller.report:
        workspace.form.start()


STARTS = (
    *(demo, lesson, domination, domination_by_hand, cases, cases, tables),
    *(chess_match, chess_by_hand, pgn, gymnasium, study),
)
