"""Files as bytes and as text, with errors that name the file."""

import io
import stat
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qtviz.runs.errors import FileError

MAX_FILE_BYTES = 1_000_000_000

# Left to choose among all encodings, charset-normalizer misreads Western names.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


@contextmanager
def file_errors(path: Path, verb: str = "") -> Iterator[None]:
    """Turn the system's errors about this path into `FileError`: "Cannot `verb` `path`: …"."""
    try:
        yield
    except OSError as error:
        subject = f"Cannot {verb} {path}" if verb else path
        raise FileError(f"{subject}: {error.strerror or error}.") from error


def read_bytes(path: Path) -> bytes:
    """All of a file, unless it is past the size limit."""
    with file_errors(path):
        status = path.stat()
        if status.st_size > MAX_FILE_BYTES:
            raise FileError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
        if stat.S_ISCHR(status.st_mode):
            raise FileError(f"{path} is a device, not a file.")
        with io.FileIO(path) as file:
            return file.readall()


def decode(data: bytes, name: str) -> str:
    """The text of a file called `name`: no byte-order mark, `\\n` line ends, accents composed."""
    from charset_normalizer import from_bytes

    # Tables and movetext look like noise to its test for prose, which would then take valid UTF-8
    # for cp1252. With next to no sample to judge, the first encoding that fits wins.
    match = from_bytes(
        data, steps=1, chunk_size=1, cp_isolation=ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise FileError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252.")
    lines = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    return unicodedata.normalize("NFC", lines)


def read_text(path: Path) -> str:
    """A file's text, as `decode` gives it."""
    return decode(read_bytes(path), str(path))
