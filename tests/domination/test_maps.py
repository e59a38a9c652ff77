import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qtviz.domination.arena import arena_of, load_arena
from qtviz.domination.game import DOMINATION
from qtviz.runs.errors import FileError, QtvizError, SettingError
from qtviz.runs.runner import Runner
from tests.domination.playing import assert_same_record, play

ROWS = ("#######", "#1.S.2#", "#.###.#", "#..3..#", "#######")
TEXT = "; Søren’s café\n" + "\n".join(ROWS) + "\n"


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("cp1252"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", " \t; note\n\n  ").encode(),
    ],
)
def test_a_map_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "yard.txt").write_bytes(data)
    arena = load_arena(str(tmp_path / "yard.txt"), 3)
    assert (arena.name, arena.rows, arena.spawns.tolist()) == ("yard", ROWS, [[3.5, 1.5]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "location 1 appears 0 times"),
        ("1S.", "location 2 appears 0 times"),
        ("1S22", "location 2 appears 2 times"),
        ("1S24", "location 3 appears 0 times"),
        ("1.2", "no spawn point"),
        ("1S2\n..", "line 2 has 2 cells and the first row 3"),
        ("1S2\n.x.", "line 2 has 'x'"),
        ("1S2\n ..", "line 2 has 2 cells"),
        ("1S#2", "no way leads from location 2 at row 1, column 4 to location 1"),
        ("1#\n#2\n#S", "no way leads from location 2"),
        ("12#S", "the spawn point at row 1, column 4"),
        ("1S2" + "." * 98, "passes 100 × 100"),
        ("1S2\n" + "...\n" * 100, "at line 101"),
        (";" * 200_000, "larger than 128 KB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_map_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "bad.map").write_text(text)
    with pytest.raises(FileError, match=f"bad.map.*{message}"):
        load_arena(str(tmp_path / "bad.map"), 2)


def test_a_missing_map_or_location_is_refused(tmp_path):
    for name in ("citadell", str(tmp_path)):
        with pytest.raises(SettingError, match="citadel, canals, warren"):
            play(map=name)
    (tmp_path / "yard.map").write_text(TEXT, "utf-8")
    with pytest.raises(SettingError, match="has only 3"):
        play(map=str(tmp_path / "yard.map"), locations=4)


def test_a_run_outlives_its_map_file(tmp_path):
    (tmp_path / "yard.map").write_text(TEXT, "utf-8")
    run = play(map=str(tmp_path / "yard.map"), games=2)
    (tmp_path / "yard.map").unlink()
    assert_same_record(Runner(DOMINATION, run.until(50)).finish(), run)


@settings(max_examples=60)
@given(st.permutations("12S......##..#S#"), st.sampled_from([1, 2, 4, 16]), st.floats(1, 30))
def test_any_picture_is_refused_or_played_on_its_floor(tmp_path, marks, width, walk):
    path = tmp_path / "any.map"
    path.write_text("\n".join("".join(marks[at : at + width]) for at in range(0, 16, width)))
    try:
        run = play(map=str(path), locations=2, games=1, walk_seconds=walk, weapon_range=10)
    except QtvizError as error:
        assert "no way leads" in str(error)  # noqa: PT017
    else:
        assert not arena_of(run).walls.ravel()[run.record["bots"].column("cells")].any()
