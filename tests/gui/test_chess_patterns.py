import numpy as np

from qtviz.chess.schema import Source
from qtviz.chess.why import why
from tests.chess.oracle import play
from tests.gui.chessboard import follow_link


def show_last(user, run, source):
    """The workspace at the last opening move from this source, and that move's reasons."""
    workspace = user.add(run, "chess")
    sources = run.record["steps"].column("source")
    opening = np.flatnonzero(sources == Source.START)[:, None] + np.arange(1, 9)
    step = int(opening[sources[opening] == source].max())
    user.player.seek(step + 1)
    user.settle()
    return workspace, why(run, step + 1)


def told(workspace):
    return " ".join(workspace.why.text.toPlainText().replace("−", "-").split())


def test_a_pattern_move_shows_every_tied_move_and_its_cases(user):
    run = play(preset="refined", player="mace3", opponent="abr", games=8)
    workspace, reason = show_last(user, run, Source.PATTERN)
    scene, san = workspace.board.view.scene, reason.board.san
    assert scene.badge.text == "pattern"
    assert {arrow.move for arrow in scene.arrows} == set(reason.tied)
    assert [arrow.move for arrow in scene.arrows if arrow.strong] == [reason.move]
    assert scene.arrows[0].label.replace("−", "-") == f"{reason.scored[0].score:+.2f}"
    for each in reason.scored:
        assert f"{san(each.move)} {each.score:+.3f}" in told(workspace)
    assert f"Pattern cases behind {san(reason.move)}:" in told(workspace)
    worst = reason.scored[-1]
    follow_link(user, workspace.why.text, f"move:{worst.move.uci()}")
    assert f"Pattern cases behind {san(worst.move)}:" in told(workspace)
    assert worst.uses
    for use in worst.uses:
        assert f"{use.text} {use.games} {use.worth:+.3f}" in told(workspace)


def test_a_replayed_move_names_the_game_that_it_repeats(user):
    workspace, reason = show_last(user, play(player="replay", games=16), Source.REPLAY)
    assert workspace.board.view.scene.badge.text == "replay"
    assert f"repeats game {reason.replayed + 1}," in told(workspace)
