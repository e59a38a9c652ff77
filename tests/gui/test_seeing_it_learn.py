"""The arena's announcements and cases, the lead, the bars, the sliders, and playing by hand."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QLabel

import qtviz
from qtviz.agents.qtable import table_at
from qtviz.domination.frames import frames_of
from qtviz.domination.game import DOMINATION, begin
from qtviz.domination.schema import OPPONENT, Event
from qtviz.domination.settings import DominationSettings
from qtviz.domination.teams import TEAMS
from qtviz.domination.why import why
from qtviz.gui.model.player import MAX_SPEED
from qtviz.gui.widgets.form import SettingsForm
from qtviz.gui.widgets.theme import DARK
from qtviz.gui.workspaces.domination.arena import ANNOUNCED_DECISIONS
from qtviz.gui.workspaces.domination.model import display_name
from qtviz.qcases.log import case_base
from qtviz.runs.runner import Runner
from tests.gui.driving import LEFT, PLAIN, as_array, count_colour


@pytest.fixture(scope="module")
def played():
    return qtviz.play_domination(games=3, seed=5).run


def seek(user, cursor):
    user.player.seek(cursor)
    user.settle()


def announced(user):
    return [each.text for each in user.workspace.arena.view.scene.announcements]


def test_the_arena_announces_events_for_a_while_and_shows_the_cases_held(user, played):
    view = user.add(played, "domination").arena.view
    seek(user, cursor := played.record.next_event(0, {Event.RETRIEVAL}))
    case, base = why(played, cursor - 1).review.case, case_base(played, cursor)
    origin = base.opponents[base.origins["opponent"][case]]
    assert announced(user) == [f"Retrieved case {case}, learned against {origin}"]
    assert count_colour(view, DARK.retrieval) > 2000
    assert sorted(id_ for group in view.scene.memory for id_ in group.ids) == base.ids.tolist()
    seek(user, cursor + ANNOUNCED_DECISIONS)
    assert not announced(user)
    assert count_colour(view, DARK.retrieval) == 0
    seek(user, played.record.next_event(0, {Event.STORE}))
    assert announced(user) == ["Stored its Q-table as case 0"]
    seek(user, played.record.next_event(0, {Event.OPPONENT_CHANGE}))
    assert announced(user)[-1] == "New opponent: first-half"
    user.click(view, view.parts()["case 3"].center())
    assert user.app.selection.within(played.id).cases == {3}


def test_the_prize_is_marked_announced_and_named_in_the_bands(user):
    run = qtviz.play_domination(games=3, scenario="moving-prize", prize_every=40).run
    workspace = user.add(run, "domination")
    seek(user, 41)
    assert "The prize moved to location 2" in announced(user)
    assert workspace.arena.view.scene.prize == (1, run.settings.prize_worth)
    opponent = run.settings.opponents[0]
    about = workspace.score.curves.describe(QPointF(41, 0))
    assert f"{opponent}, prize at 2: {TEAMS[opponent]}" in about


def test_the_score_draws_the_lead_and_on_request_that_without_retrieval(user, played):
    panel = user.add(played, "domination").score
    user.click(panel.ghost)
    seek(user, cursor := played.record.game_span(2).start + 90)

    def lead(run):
        ours, theirs = frames_of(run, run.record.game_span(2).start + 89).scores[-1]
        return ours - theirs

    drawn = {
        s.name: s.y[s.x == cursor][0] for s in panel.curves.series if s.valued and cursor in s.x
    }
    ghost = qtviz.play_domination(games=3, seed=5, retrieving=False).run
    assert drawn == {"lead": lead(played), "without retrieval": lead(ghost)}
    assert f"by {abs(lead(played))} (without retrieval" in panel.curves.heading.title
    assert [each.name for each in panel.curves.stretches] == list(played.settings.opponents[:3])
    user.click(panel.curves, panel.curves.pixel_at(200, 0))
    assert abs(user.player.cursor - 200) <= 1


def test_the_bars_are_the_values_chosen_from_and_always_include_the_chosen(user, played):
    panel = user.add(played, "domination").why
    step = int(np.flatnonzero(played.record["steps"].column("modes")[:, 0] == 2)[-1])
    seek(user, step + 1)
    reason = why(played, step)
    assert np.array_equal(panel.bars.shown.values, table_at(played, step).values[reason.state])
    rows = [row.action for row in panel.bars.rows()]
    assert reason.action in rows
    assert 4 <= len(rows) < 27
    assert (np.diff(panel.bars.shown.values[rows]) <= 0).all()
    assert "at random: it explores 10% of the time" in panel.sentence.toPlainText()


def drag_slider(user, slider, shares):
    y = slider.height() // 2
    start = round(8 + (slider.width() - 16) * slider.value() / slider.maximum())
    QTest.mousePress(slider, LEFT, PLAIN, QPoint(start, y))
    for share in shares:
        QTest.mouseMove(slider, QPoint(round(share * slider.width()), y))
        QTest.qWait(60)
    QTest.mouseRelease(slider, LEFT, PLAIN, QPoint(round(shares[-1] * slider.width()), y))


def test_one_drag_in_the_past_makes_one_branch_with_one_change(user, played):
    workspace = user.add(played, "domination")
    user.choose(user.window.transport.speed, MAX_SPEED)
    seek(user, 100)
    drag_slider(user, workspace.why.sliders.sliders["epsilon"], np.linspace(0.3, 1, 8))
    user.settle()
    _, branch = user.app.contents.runs.values()
    assert branch.changes == ((100, {"epsilon": 1}),)
    assert "original run" in {each.name for each in workspace.score.curves.series}
    user.press("Ctrl+Z")
    assert list(user.app.contents.runs.values()) == [played]
    assert workspace.why.sliders.sliders["epsilon"].value() == 10


@pytest.mark.parametrize("page", ["domination", "gym"])
def test_a_slider_changes_a_playing_run_in_place(user, page):
    workspace = user.window.pages.switch_to(page)
    workspace.start_run()
    user.until(lambda: user.player and user.player.cursor and workspace.why.sliders.isVisible())
    user.press("Space")
    user.player.set_speed(2)
    user.player.to_end()
    user.player.play()
    QTest.keyClick(workspace.why.sliders.sliders["alpha"], Qt.Key.Key_Up)
    user.until(lambda: user.player.run.changes)
    assert user.player.playing
    assert len(user.app.contents.runs) == 1
    assert user.player.run.changes[0].values == {
        "alpha": round(user.player.run.settings.alpha + 0.01, 2)
    }


def test_a_person_plays_by_dragging_and_by_keys_and_the_orders_stand(user, played):
    panel = user.add(played, "domination").arena
    user.click(panel.play, wait=False)
    player, view = user.player, panel.view

    def orders_after(give):
        player.pause()
        user.settle()
        player.to_end()
        user.settle()
        start = player.run.steps
        give()
        player.set_speed(64)
        user.until(lambda: player.cursor > start + 4)
        return frames_of(player.run, player.cursor - 1).orders[OPPONENT].tolist()

    def drag():
        bot, place = view.bot_places(view.scene)[OPPONENT][0], view.parts()["location 3"].center()
        QTest.mousePress(view, LEFT, PLAIN, bot.toPoint())
        QTest.mouseMove(view, (bot + QPointF(20, 20)).toPoint())
        QTest.mouseRelease(view, LEFT, PLAIN, place.toPoint())

    def type_orders():
        for key in "121":
            user.press(key, wait=False)

    user.until(lambda: player.cursor)
    assert orders_after(drag) == [2, 1, 2]
    assert orders_after(type_orders) == [0, 0, 1]  # the second bot was next
    player.pause()
    user.settle()
    player.to_end()
    user.workspace.model.force_action(13)
    user.settle()
    run = player.run
    assert frames_of(run, run.steps - 1).orders[OPPONENT].tolist() == [1, 1, 1]
    assert view.scene.teams[OPPONENT] == "you"
    again = Runner(DOMINATION, run.forked(0, "again")).finish()
    assert again.record["bots"].read().tobytes() == run.record["bots"].read().tobytes()


def test_a_run_in_which_both_sides_are_outside_waits_for_each_action(user):
    user.add(begin(DominationSettings.of(agent="outside", opponents="outside")), "domination")
    user.press("Space")
    assert "waits for an action" in user.why_text()


def test_each_opponent_in_the_form_says_what_it_does(qtbot):
    qtbot.addWidget(form := SettingsForm(DominationSettings()))
    for box in form.editors["opponents"].widget.findChildren(QCheckBox):
        assert box.whatsThis().endswith(TEAMS[box.text().split()[0]])
    form.editors["agent"].widget.textHighlighted.emit("retaliate")
    assert form.help.text() == f"retaliate: {TEAMS['retaliate']}"


def test_a_small_arena_still_says_how_to_play(user, played):
    user.window.resize(1256, 706)
    panel = user.add(played, "domination").arena
    user.click(panel.play, wait=False)
    user.player.pause()
    user.settle()
    view = panel.view
    line = view.grab(view.parts()["announcement"].toRect())
    assert view.parts()["announcement"].width() < view.fontMetrics().horizontalAdvance(
        view.scene.caption
    )
    assert np.ptp(as_array(line), axis=(0, 1)).min() > 50


def test_a_branch_without_a_result_is_not_shown_among_other_runs(user, played):
    user.add(qtviz.play_domination(games=3, seed=6).run, "domination")
    panel = user.add(played, "domination").panels["branches"]
    panel.raise_()
    user.app.fork(user.player, 5, "early")
    user.settle()
    assert "once its first game ends" in panel.curves.message


def test_presenter_mode_keeps_the_score_and_after_a_fork_names_and_compares_the_branch(
    user, played
):
    workspace = user.add(played, "domination")

    def shown():
        return {key for key, panel in workspace.panels.items() if panel.in_front}

    user.press("F5", wait=False)
    user.window.showNormal()  # the tests' screen is too small to stand for a projector
    user.settle()
    assert shown() == {"arena", "score", "why-action"}
    assert workspace.arena.width() > workspace.score.width()
    assert not user.window.branch.isVisible()
    user.app.fork(user.player, 200, "ε = 0.5")
    user.settle()
    assert shown() == {"arena", "score", "branches"}
    assert user.window.branch.isVisible()
    assert user.window.branch.text() == "Branch: ε = 0.5 at 200"
    user.press("Ctrl+Z")
    assert shown() == {"arena", "score", "why-action"}


@pytest.mark.parametrize(("preset", "caption"), [("paper", "α = 0.2"), ("refined", "α ≥ 0.02")])
def test_the_learning_rate_is_called_a_floor_where_it_is_one(user, preset, caption):
    workspace = user.add(qtviz.play_domination(games=1, preset=preset).run, "domination")
    assert any(each.text().endswith(caption) for each in workspace.why.sliders.findChildren(QLabel))


def test_only_the_outside_team_is_called_you():
    names = "outside", "outside, prize at 2", "outsider", "go-outside"
    assert list(map(display_name, names)) == ["you", "you, prize at 2", "outsider", "go-outside"]
