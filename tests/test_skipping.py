"""Tests of other people's files may be skipped only where those files are absent."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TESTS = {
    "test_reads.py": "def test_it(real_data): assert real_data.is_dir()",
    "test_lacks_a_library.py": "def test_it(real_data): pytest.importorskip('absent')",
    "test_skipped_whole.py": "pytest.importorskip('absent')\ndef test_it(real_data): pass",
    "test_unrelated.py": "def test_it(): pytest.skip('another system')",
}


@pytest.mark.parametrize(
    ("data", "summary"),
    [
        (None, "4 skipped"),
        ("MANIFEST.tsv", "1 failed, 1 passed, 1 skipped, 1 error"),
        ("no manifest", "1 skipped, 3 errors"),
    ],
)
def test_data_that_is_there_must_be_used_and_skips_are_listed(tmp_path, data, summary):
    (tests := tmp_path / "checkout" / "tests").mkdir(parents=True)
    shutil.copy(ROOT / "pyproject.toml", tests.parent)
    shutil.copy(ROOT / "tests" / "conftest.py", tests)
    for name, text in TESTS.items():
        (tests / name).write_text(f"import pytest\n{text}")
    if data:
        (tmp_path / "shared" / "data").mkdir(parents=True)
        (tmp_path / "shared" / "data" / data).touch()
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"],
        cwd=tests.parent,
        env={**os.environ, "QTVIZ_REAL_DATA": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert ", ".join(re.findall(r"\d+ (?:failed|passed|skipped|errors?)", done.stdout)) == summary
    assert "test_unrelated.py:2: another system" in done.stdout
