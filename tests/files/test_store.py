import json
import os
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np
import pytest

import qtviz
from qtviz.domination.game import DOMINATION, begin
from qtviz.domination.settings import DominationSettings
from qtviz.files.store import schema
from qtviz.files.store.contents import Bookmark, CaseNote, Contents, PgnText
from qtviz.files.store.reader import Reader
from qtviz.files.store.writer import Writer, write_file
from qtviz.qcases.base import CaseBase
from qtviz.qcases.game import tables_run
from qtviz.qcases.log import case_base
from qtviz.qcases.tables import QTables
from qtviz.runs.errors import FileError
from qtviz.runs.runner import Runner
from tests.records import assert_same_run


@pytest.fixture(scope="module")
def long_run():
    """Long enough for several chunks in a table."""
    run = Runner(DOMINATION, begin(DominationSettings(games=60))).finish()
    assert len(run.record["bots"].chunks) > 3
    return run


@pytest.fixture
def saved(tmp_path, domination_run):
    write_file(path := tmp_path / "run.qtviz", Contents().with_run(domination_run))
    return path


def alter(path, statement, *values):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement, values).fetchall()


def alter_body(path, change):
    ((text,),) = alter(path, "SELECT body FROM items WHERE kind = 'run'")
    change(body := json.loads(text))
    alter(path, "UPDATE items SET body = ? WHERE kind = 'run'", json.dumps(body))


def test_everything_in_a_document_reads_back_equal(tmp_path, domination_run, chess_run):
    values = np.array([[[1.5, np.nan], [0, -2e-300]]])
    tables = tables_run(CaseBase.of(QTables.from_dense(values), names=["<b>é</b>"]), "mine")
    pgn = PgnText("games.pgn", '[White "Müller"]\n\n1. e4 *')
    contents = Contents(analyses={"key": {"merges": [[0, 1]]}}).with_pgn(pgn)
    for run in (chess_run, tables, domination_run):
        contents = contents.with_run(run)
    contents = contents.with_notes(
        lesson="A lesson",
        bookmarks=(Bookmark(source=pgn.id, cursor=2, note="=1+1", panels=("board",)),),
        cases={domination_run.id: {3: CaseNote(name="three", deleted=True)}},
    )
    write_file(tmp_path / "all é?#.qtviz", contents)
    read = Reader(tmp_path / "all é?#.qtviz").read()
    assert list(read.runs) == list(contents.runs)
    for id_, run in contents.runs.items():
        assert_same_run(read.runs[id_], run)
    assert np.array_equal(case_base(read.runs[tables.id]).tables.dense(), values, equal_nan=True)
    assert (read.pgns[pgn.id].name, read.pgns[pgn.id].text) == (pgn.name, pgn.text)
    assert (read.notes, read.analyses) == (contents.notes, contents.analyses)
    assert [path.name for path in tmp_path.iterdir()] == ["all é?#.qtviz"]


def test_a_run_with_a_moving_prize_reads_back_equal(tmp_path):
    run = Runner(DOMINATION, begin(DominationSettings(scenario="moving-prize", games=2))).finish()
    write_file(path := tmp_path / "prize.qtviz", Contents().with_run(run))
    assert_same_run(Reader(path).read().runs[run.id], run)


def test_commits_add_up_to_the_whole_run_and_leave_no_stale_blobs(tmp_path, long_run):
    writer = Writer(path := tmp_path / "live.qtviz", new=Contents())
    follower = Reader(path)
    runner = Runner(DOMINATION, begin(long_run.settings))
    while runner.advance(997):
        writer.commit(Contents().with_run(runner.run))
        assert follower.read().runs[runner.run.id].steps == runner.run.steps
    writer.close()
    assert_same_run(runner.run, long_run)
    assert_same_run(follower.read().runs[runner.run.id], long_run)
    assert callable(runner.run.record["bots"].chunks[0].source), "a stored chunk stays in memory"
    assert alter(path, "SELECT key FROM blobs EXCEPT SELECT key FROM chunks") == []


def test_a_branch_shares_its_parents_chunks_and_outlives_it(tmp_path, long_run):
    branch = long_run.forked(long_run.steps - 50, "branch")
    write_file(alone := tmp_path / "one.qtviz", Contents().with_run(long_run))
    write_file(both := tmp_path / "two.qtviz", Contents().with_run(long_run).with_run(branch))
    assert both.stat().st_size < 1.5 * alone.stat().st_size
    write_file(alone, Reader(both).read().without(long_run.id))
    (read,) = Reader(alone).read().runs.values()
    assert read.fork == (long_run.id, long_run.steps - 50)
    assert_same_run(read, branch)


@contextmanager
def room_for(size):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_leaves_the_last_commit(saved, long_run):
    writer, before = Writer(saved), saved.read_bytes()
    longer = writer.contents.with_run(long_run)
    with room_for(len(before) + 100_000), pytest.raises(FileError, match=r"run\.qtviz: File too"):
        writer.commit(longer)
    assert saved.read_bytes() == before
    writer.commit(longer)
    writer.close()
    assert list(saved.parent.iterdir()) == [saved]
    assert_same_run(Reader(saved).read().runs[long_run.id], long_run)


def test_with_no_room_to_compact_a_file_keeps_its_log(saved, long_run):
    writer = Writer(saved)
    writer.commit(writer.contents.with_run(long_run))
    with room_for(100_000), pytest.warns(UserWarning, match="qtviz can open all"):
        writer.close()
    assert list(saved.parent.iterdir()) == [saved]
    assert_same_run(Reader(saved).read().runs[long_run.id], long_run)


def test_a_finished_file_is_a_plain_database_and_an_unfinished_one_starts_with_one(saved, long_run):
    writer = Writer(saved)
    writer.commit(writer.contents.with_run(long_run))
    assert alter(saved, "PRAGMA integrity_check") == [("ok",)]
    assert alter(saved, "SELECT count(*) FROM items") == [(1,)]
    writer.close()
    assert alter(saved, "PRAGMA integrity_check") == [("ok",)]
    assert alter(saved, "SELECT count(*) FROM items") == [(2,)]
    assert alter(saved, "SELECT * FROM pragma_page_count") == [(saved.stat().st_size / 4096,)]


def test_a_commit_writes_only_what_is_new(tmp_path, long_run):
    writer = Writer(path := tmp_path / "slow.qtviz", new=Contents())
    runner, sizes = Runner(DOMINATION, long_run.until(long_run.steps - 50)), []
    for _ in range(20):
        runner.advance(1)
        writer.commit(Contents().with_run(runner.run))
        sizes.append(path.stat().st_size)
    writer.close()
    assert np.median(np.diff(sizes)) < 2000 < sizes[0] / 100


def test_random_edits_read_back_from_the_log(tmp_path, long_run, chess_run):
    random, pgn = np.random.default_rng(0), PgnText("a.pgn", "1. e4 *")
    writer = Writer(path := tmp_path / "edited.qtviz", new=Contents())
    follower, contents = Reader(path, detached=True), Contents()

    def part_of(run):
        return run.until(int(random.integers(1, run.steps)))

    edits = [
        lambda now: now.with_run(part_of(long_run)),
        lambda now: now.with_run(part_of(chess_run)),
        lambda now: now.with_run(long_run.until(long_run.steps - int(random.integers(9)))),
        lambda now: now.with_pgn(pgn),
        lambda now: now.without(random.choice([long_run.id, chess_run.id, pgn.id])),
        lambda now: now.with_notes(lesson=str(random.choice(["", "a"]))),
        lambda now: now.with_notes(cases={"run": {int(random.integers(3)): CaseNote(name="x")}}),
        lambda now: replace(now, analyses={str(random.integers(3)): {"a": [1]}}),
    ]
    for choice in random.integers(len(edits), size=60):
        writer.commit(contents := edits[choice](contents))
        read = follower.read()
        assert (list(read.runs), list(read.pgns)) == (list(contents.runs), list(contents.pgns))
        assert (read.notes, read.analyses) == (contents.notes, contents.analyses)
        for id_, run in contents.runs.items():
            assert_same_run(read.runs[id_], run)
    writer.close()


def test_a_name_that_looks_like_a_uri_is_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "x%41#.qtviz" if os.name == "nt" else "file:x%41#?mode=memory.qtviz"
    match = qtviz.play_chess(games=1, out=name)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert_same_run(qtviz.read_matches(name)[0].run, match.run)


def test_a_failed_save_leaves_the_old_file_and_no_litter(saved, long_run):
    def fail(share):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    with pytest.raises(FileError, match="No space left"):
        write_file(saved, Contents().with_run(long_run), fail)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_second_writer_is_refused_until_the_first_closes(saved):
    first = Writer(saved)
    for new in (None, Contents()):
        with pytest.raises(FileError, match="another program is writing it"):
            Writer(saved, new=new)
    first.close()
    second = Writer(saved)
    second.close()
    assert len(second.contents.runs) == 1


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda p: p.write_bytes(b"state,action\n" * 99), "not a qtviz file"),
        (lambda p: p.write_bytes(b""), "not a qtviz file"),
        (lambda p: p.unlink(), "No such file"),
        (lambda p: os.truncate(p, p.stat().st_size // 2), "damaged or cut short"),
        (lambda p: alter(p, "PRAGMA application_id = 7"), "not a qtviz file"),
        (lambda p: alter(p, "PRAGMA user_version = 99"), "a newer qtviz wrote it"),
        (lambda p: alter(p, "CREATE VIEW more AS SELECT 1"), "not those of a qtviz file"),
        (lambda p: alter(p, "UPDATE blobs SET data = ?", schema.pack(b"x")), "checksum"),
        (lambda p: alter(p, "UPDATE blobs SET data = 'text'"), "damaged"),
        (lambda p: alter(p, "UPDATE blobs SET data = 2000000000000"), "damaged"),
        (lambda p: alter(p, "DELETE FROM blobs"), "data is missing"),
        (lambda p: alter(p, "DELETE FROM chunks WHERE name = 'steps'"), "steps is missing"),
        (lambda p: alter(p, "UPDATE items SET body = '[' "), "damaged"),
        (lambda p: alter(p, "UPDATE items SET body = ?", "[" * 100_000), "damaged"),
        (lambda p: alter_body(p, lambda b: b.update(game="go")), "unknown game"),
        (lambda p: alter_body(p, lambda b: b["settings"].update(bots=9)), "bots cannot be 9"),
        (lambda p: alter_body(p, lambda b: b["settings"].update(bots=4)), "wrong fields"),
        (lambda p: alter_body(p, lambda b: b.update(changes=[[10**6, {"alpha": 7}]])), "alpha"),
        (lambda p: alter_body(p, lambda b: b.update(changes=[[3, {"bots": 5}]])), "bots"),
        (lambda p: alter_body(p, lambda b: b["about"]["cases"].update(names=[7])), "names cannot"),
        (lambda p: alter_body(p, lambda b: b["about"]["cases"].update(grid=[2, 2])), "grid"),
        (lambda p: alter_body(p, lambda b: b["tables"].pop("games")), "damaged"),
        (lambda p: alter_body(p, lambda b: b["tables"]["steps"].update(capacity=10**9)), "large"),
        (
            lambda p: alter_body(
                p, lambda b: b["tables"]["steps"].update(fields="[('step','<i4'),('x','O')]")
            ),
            "not plain numbers",
        ),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_cause_and_left_alone(saved, damage, cause):
    damage(saved)
    before = saved.read_bytes() if saved.exists() else None
    with pytest.raises(FileError, match=cause) as refusal:
        Reader(saved).read()
    assert saved.name in str(refusal.value)
    with pytest.raises(FileError):
        Writer(saved)
    assert (saved.read_bytes() if saved.exists() else None) == before


def test_flipped_bytes_are_refused_or_change_nothing_in_the_record(saved, domination_run):
    original, random, refused = saved.read_bytes(), np.random.default_rng(0), 0
    for place in random.integers(len(original), size=150):
        damaged = bytearray(original)
        damaged[place] ^= 0x10
        saved.write_bytes(damaged)
        try:
            runs = Reader(saved).read().runs.values()
            for run in runs:
                assert_same_run(replace(run, about={}), replace(domination_run, about={}))
        except FileError:
            refused += 1
    assert refused > 50


def test_a_reader_of_a_replaced_file_leaves_its_successors_journal_alone(tmp_path, long_run):
    write_file(path := tmp_path / "run.qtviz", Contents().with_run(long_run))
    old = Reader(path)
    (run,) = old.read().runs.values()
    write_file(path, Contents())
    with closing(sqlite3.connect(path, isolation_level=None)) as successor:
        successor.execute("PRAGMA cache_size = 1")  # so that it writes in mid-transaction
        successor.execute("BEGIN")
        successor.execute("INSERT INTO blobs VALUES ('key', zeroblob(1000000))")
        assert_same_run(run, long_run)
        assert (tmp_path / "run.qtviz-journal").exists()
        successor.execute("COMMIT")
