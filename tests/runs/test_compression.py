import bz2
import gzip
import io
import lzma
import tracemalloc
import zipfile
import zlib

import pytest

from qtviz.chess.pgn.collection import open_pgn, summarize
from qtviz.runs import compression
from qtviz.runs.compression import CompressionError, UnpackedSizeError, decompress, zstd
from qtviz.runs.errors import Cancelled, FileError
from qtviz.session.opening import read_game_file, sort_paths

GAME = '[White "Réti"]\n\n1. e4 e5 1-0'
PACKERS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".zst": zstd.compress}


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_games_open_with_all_of_their_streams(tmp_path, suffix):
    path = tmp_path / f"games.PGN{suffix}"
    path.write_bytes(PACKERS[suffix](f"{GAME}\r\n".encode()) * 2)
    assert sort_paths([path, tmp_path / f"q.csv{suffix}"]).game_files == [path]
    assert summarize(open_pgn(path)) == ([("Réti", "?", "1-0", 2)] * 2, [])


def test_unpacking_can_be_cancelled(tmp_path):
    def cancel(share):
        raise Cancelled

    (tmp_path / "games.pgn.gz").write_bytes(gzip.compress(GAME.encode()))
    with pytest.raises(Cancelled):
        read_game_file(tmp_path / "games.pgn.gz", cancel)


def test_zstandard_may_start_with_a_skippable_frame():
    assert decompress(b"P*M\x18\4\0\0\0size" + zstd.compress(b"1. e4")) == b"1. e4"


def test_each_pgn_file_in_a_zip_is_read_in_its_own_encoding(tmp_path):
    games, other = tmp_path / "games.zip", tmp_path / "other.zip"
    members = {"a.pgn": GAME, "in/b.PGN": GAME.encode("cp1252"), "__MACOSX/._a.pgn": b"\0\5"}
    games.write_bytes(zipped(members | {"readme.txt": "1. d4"}))
    other.write_bytes(zipped({"q.csv": "1,2"}))
    assert sort_paths([games, other]) == ([], [games], [other])
    assert summarize(open_pgn(games)) == ([("Réti", "?", "1-0", 2)] * 2, [])
    with pytest.raises(FileError, match=r"other\.zip: .* no \.pgn file"):
        open_pgn(other)


@pytest.mark.parametrize("pack", [*PACKERS.values(), zlib.compress])
def test_unpacking_stops_at_the_limit_and_at_damage(monkeypatch, pack):
    with pytest.raises(CompressionError, match="damaged or cut short"):
        decompress(pack(bytes(range(256)))[:-9])
    monkeypatch.setattr(compression, "MAX_FILE_BYTES", 1000)
    assert decompress(pack(bytes(1000))) == bytes(1000)
    packed = pack(bytes(20_000_000))
    tracemalloc.start()
    try:
        with pytest.raises(UnpackedSizeError, match="limit of 1,000 bytes"):
            decompress(packed)
        assert tracemalloc.get_traced_memory()[1] < 15e6
    finally:
        tracemalloc.stop()


def test_a_zip_is_refused_by_its_declared_size(tmp_path, monkeypatch):
    monkeypatch.setattr(compression, "MAX_FILE_BYTES", 1000)
    (tmp_path / "games.zip").write_bytes(zipped({"a.pgn": GAME * 20, "b.pgn": GAME * 20}))
    with pytest.raises(FileError, match="unpacks to more than the limit"):
        open_pgn(tmp_path / "games.zip")


@pytest.mark.parametrize("text", [b"x^2,y\r\n1,2\r\n", b"BZh9,a\n1,2", b""])
def test_text_that_starts_like_compressed_data_is_left_alone(text):
    assert decompress(text) == text
