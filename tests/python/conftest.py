"""CTest sets TRACEFIN, and puts the package on PYTHONPATH."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data"
EXAMPLE = ROOT / "resources/example.dat"


def run(*words: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([os.environ["TRACEFIN"], *words], capture_output=True, text=True, check=False)


def staged(name: str) -> Path:
    return DATA / "causes" / f"{name}.dat.zst"


def truth() -> dict[str, list[str]]:
    """By file: cause, victim, blamed, start, length."""
    rows = [line.split("\t") for line in (DATA / "causes/truth.tsv").read_text().splitlines()[1:]]
    return {str(DATA / "causes" / row[0]): row[1:] for row in rows}


def servers(parent: int | None = None) -> list[psutil.Process]:
    found = []
    for child in psutil.Process(parent).children(recursive=True):
        try:
            if child.name() == "tracefin":
                found.append(child)
        except psutil.NoSuchProcess:
            continue
    return found


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(process: psutil.Process) -> bool:
    try:
        return bool(process.status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="session", autouse=True)
def own_settings(tmp_path_factory: pytest.TempPathFactory) -> None:
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        os.environ[name] = str(tmp_path_factory.mktemp(name))


@pytest.fixture(autouse=True)
def nothing_is_left_behind() -> Iterator[None]:
    yield
    assert servers() == []
