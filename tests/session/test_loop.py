from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import model_validator

from qtviz.agents.qtable import table_at
from qtviz.chess import game as chess
from qtviz.chess.played import board_at
from qtviz.chess.settings import ChessSettings
from qtviz.domination import game as domination
from qtviz.domination.settings import DominationSettings
from qtviz.files.store.contents import Contents
from qtviz.files.store.reader import Reader
from qtviz.files.store.writer import write_file
from qtviz.qcases import analysis
from qtviz.runs.errors import Cancelled, SettingError
from qtviz.runs.record import InputKind
from qtviz.runs.registry import game_named
from qtviz.runs.runner import Runner
from qtviz.session import loop
from qtviz.session.document import Document, FileDocument, document_for
from qtviz.session.loop import BudgetSpent, RunLoop, playable
from tests.records import assert_same_run

SEEDS, PRESETS = st.integers(0, 2**40), st.sampled_from(["paper", "refined"])
RUNS = st.one_of(
    st.builds(
        DominationSettings,
        games=st.just(2),
        seed=SEEDS,
        preset=PRESETS,
        agent=st.sampled_from(["retaliate", "cbretaliate"]),
        opponents=st.sampled_from([("hugger", "greedy"), ("cbretaliate",)]),
        bots=st.integers(2, 4),
        switch_every=st.sampled_from([0, 37]),
    ).map(domination.begin),
    st.builds(
        ChessSettings,
        games=st.just(4),
        seed=SEEDS,
        preset=PRESETS,
        player=st.sampled_from(["mace1", "mace2", "mace3", "ace"]),
        opponent=st.sampled_from(["ab", "abr", "mace2"]),
    ).map(chess.begin),
)


def seen(run, cursor):
    return (
        board_at(run, cursor).fen()
        if run.game == "chess"
        else table_at(run, cursor).values.tolist()
    )


@settings(max_examples=30)
@given(RUNS, st.floats(0, 1))
def test_seeking_stepping_back_and_resuming_all_equal_playing_forward(tmp_path_factory, run, share):
    whole = RunLoop(Document(), run).finish()
    cursor = round(share * whole.steps)
    forward = Runner(game_named(run.game), run)
    while forward.run.steps < cursor:
        forward.advance(min(7, cursor - forward.run.steps))
    assert_same_run(whole.until(cursor), forward.run)
    assert_same_run(whole.until(cursor + 1).until(cursor), forward.run)
    assert seen(whole, cursor) == seen(forward.run, cursor)
    write_file(
        path := tmp_path_factory.mktemp("run") / "half.qtviz", Contents().with_run(forward.run)
    )
    with FileDocument(path) as document:
        RunLoop(document, document.contents.runs[run.id]).finish()
    assert_same_run(Reader(path).read().runs[run.id], whole)


def test_an_unchanged_fork_repeats_its_parents_later_changes_and_inputs():
    runner = Runner(domination.DOMINATION, domination.begin(DominationSettings(games=2)))
    runner.advance(30)
    runner.change(epsilon=0.8)
    runner.advance(30)
    runner.give(InputKind.PLAY, 5)
    parent = runner.finish()
    assert_same_run(RunLoop(Document(), parent.forked(10, "fork")).finish(), parent)


def test_a_setting_that_is_not_live_cannot_change():
    runner = Runner(domination.DOMINATION, domination.begin(DominationSettings()))
    with pytest.raises(SettingError, match="bots cannot change during a run"):
        runner.change(bots=4)
    assert runner.run.changes == ()


def test_a_spent_budget_pauses_the_run_and_it_can_go_on(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_COMMIT_SECONDS", 0)
    run = domination.begin(DominationSettings(games=40))
    with FileDocument(path := tmp_path / "run.qtviz", new=Contents()) as document:
        with pytest.raises(BudgetSpent, match="has paused after"):
            RunLoop(document, run, budget=100_000).finish()
        paused = Reader(path).read().runs[run.id]
        assert 0 < len(paused.record["games"]) < 40
        assert_same_run(RunLoop(document, paused).finish(), RunLoop(Document(), run).finish())


def test_a_run_of_another_simulator_version_goes_on_in_a_marked_branch(domination_run):
    assert playable(domination_run) is domination_run
    old = replace(domination_run.until(50), version=0)
    branch = playable(old)
    assert (branch.fork, branch.version) == ((old.id, 50), domination_run.version)
    assert "simulator" in branch.name


@pytest.mark.parametrize("games", [2, 3, 6])
def test_a_branch_plays_the_games_asked_for_whatever_its_parent_did_later(games):
    short = RunLoop(Document(), domination.begin(DominationSettings(games=2))).finish()
    parent = RunLoop(Document(), short).finish(games=4)
    branch = RunLoop(Document(), parent.forked(10, "fork")).finish(games=games)
    assert len(branch.record["games"]) == games


def test_a_change_that_clashes_with_a_later_one_is_refused():
    class Picky(ChessSettings):
        @model_validator(mode="after")
        def _apart(self):
            if self.sides == ("human", "engine"):
                raise ValueError("These sides clash")
            return self

    runner = Runner(chess.CHESS, chess.begin(Picky()))
    runner.advance(9)
    runner.change(opponent="engine")
    branch = Runner(chess.CHESS, runner.run.forked(4, "fork"))
    with pytest.raises(SettingError, match="sides clash"):
        branch.change(player="human")
    assert branch.run.changes == runner.run.changes


def test_a_new_file_holds_its_run_before_a_step_is_played(tmp_path):
    run = chess.begin(ChessSettings(games=2))
    with document_for(run, path := tmp_path / "run.qtviz"):
        assert_same_run(Reader(path).read().runs[run.id], run)


def test_relearning_weights_can_be_cancelled_and_the_run_still_resumes_to_the_same_end(monkeypatch):
    run = domination.begin(DominationSettings(games=4, relearn_every=10))
    document, relearning = document_for(run, None), []

    def noticed(*arguments, original=analysis.learned_weights, **options):
        relearning.append(True)
        return original(*arguments, **options)

    def cancel(_):
        if relearning:
            raise Cancelled

    monkeypatch.setattr(analysis, "learned_weights", noticed)
    with pytest.raises(Cancelled):
        RunLoop(document, run).finish(cancel)
    stopped, whole = document.contents.runs[run.id], Runner(game_named(run.game), run).finish()
    assert stopped.steps <= whole.record["weights"].between(0, whole.steps)["step"][0]
    assert_same_run(RunLoop(document, stopped).finish(), whole)
