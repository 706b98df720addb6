import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pytest
import tracefin
from conftest import DATA, EXAMPLE, ROOT, has_ended, run, servers, staged, wait_until
from hypothesis import given, settings
from hypothesis import strategies as st
from IPython.core.formatters import DisplayFormatter

ENDLESS = "with recursive n(x) as (select 1 union all select x + 1 from n) select count(*) from n"


@pytest.fixture
def trace() -> Iterator[tracefin.Trace]:
    with tracefin.open(EXAMPLE) as opened:
        yield opened


def test_times_are_those_of_trace_cmd() -> None:
    # These count from 1970, so a float would round them.
    path = DATA / "dat/clock-tai.dat"
    report = subprocess.run(["trace-cmd", "report", "-t", path], capture_output=True, text=True, check=True).stdout
    expected = [int(line.split("]")[1].split(":")[0].split()[-1].replace(".", "")) for line in report.splitlines()[1:]]
    with tracefin.open(path) as trace:
        times = trace.sql("select ts_ns, iif(ts_ns = trace_start(), null, ts_ns) gappy from events")
    assert expected[0] > 2**53
    assert times.dtypes.tolist() == ["int64", "Int64"]
    assert times["ts_ns"].tolist() == expected
    assert times["gappy"].dropna().tolist() == [time for time in expected if time != expected[0]]


def test_bytes_stay_text() -> None:
    sent = json.loads((DATA / "spi/sabrelite-spidev.truth.json").read_text())["transfer_list"]
    with tracefin.open(DATA / "spi/sabrelite-spidev.dat") as trace:
        assert trace.table("spi")["tx"].tolist()[3:6] == [each["tx"] for each in sent[3:6]] == ["9f000000", "0500", "03000010"]


def test_empty_results_keep_their_types(trace: tracefin.Trace) -> None:
    assert trace.sql("select ts_ns, comm from wakeups where 0").dtypes.tolist() == ["int64", "object"]
    assert trace.sql("select load_percent from cpus where 0").dtypes.tolist() == ["float64"]


def test_any_cells_come_back(trace: tracefin.Trace) -> None:
    texts = st.text(st.characters(blacklist_categories=["Cs"], blacklist_characters="\0"))
    cells = st.none() | st.integers(-(2**63) + 1, 2**63 - 1) | st.integers(-99, 99).map(lambda n: n / 4) | texts

    @settings(derandomize=True, database=None, deadline=None, max_examples=200)
    @given(st.lists(cells, min_size=1, max_size=5))
    def check(column: list[object]) -> None:
        def literal(cell: object) -> str:
            return "null" if cell is None else "'{}'".format(cell.replace("'", "''")) if isinstance(cell, str) else str(cell)

        found = trace.sql("values " + ", ".join(f"({literal(cell)})" for cell in column)).iloc[:, 0].tolist()
        assert [None if pd.isna(cell) else cell for cell in found] == column

    check()


def test_one_load_serves_every_question(tmp_path: Path) -> None:
    path = Path(shutil.copy(staged("chain-cpu"), tmp_path / os.fsdecode(b"-not UTF-8 \xe9")))
    with tracefin.open(path) as trace:
        path.unlink()
        (server,) = servers()
        trace.sql("create temp view mine as select * from spikes where pid = 1595")
        for _ in range(2):
            (spike,) = trace.table("mine").head(1).itertuples()
            assert trace.explain(task=1595)["blame"]["pid"] == spike.blame_pid == 1592
            assert trace.explain(1595, at=spike.ts_ns + 1000)["cause"] == "preempted"
            assert trace.picture(finding=1).data.startswith(b"\x89PNG")
        assert trace.info()["events"] == len(trace.table("events"))
        assert servers() == [server]


def test_pictures_show_in_a_notebook(trace: tracefin.Trace) -> None:
    shown, _ = DisplayFormatter().format(trace.picture(finding=1, size=(640, 480), view="window"))
    assert set(shown) == {"text/plain", "image/png"}
    shown, _ = DisplayFormatter().format(trace.picture(format="svg", task="cyclictest", from_="+0s", to="+1s"))
    assert "cyclictest" in shown["image/svg+xml"]


def test_a_filter_does_not_outlast_its_picture() -> None:
    with tracefin.open(DATA / "text/funcgraph.txt.zst") as trace:
        functions = trace.table("functions")
        trace.picture(view="flame", depth=1)
        assert trace.table("functions").equals(functions)


def test_a_functions_table_serves_later_questions() -> None:
    with tracefin.open(DATA / "text/funcgraph.txt.zst") as trace:
        name, calls = trace.sql("select name, calls from functions order by calls desc").iloc[0]
        trace.sql(f'create temp view mine as select * from "{name}()"')
        assert len(trace.table("mine")) == len(trace.table(name + "()")) == calls


def test_errors_carry_the_message(trace: tracefin.Trace, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    with pytest.raises(tracefin.UsageError, match="Did you mean sched_switch"):
        trace.sql("create view half as select 1; select * from sched_swich")
    with pytest.raises(tracefin.UsageError, match="no such table: half"):
        trace.table("half")
    with pytest.raises(tracefin.Error, match="cyclictst"):
        trace.explain("cyclictst")
    with pytest.raises(tracefin.Error, match="no finding 99"):
        trace.picture(99)
    assert trace.explain()["blame"]["name"] == "hog"
    with pytest.raises(tracefin.Error, match="missing.dat: there is no such file"):
        tracefin.open(tmp_path / "missing.dat")
    trace.close()
    with pytest.raises(tracefin.Error, match="closed"):
        trace.table("spikes")
    monkeypatch.setenv("TRACEFIN", str(tmp_path / "nothing"))
    with pytest.raises(tracefin.ProgramError, match="set TRACEFIN"):
        tracefin.open(EXAMPLE)


def test_budgets(trace: tracefin.Trace, tmp_path: Path) -> None:
    budgets = tmp_path / "b.toml"
    budgets.write_text('version = 1\n[[budget]]\ntask = "cyclictest"\nmax = "1ms"\ngrowth = "0%"')
    result = trace.check(budgets, baseline=EXAMPLE)
    assert [each["status"] for each in result["budgets"][0]["checks"]] == ["broken", "holds"]
    budgets.write_text("version = 7")
    with pytest.raises(tracefin.Error, match="b.toml:1: "):
        trace.check(budgets)


def test_lost_events_warn() -> None:
    with pytest.warns(tracefin.TraceWarning, match="lost 6,728 events"), tracefin.open(DATA / "dat/lost.dat") as trace:
        assert len(trace.warnings) == 1


def test_an_interrupted_question_leaves_the_trace_usable(trace: tracefin.Trace) -> None:
    (server,) = servers()
    idle = server.cpu_times().user

    def interrupt() -> None:
        wait_until(lambda: server.cpu_times().user > idle + 0.05)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)

    signal.signal(signal.SIGUSR1, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        trace.sql(ENDLESS)
    assert servers() == []
    assert trace.sql("select 7 n")["n"].tolist() == [7]


def test_a_killed_process_is_an_error(trace: tracefin.Trace) -> None:
    servers()[0].kill()
    with pytest.raises(tracefin.ProgramError, match="signal 9"):
        trace.table("spikes")


def test_a_forgotten_trace_ends_its_process() -> None:
    trace = tracefin.open(EXAMPLE)
    assert len(servers()) == 1
    del trace
    assert servers() == []


def test_a_killed_interpreter_leaves_no_process() -> None:
    with subprocess.Popen([sys.executable, "-c", f"import tracefin; tracefin.open({str(EXAMPLE)!r}).sql({ENDLESS!r})"]) as python:
        try:
            wait_until(lambda: any(each.cpu_times().user > 0.2 for each in servers(python.pid)))
            (server,) = servers(python.pid)
        finally:
            python.kill()
    wait_until(lambda: has_ended(server))


def test_the_wheel_installs(tmp_path: Path) -> None:
    source = shutil.copytree(ROOT / "app/python", tmp_path / "source")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-index", "--no-deps", "--no-build-isolation", "-w", tmp_path, source], check=True)
    (wheel,) = tmp_path.glob("tracefin-*-py3-none-any.whl")
    assert "tracefin/py.typed" in zipfile.ZipFile(wheel).namelist()
    assert wheel.name.split("-")[1] == run("--version").stdout.split()[1]
    use = f"import tracefin; print(tracefin.__file__, tracefin.open({str(EXAMPLE)!r}).explain()['cause'])"
    said = subprocess.check_output([sys.executable, "-c", use], env={**os.environ, "PYTHONPATH": str(wheel)}, text=True)
    assert said.split() == [str(wheel / "tracefin/__init__.py"), "preempted"]


def test_the_manual_runs(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("trace.dat").symlink_to(EXAMPLE)
    Path("traces").mkdir()
    Path("traces/causes").mkdir()
    for name in ("chain-cpu", "healthy-idle", "user-lock"):
        Path(f"traces/causes/{name}.dat").symlink_to(staged(name))
    blocks = [block.split("```")[0] for block in (ROOT / "docs/python.md").read_text().split("```python\n")[1:]]
    names: dict[str, object] = {}
    # The example of Dask needs a cluster.
    for block in (block for block in blocks if "Client(" not in block):
        exec(block, names)
    assert isinstance(names["fleet"], pd.DataFrame)
    assert {"preempted", "user_lock"} <= set(names["fleet"]["cause"])
    names.clear()
