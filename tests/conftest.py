import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Parallel test processes on one display would take the keyboard from each other.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

REAL_DATA = Path(os.environ.get("QTVIZ_REAL_DATA") or Path(__file__).parents[2] / "shared" / "data")
REAL_DATA_EXPECTED = bool(os.environ.get("QTVIZ_REAL_DATA")) or os.path.lexists(REAL_DATA)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The longest tests go first, so that no process is left to finish one alone."""
    longest = "test_installation.py", "test_docs.py", "test_lessons.py", "test_random_walk.py"
    items.sort(key=lambda item: item.path.name not in longest)


@pytest.fixture(autouse=True)
def data_folder(tmp_path_factory, monkeypatch):
    """Keeps tests away from the user's unsaved work and preferences."""
    folder = tmp_path_factory.mktemp("data")
    monkeypatch.setenv("QTVIZ_DATA", str(folder))
    return folder


@pytest.fixture(scope="session")
def real_data():
    """Other people's files, which are not ours to ship."""
    if not REAL_DATA_EXPECTED:
        pytest.skip("no folder of real data; set QTVIZ_REAL_DATA")
    assert (REAL_DATA / "MANIFEST.tsv").is_file(), f"{REAL_DATA} has no MANIFEST.tsv"
    return REAL_DATA


def fail_if_skipped(report):
    if REAL_DATA_EXPECTED and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"{REAL_DATA} is there, but cannot be used. {report.longrepr[-1]}"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if "real_data" in item.fixturenames:
        fail_if_skipped(report)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if isinstance(collector, pytest.Module) and b"real_data" in collector.path.read_bytes():
        fail_if_skipped(report)
    return report


@pytest.fixture(scope="module")
def display():
    """The environment variables that put a child's windows on a real X server of its own."""
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    reading, writing = os.pipe()
    command = f"Xvfb -displayfd {writing} -screen 0 1920x1080x24 -nolisten tcp -noreset".split()
    with subprocess.Popen(command, pass_fds=[writing], stderr=subprocess.DEVNULL) as server:
        os.close(writing)
        with os.fdopen(reading) as pipe:
            yield {"DISPLAY": f":{pipe.readline().strip()}", "QT_QPA_PLATFORM": "xcb"}
        server.terminate()


@pytest.fixture(scope="session")
def domination_run():
    from qtviz.domination.game import DOMINATION, begin
    from qtviz.domination.settings import DominationSettings
    from qtviz.runs.runner import Runner

    return Runner(DOMINATION, begin(DominationSettings(games=12, seed=3))).finish()


@pytest.fixture(scope="session")
def chess_run():
    from qtviz.chess.game import CHESS, begin
    from qtviz.chess.settings import ChessSettings
    from qtviz.runs.runner import Runner

    return Runner(CHESS, begin(ChessSettings(games=12, seed=3))).finish()
