import re
import runpy
from importlib.util import find_spec
from pathlib import Path

import pytest

SCRIPT = runpy.run_path(str(Path(__file__).parents[1] / "packaging" / "collect_licences.py"))


def collect(folder, *modules):
    SCRIPT["collect_licences"]([find_spec(name).origin for name in modules], folder / "licences")
    return folder / "licences"


def test_each_bundled_package_and_font_has_its_licence(tmp_path):
    folder = collect(tmp_path, "chess", "PySide6", "qtawesome")
    packages = {path.name.split("-")[0].lower(): path for path in (folder / "packages").iterdir()}
    assert packages.keys() == {"chess", "qtawesome"}
    (licence,) = packages["chess"].rglob("*.txt")
    assert "GNU GENERAL PUBLIC LICENSE" in licence.read_text("utf-8")
    assert "Python Software Foundation" in (folder / "python" / "LICENSE.txt").read_text("utf-8")
    index = (folder / "README.txt").read_text("utf-8")
    fonts = list(Path(find_spec("qtawesome").origin).with_name("fonts").glob("*.ttf"))
    assert fonts
    assert all(f"\n{re.match('[a-z]+', font.name)[0]} " in index for font in fonts)
    assert all((folder / name).is_file() for name in re.findall(r"\w+/[\w.-]+\.txt", index))


def test_a_package_without_a_licence_stops_the_build(tmp_path, monkeypatch):
    monkeypatch.setitem(SCRIPT["collect_licences"].__globals__, "_COVERED_BY_KEPT", set())
    with pytest.raises(SystemExit, match="has no licence file"):
        collect(tmp_path, "shiboken6")
