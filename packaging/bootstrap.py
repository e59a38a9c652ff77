"""Sets qtviz up in an environment of its own, then runs, tests, checks or times it.

python packaging/bootstrap.py run [ARGUMENTS…]    the app, or one of its commands
python packaging/bootstrap.py test [ARGUMENTS…]   the tests
python packaging/bootstrap.py lowest [ARGUMENTS…] the tests, on the lowest versions allowed
python packaging/bootstrap.py lint                ruff, mypy and import-linter
python packaging/bootstrap.py bench [ARGUMENTS…]  the benchmarks
python packaging/bootstrap.py bundle              a folder that runs without Python, in dist/
"""

import hashlib
import importlib.util
import os
import runpy
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = Path(os.environ.get("QTVIZ_VENV", ROOT / ".venv")).resolve()
EXECUTABLE = "Scripts/python.exe" if os.name == "nt" else "bin/python"
PYTHON = ENVIRONMENT / EXECUTABLE
PINS = ROOT / "packaging" / "pins.txt"
PEER_PINS = ROOT / "tests" / "benchmarks" / "peers" / "pins.txt"
UV = (PYTHON, "-m", "uv", "--quiet", "--directory", ROOT)
SYSTEM = runpy.run_path(str(ROOT / "qtviz" / "gui" / "system.py"))
INSTALLER = "uv==0.14.0"
# Unlike pip, uv leaves bytecode to the first import, which would slow the first launch.
INTO = ["--compile-bytecode", "--python"]
PROJECT = ("--requirement", "pyproject.toml", "--editable", ".")
FOR_USERS, FOR_TESTS = ("--extra", "formats"), ("--group", "dev", "--all-extras")

TEST_PROGRAMS = {
    "Xvfb": "xvfb",
    "xdotool": "xdotool",
    "stockfish": "stockfish",
    "pdfimages": "poppler-utils",
    "chromium": "chromium",
}


def call(*command: object) -> None:
    if status := subprocess.call([str(part) for part in command]):
        sys.exit(status)


def succeeds(*command: object) -> bool:
    return subprocess.run([str(part) for part in command], capture_output=True).returncode == 0


def missing_system_packages(*, testing: bool) -> list[str]:
    missing: list[str] = SYSTEM["missing_packages"](x11=True)
    if sys.platform == "linux" and not any(Path("/usr/share/fonts").rglob("*.[ot]tf")):
        missing.append("fonts-dejavu-core")
    if sys.platform == "linux" and testing:
        path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/games"])
        missing += [
            p for program, p in TEST_PROGRAMS.items() if not shutil.which(program, path=path)
        ]
    return missing


def install_system_packages(packages: list[str]) -> None:
    """With root or a sudo that asks for no password; otherwise say how, and stop."""
    if not packages:
        return
    if not shutil.which("apt-get"):
        print(
            f"Install your system's form of these Debian packages: {' '.join(packages)}",
            file=sys.stderr,
        )
        return
    sudo = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if sudo and not (shutil.which("sudo") and succeeds(*sudo, "true")):
        command = SYSTEM["install_command"](packages)
        sys.exit(f"qtviz needs system packages. Run this, then try again:\n\n  {command}")
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    call(*apt, "update")
    call(*apt, "install", "--yes", "--no-install-recommends", *packages)


def stamp_for(environment: Path, selection: Sequence[str]) -> Path:
    """A file whose presence says that the environment is up to date."""
    recipe = (
        PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + str((ROOT, selection)).encode()
    )
    return environment / f"installed-{hashlib.sha256(recipe).hexdigest()[:16]}"


def install(*selection: str) -> None:
    """Install the project and its pinned dependencies, unless that has been done."""
    stamp = stamp_for(ENVIRONMENT, selection)
    if stamp.exists() and PYTHON.exists():
        return
    print(f"Installing into {ENVIRONMENT}…", file=sys.stderr)
    if not (PYTHON.exists() and succeeds(PYTHON, "-m", "uv", "--version")):
        if not importlib.util.find_spec("ensurepip"):
            install_system_packages(
                [f"python{sys.version_info.major}.{sys.version_info.minor}-venv"]
            )
        call(sys.executable, "-m", "venv", ENVIRONMENT)
        call(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", INSTALLER)
    call(*UV, "pip", "install", *INTO, PYTHON, "--constraint", PINS, *PROJECT, *selection)
    stamp.touch()


def install_lowest() -> Path:
    """The Python of an environment with the lowest version that each requirement allows."""
    environment = ENVIRONMENT / "lowest"
    python, stamp = environment / EXECUTABLE, stamp_for(environment, FOR_TESTS)
    if not (stamp.exists() and python.exists()):
        print(f"Installing the lowest allowed versions into {environment}…", file=sys.stderr)
        call(*UV, "venv", "--clear", "--python", PYTHON, environment)
        lowest = ["--resolution", "lowest-direct", *INTO, python]
        call(*UV, "pip", "install", *lowest, *PROJECT, *FOR_TESTS)
        stamp.touch()
    return python


def install_peers() -> Path:
    """The Python of an environment for Orange and CBRkit, whose versions clash with ours."""
    python = ENVIRONMENT / "peers" / EXECUTABLE
    if not python.exists():
        print(f"Installing the benchmarks' peers into {python.parents[1]}…", file=sys.stderr)
        call(*UV, "venv", "--clear", "--python", PYTHON, python.parents[1])
    call(*UV, "pip", "sync", *INTO, python, PEER_PINS)
    return python


def main(task: str = "", *arguments: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("qtviz needs Python 3.11 or newer.")
    if task not in ("run", "test", "lowest", "lint", "bench", "bundle"):
        sys.exit(__doc__)
    install_system_packages(missing_system_packages(testing=task in ("test", "lowest", "bench")))
    if task == "run":
        install(*FOR_USERS, "--extra", "video")
        call(PYTHON, "-P", "-m", "qtviz", *arguments)
        return
    os.chdir(ROOT)
    install("--group", "bundle", *FOR_USERS) if task == "bundle" else install(*FOR_TESTS)
    if task == "bundle":
        call(PYTHON, "packaging/bundle.py")
    elif task == "lint":
        call(PYTHON, "-m", "ruff", "check", ".")
        call(PYTHON, "-m", "ruff", "format", "--check", ".")
        call(PYTHON, "-m", "mypy")
        call(PYTHON.with_name("lint-imports"))
    else:
        python = PYTHON
        options = ["--numprocesses", "auto", "--maxprocesses", "4", "--dist", "worksteal"]
        if task == "lowest":
            python = install_lowest()
            # Two versions of Numba would overwrite each other's kernels.
            os.environ["QTVIZ_CACHE"] = str(python.parents[1] / "cache")
        elif task == "bench":
            options = ["tests/benchmarks"]
            os.environ["QTVIZ_PEERS"] = os.environ.get("QTVIZ_PEERS") or str(install_peers())
        if task != "bench":  # the tests fill every core, so idle BLAS threads would only spin
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        call(python, "-m", "compileall", "-q", "qtviz")
        call(python, "-m", "qtviz", "compile")
        call(python, "-m", "pytest", "-q", *options, *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
