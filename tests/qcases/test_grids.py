import numpy as np
import pytest

import qtviz
from qtviz.qcases.grids import NO_STATE, grid_of, parse_slice, state_grid
from qtviz.qcases.naming import ENVIRONMENTS, Naming, named, state_phrase
from qtviz.qcases.policy_maps import directions
from qtviz.runs.errors import SettingError

TAXI_AXES, TAXI_ACTIONS = ENVIRONMENTS["Taxi"]


def flat(states, actions=2, labels=None):
    values = np.random.default_rng(0).normal(size=(1, states, actions))
    return qtviz.case_base(values, states=labels)


def test_a_flat_taxi_table_folds_as_gymnasium_encodes_it():
    taxi = pytest.importorskip("gymnasium.envs.toy_text").TaxiEnv()
    base = named(flat(500, 6), Naming.of(axes=TAXI_AXES, action_names=TAXI_ACTIONS))
    grid = grid_of(base)
    part = grid.slice_at({"Passenger": "aboard", "destination": 1})
    expected = [[taxi.encode(row, column, 4, 1) for column in range(5)] for row in range(5)]
    assert grid.states_in(part).tolist() == expected
    assert grid.describe(part) == "passenger aboard, destination green"
    state = taxi.encode(2, 3, 0, 3)
    assert base.states[state] == "(2, 3, red, blue)"
    assert state_phrase(base, state) == "row 2, column 3, passenger red, destination blue"


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_an_environments_arrows_point_where_its_actions_lead(name):
    toys = pytest.importorskip("gymnasium.envs.toy_text")
    if name.startswith("Frozen"):
        env = toys.FrozenLakeEnv(map_name=f"{name[-1]}x{name[-1]}", is_slippery=False)
    else:
        env = getattr(toys, f"{name}Env")()
    axes, actions = ENVIRONMENTS[name]
    base = flat(env.observation_space.n, env.action_space.n)
    base = named(base, Naming.of(axes=axes, action_names=actions))
    points = grid_of(base).points
    for action, direction in enumerate(directions(base.actions)):
        steps = [points[env.P[s][action][0][1], 1::-1] - points[s, 1::-1] for s in env.P]
        moves = [tuple(step.tolist()) for step in steps if step.any()]
        assert max(moves, key=moves.count, default=None) == direction


def test_a_dict_of_visited_states_keeps_each_in_its_place():
    numbered = named(flat(3, labels=["1", "4", "11"]), Naming.of(axes={"row": 3, "column": 4}))
    assert (numbered.states, numbered.grid) == (("(0, 1)", "(1, 0)", "(2, 3)"), ())
    tuples = flat(4, labels=["(2, 10)", "(0, 9)", "(2, 9)", "(3, 10)"])
    for base, cells in (
        (numbered, [[NO_STATE, 0, NO_STATE, NO_STATE], [1, *[NO_STATE] * 3], [*[NO_STATE] * 3, 2]]),
        (tuples, [[1, NO_STATE], [NO_STATE] * 2, [2, 0], [NO_STATE, 3]]),
        (
            named(tuples, Naming.of(axes="x,y")),
            [[1, NO_STATE, 2, NO_STATE], [NO_STATE] * 2 + [0, 3]],
        ),
    ):
        grid = grid_of(base)
        assert grid.states_in(grid.slice_at({})).tolist() == cells


def test_only_numbered_states_are_wrapped_into_rows():
    assert (grid_of(flat(48)).shape, grid_of(flat(48)).wrapped) == ((6, 8), True)
    assert grid_of(flat(7)) is grid_of(flat(4, labels=["E E", "E F", "F E", "F F"])) is None
    scattered = tuple(f"({x}, {y})" for x, y in np.random.default_rng(0).random((100, 2)))
    assert state_grid(scattered) is None


def test_the_first_slice_is_where_the_agent_has_been():
    values = np.zeros((1, 2, 2, 3, 3, 2))
    values[0, :, :, 1, 2, 0] = values[0, 0, 0, 2, 0, 0] = 1
    base = qtviz.case_base(values, axes="row,column,load,goal")
    assert qtviz.policy_map(base).attrs["at"] == {"load": "1", "goal": "2"}
    assert qtviz.policy_map(base, {"load": 2}).attrs["at"] == {"load": "2", "goal": "0"}


def test_a_map_shows_every_tied_action_and_nothing_where_nobody_went():
    rows = [[1, 0, 1, 0], [0, 0, 0, 0], [0, 2, 0, 2], [np.nan, -1, -2, -3]]
    actions = ["up", "Go Right", "down", "pick up"]
    base = qtviz.case_base([rows, np.negative(rows)], actions=actions, axes={"r": 2, "c": "a/b"})
    found = qtviz.policy_map(base, of=0)
    assert found.to_numpy().tolist() == [["↑↓", ""], ["→, pick up", "→"]]
    assert (found.index.name, list(found.columns)) == ("r", ["a", "b"])
    values = qtviz.policy_map(base, values=True)
    assert np.array_equal(values, [[0, np.nan], [0, 3]], equal_nan=True)


@pytest.mark.parametrize(
    ("actions", "expected"),
    [
        ("0 1 2 3", [None] * 4),
        ("pick_up drop-down turn_left upgrade bright", [None] * 5),
        ("LEFT move_right NorthEast up-left ↓", [(-1, 0), (1, 0), (1, -1), (-1, -1), (0, 1)]),
        ("N S E W P D", [(0, -1), (0, 1), (1, 0), (-1, 0), None, None]),
        ("C D", [None, None]),
        ("up north", [None, None]),
    ],
)
def test_only_a_name_that_says_a_direction_becomes_an_arrow(actions, expected):
    assert directions(actions.split()) == expected


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ({"axes": "row,column"}, "give each a size"),
        ({"axes": "row=5,column=5"}, "hold 25 states, but the tables' states"),
        ({"axes": "row=99999,column=99999"}, "hold over"),
        ({"axes": "row"}, "from 2 to 12 axes"),
        ({"axes": "row=3,row=4"}, "name of its own"),
        ({"axes": "row=0,column=4"}, "1 or more"),
        ({"axes": {"row": ["a, b", "c"], "column": 6}}, "comma"),
        ({"action_names": "left,right,up"}, "have 2 actions"),
        ({"action_names": "left,left"}, "name of its own"),
    ],
)
def test_names_that_do_not_fit_are_refused_with_the_cause(names, cause):
    with pytest.raises(SettingError, match=cause):
        named(flat(12), Naming.of(**names))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("z=0", "no axis called"),
        ("c=7", "it has 0, 1, 2"),
        ("a=0,b=0", "leave two"),
        ("c", "write"),
    ],
)
def test_a_slice_that_does_not_exist_is_refused(text, cause):
    base = named(flat(12), Naming.of(axes="a=2,b=2,c=3"))
    with pytest.raises(SettingError, match=cause):
        qtviz.policy_map(base, parse_slice(text))
