from pathlib import Path

import pytest

from qtviz.chess.settings import ChessSettings
from qtviz.domination.settings import DominationSettings
from qtviz.experiments.plan import Plan
from qtviz.experiments.planning import Scope, plan_of
from qtviz.experiments.study_file import SHIPPED, find_study, read_study
from qtviz.experiments.tables import describe_size
from qtviz.qcases.settings import AnalysisSettings
from qtviz.runs.errors import QtvizError
from qtviz.runs.resources import resource
from tests.experiments.studies import ARENA, BOARD, planned, played


def shipped(name, **scope):
    return plan_of(read_study(find_study(name)), Scope(**scope))


def test_the_shipped_files_are_those_listed():
    assert {path.stem for path in resource("studies").glob("*.toml")} == set(SHIPPED)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_study_avoids_the_tuning_seeds_and_has_a_quick_size(name):
    full, quick = shipped(name), shipped(name, quick=True)
    assert min(seed for part in full.parts for seed in part.seeds) >= 1000
    assert quick.size <= full.size / 2
    assert Plan.model_validate_json(full.model_dump_json()).digest == full.digest != quick.digest


def test_ace_paper_has_the_papers_pairings_and_offers_both_options():
    long, short = shipped("ace-paper").parts
    pairings = [(f"mace{n}", opponent) for opponent in ("ab", "abr") for n in (1, 2, 3)]
    assert [cell.spec.settings.sides for cell in short.cells] == pairings
    assert [cell.spec.settings.sides for cell in long.cells] == [("abr", "ab"), *pairings]
    assert sum(cell.spec.settings.games for cell in long.cells) * len(long.seeds) == 35_000
    varied = shipped("ace-paper", vary={"rating_rule": (), "move_order": ()}).parts[0]
    assert len({cell.spec for cell in varied.cells}) == 7 * 2 * 4


def test_refined_takes_out_each_change_of_the_presets_singly():
    analysis = {f"analysis.{name}" for name in AnalysisSettings.REFINED}
    changes = {
        "chess": set(ChessSettings.REFINED),
        "domination": set(DominationSettings.REFINED),
        "clusters": set(DominationSettings.REFINED) | analysis,
    }
    taken = {kind: set() for kind in changes}
    for part in shipped("refined").parts:
        whole = {
            c.group: c.spec.reported_settings() for c in part.cells if c.condition == "refined"
        }
        for cell in part.cells:
            if cell.condition.startswith("refined but"):
                own = cell.spec.reported_settings()
                (name,) = [name for name in own if own[name] != whole[cell.group][name]]
                assert cell.baseline == "refined"
                taken[part.kind].add(name)
    assert taken == changes


def test_the_manuals_example_is_a_study(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "experiments.md").read_text("utf-8")
    study = manual.split("```toml my-study.toml")[1].split("```")[0]
    assert planned(tmp_path, study).size == 2 * 2 * 20


def test_parts_inherit_the_top_of_the_file_and_the_scope_wins(tmp_path):
    text = (
        ARENA
        + """
        [[part]]
        name = "A"
        settings = { alpha = 0.5, analysis.bins = 3 }
        seeds = [7, 3, 9]
        quick = { seeds = 2, games = 2 }
        [[part]]
        grid = { epsilon = [0, 0.5] }
        """
    )
    first, second = planned(tmp_path, text).parts
    spec = first.cells[0].spec
    assert (spec.settings.alpha, spec.settings.score_limit, spec.analysis.bins) == (
        0.5,
        60,
        3,
    )
    assert (first.seeds, second.seeds, second.name) == ((7, 3, 9), (1000, 1001, 1002), "Part 2")
    assert second.groups == {"epsilon 0.0": [0, 1], "epsilon 0.5": [2, 3]}
    (quick,) = planned(tmp_path, text, quick=True, parts=["A"]).parts
    assert (quick.seeds, quick.cells[0].spec.settings.games) == ((7, 3), 2)
    sized = planned(tmp_path, text, quick=True, seeds=2, first_seed=5, games=9).parts[0]
    assert (sized.seeds, sized.cells[0].spec.settings.games) == ((5, 6), 9)


def test_a_map_is_found_beside_the_study_and_an_edit_makes_another_study(tmp_path):
    picture = resource("maps", "canals.map").read_text()
    (tmp_path / "own.map").write_text(picture)
    text = ARENA.replace("[settings]", '[settings]\nmap = "own.map"')
    before = planned(tmp_path, text)
    assert planned(tmp_path, text.replace("A small", "Another")).digest == before.digest
    (tmp_path / "own.map").write_text(resource("maps", "warren.map").read_text())
    assert planned(tmp_path, text).digest != before.digest
    with pytest.raises(QtvizError, match="has changed since the study began"):
        played(before, tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    path = tmp_path / "windows.toml"
    path.write_bytes(f'title = "Muñoz"{BOARD}'.replace("\n", "\r\n").encode(encoding))
    plan = plan_of(read_study(path))
    assert (plan.title, plan.digest) == ("Muñoz", planned(tmp_path, BOARD).digest)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs a kind"),
        ("kind = ", "not TOML"),
        pytest.param("a = " + "[" * 5000, "not TOML", id="deep"),
        pytest.param("#" * 70_000, "larger than", id="large"),
        ('kind = "chess"', "needs [conditions]"),
        ("games = 5" + BOARD, "no key called 'games'"),
        (BOARD.replace("depth", "dept"), "ABR: There is no setting called dept"),
        (BOARD.replace("depth = 1", "depth = 99"), "depth cannot be 99"),
        (BOARD.replace("depth = 1", "seed = 1"), "first_seed"),
        (BOARD.replace("games = 6", "games = 1000000"), "at most 100,000 games"),
        (BOARD.replace('"abr"', '"engine"'), "never a person or an engine"),
        (BOARD.replace('"abr"', '"human"'), "never a person or an engine"),
        (BOARD.replace("depth = 1", 'engine_path = "stockfish"'), "never a person or an engine"),
        (BOARD.replace("seeds = 3", "seeds = 0"), "seeds cannot be 0"),
        (BOARD.replace("seeds = 3", "seeds = true"), "seeds cannot be True"),
        (BOARD.replace("seeds = 3", "seeds = 9000000000000"), "1 to 1,000"),
        (BOARD.replace("seeds = 3", "seeds = [1, 1]"), "listed twice"),
        (BOARD.replace("seeds = 3", "seeds = [-1]"), "between 0 and"),
        ('baseline = "AB"' + BOARD, "baseline 'AB' is not one"),
        ('measures = ["regret"]' + BOARD, "no measure called 'regret'"),
        ("measures = []" + BOARD, "measures cannot be"),
        ('take_out = "ABR"' + BOARD, "take_out must name"),
        ("grid = { depth = [1, 1] }" + BOARD, "lists a value twice"),
        ("grid = { depth = 2 }" + BOARD, "grid.depth cannot be 2"),
        ('grid = { player = ["abr"] }' + BOARD, "MACE3 sets a setting of the grid"),
        (f"grid = {{ games = {list(range(1, 200))} }}" + BOARD, "the limit is 200"),
        (f"grid = {{ games = {list(range(1, 20))} }}" + BOARD.replace("= 3", "= 999"), "20,000"),
        (BOARD + '[[part]]\nname = "A"\n[[part]]\nname = "A"', "same name"),
        (ARENA.replace('"greedy"', '"outside"'), "never an outside one"),
        (ARENA.replace("games = 6", 'map = "lost.map"'), "lost.map"),
        (ARENA.replace("games = 6", 'use = ["weights"]'), "Only cbretaliate"),
        (ARENA.replace("games = 6", 'use = ["luck"]'), "use cannot be 'luck'"),
        (ARENA.replace("games = 6", 'control = "shuffled-weights"'), "Shuffled weights need"),
        (ARENA.replace("games = 6", 'control = "none at all"'), "control cannot be"),
        (ARENA.replace('"retaliate"', '"policy"'), "goes with use"),
    ],
)
def test_a_bad_study_is_refused_before_anything_is_played(tmp_path, text, cause):
    with pytest.raises(QtvizError) as refusal:
        planned(tmp_path, text)
    assert cause in str(refusal.value)
    assert "study.toml" in str(refusal.value)


def test_a_parts_size_says_when_some_opponents_meet_fewer_conditions():
    part = plan_of(read_study(find_study("ace-paper")), Scope(parts=["Long matches"])).parts[0]
    assert describe_size(part).startswith("3 to 4 conditions for each opponent, with ")
