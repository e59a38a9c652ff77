import subprocess
import sys

import pytest

from qtviz.domination.settings import DominationSettings
from qtviz.domination.spaces import spaces_of
from qtviz.domination.teams import TEAMS, team_code, team_name
from qtviz.runs.errors import SettingError


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"agent": "clever"}, "agent cannot be 'clever'.*there are cbretaliate"),
        ({"opponents": ["spread", "huger"]}, "'huger' is not a team"),
        ({"opponents": []}, "opponents cannot be"),
        ({"opponents": ["fixed-14"]}, "each of 3 bots a location from 1 to 3"),
        ({"agent": "fixed-114"}, "each of 3 bots a location from 1 to 3"),
        ({"opponents": ["per-opponent"]}, "only the agent"),
        ({"agent": "per-opponent"}, "no action against hugger"),
        ({"replies": ["hugger"]}, "fixed action ''"),
        ({"bots": 6}, "bots cannot be 6"),
    ],
)
def test_bad_settings_name_their_cause(values, message):
    with pytest.raises(SettingError, match=message):
        DominationSettings.of(**values)


def test_the_refined_preset_yields_to_given_values():
    settings = DominationSettings.of(preset="refined", gamma=0.9)
    assert (settings.gamma, settings.reward) == (0.9, "utility")


def test_every_team_keeps_its_name_in_the_record():
    names = [*TEAMS, "fixed-113"]
    assert [team_name(team_code(name)) for name in names] == names


def test_labels_and_their_decoded_forms():
    spaces = spaces_of(DominationSettings())
    state = spaces.states.index("E F U")
    assert (spaces.states[0], spaces.states[-1], spaces.shape) == ("U U U", "E E E", (27, 27))
    assert spaces.owners[state].tolist() == [2, 1, 0]
    assert spaces.states[spaces.mirrored[state]] == "F E U"
    assert spaces.destinations[spaces.actions.index("1·1·3")].tolist() == [0, 0, 2]
    shared = spaces_of(DominationSettings(shared_actions=True))
    assert shared.shape == (27, 10)
    assert shared.columns[shared.column_of[shared.actions.index("3·1·1")]] == "1·1·3"


def test_viewing_loads_no_kernel():
    modules = ", ".join(
        f"qtviz.domination.{name}" for name in ("frames", "scores", "why", "external")
    )
    code = (
        f"import sys, {modules}; from qtviz.domination.game import *;"
        "DOMINATION.check(begin(DominationSettings())); print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
