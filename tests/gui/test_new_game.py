from qtviz.api.matches import Match
from qtviz.runs.registry import registered
from qtviz.runs.runner import Runner
from tests.toy_game import CORRIDOR, CorridorSettings, begin


def test_a_game_without_a_workspace_opens_in_the_case_base(user, tmp_path):
    with registered(CORRIDOR):
        match = Match(Runner(CORRIDOR, begin(CorridorSettings(games=30))).finish())
        match.save(path := tmp_path / "corridor.qtviz")
        user.open(path)
        assert (user.window.pages.key, user.workspace.source_id) == ("cases", match.run.id)
        assert list(user.workspace.panels["heatmap"].figure.shown.columns) == ["left", "right"]
