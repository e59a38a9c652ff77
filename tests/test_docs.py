"""The manual's examples run, and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.chess.engines import STOCKFISH

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
"""A block's language, the name of the file that the reader saves it as, and its text."""


def manual():
    """Each page's text: today's, or that of the git revision in QTVIZ_MANUAL."""
    if not (revision := os.environ.get("QTVIZ_MANUAL")):
        return {page.name: page.read_text("utf-8") for page in PAGES}

    def git(*arguments):
        return subprocess.check_output(["git", "-C", ROOT, *arguments], encoding="utf-8")

    names = git("ls-tree", "--name-only", revision, "README.md", "docs/").split()
    return {name: git("show", f"{revision}:{name}") for name in names if name.endswith(".md")}


WITH_EXAMPLES = {
    name: text for name, text in manual().items() if re.search("^```(python|sh)$", text, re.M)
}


@pytest.mark.parametrize("page", WITH_EXAMPLES)
def test_examples_run_in_order(page, tmp_path, monkeypatch):
    """`python` and `sh` blocks run. Commands that open the window or take minutes are `console`."""
    monkeypatch.chdir(tmp_path)
    names = {}
    blocks = BLOCK.findall(WITH_EXAMPLES[page])
    for language, file, code in sorted(blocks, key=lambda block: block[0] != "toml"):
        if file or language == "toml":  # the manual of 0.1.0 does not name its one file
            Path(file or "my-study.toml").write_text(code, "utf-8")
        if language == "python":
            exec(code, names)
        for line in code.splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line, comments=True)
            assert program == "qtviz"
            if arguments[0] == "annotate" and not STOCKFISH:
                pytest.skip("Stockfish is not installed")
            done = subprocess.run(
                [sys.executable, "-m", "qtviz", *arguments], capture_output=True, text=True
            )
            assert done.returncode == 0, f"{line}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", BLOCK.sub("", page.read_text("utf-8"))):
        name, _, anchor = target.partition("#")
        file = page.parent / name if name else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
            ], target
