import pytest

from qtviz.runs import text_files
from qtviz.runs.errors import FileError
from qtviz.runs.text_files import decode, read_text

WESTERN = ['[White "Réti, Šmid’s Müller"] ½–½', "é", "12", "0,5;1,5\n" * 500 + "Ü"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("words", WESTERN, ids=range(len(WESTERN)))
def test_western_text_survives_each_encoding(words, encoding):
    assert decode(words.encode(encoding), "f") == words


@pytest.mark.parametrize("words", ["a,−0.1\nb,−0.5\n", "↑ → ☠\t1", "状态,左\n1,2", "Таль", ""])
def test_valid_utf8_is_never_taken_for_another_encoding(words):
    assert decode(words.encode(), "f") == words


def test_a_byte_that_cp1252_lacks_does_not_refuse_the_file():
    assert decode(b"R\xe9ti \x8d", "f").startswith("Réti")


def test_line_ends_and_accents_have_one_form():
    assert decode("a\r\nb\rCafe\u0301\n".encode(), "f") == "a\nb\nCafé\n"


def test_refusals_name_the_file(tmp_path, monkeypatch):
    with pytest.raises(FileError, match=r"absent\.txt: No such file"):
        read_text(tmp_path / "absent.txt")
    with pytest.raises(FileError, match=r"picture\.png is not text"):
        decode(b"\x89PNG\r\n\x1a\n\0\0\0\r", "picture.png")
    (tmp_path / "big.txt").write_text("12345")
    monkeypatch.setattr(text_files, "MAX_FILE_BYTES", 4)
    with pytest.raises(FileError, match=r"big\.txt is larger than the limit"):
        read_text(tmp_path / "big.txt")
