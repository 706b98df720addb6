import os
import signal
import time
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
import tracefin
from conftest import DATA, EXAMPLE, run, servers, staged, truth
from distributed import Client, LocalCluster

pytestmark = pytest.mark.filterwarnings("ignore::tracefin.TraceWarning")

FIRST = "select cause, pid from spikes limit 1"
SOME = [str(staged(name)) for name in ("affinity", "chain-cpu", "irq-storm", "reclaim", "sigstop", "user-lock")]


def expected_rows(paths: list[str]) -> list[list[object]]:
    return [[path, truth()[path][0], int(truth()[path][1])] for path in paths]


def test_damaged_files_do_not_stop_the_rest(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    garbage, missing, lost = tmp_path / "garbage.dat", tmp_path / "missing.dat", DATA / "dat/lost.dat"
    garbage.write_bytes(bytes(range(256)))
    with pytest.warns(tracefin.TraceWarning, match="2 of 9 files have errors"):
        rows = tracefin.batch([garbage, *SOME, missing, lost], FIRST, progress=True)
    assert rows.head(6).to_numpy().tolist() == expected_rows(SOME)
    assert list(rows.attrs["errors"]) == [str(garbage), str(missing)]
    assert "no such file" in rows.attrs["errors"][str(missing)]
    assert list(rows.attrs["warnings"]) == [str(lost)]
    assert "9/9" in capsys.readouterr().err


def test_a_wrong_query_raises() -> None:
    with pytest.raises(tracefin.UsageError, match="Did you mean spikes"):
        tracefin.batch(SOME[:2], "select * from spiks")
    assert tracefin.batch([], FIRST).columns.tolist() == ["file"]


def test_a_column_that_some_files_lack_stays_exact() -> None:
    def ask(trace: tracefin.Trace) -> pd.DataFrame:
        return trace.sql(f"select 1 a, {2**62 + 1} b" if trace.path == SOME[0] else "select null a")

    rows = tracefin.batch(SOME[:2], ask)
    assert rows.dtypes.tolist() == ["object", "Int64", "Int64"]
    assert rows["b"][0] == 2**62 + 1


def test_little_memory_means_one_at_a_time(monkeypatch: pytest.MonkeyPatch) -> None:
    def neighbours(trace: tracefin.Trace) -> pd.DataFrame:
        return trace.sql("select 1 loaded").assign(processes=len(servers()))

    monkeypatch.setenv("TRACEFIN_MEMORY", "80")
    rows = tracefin.batch(SOME, neighbours)
    assert rows["processes"].tolist() == [1] * len(SOME)


def test_causes_are_the_staged_ones() -> None:
    blind = str(DATA / "text/funcgraph.txt.zst")
    fleet = tracefin.causes([*truth(), blind])
    assert {row[0] for row in truth().values()} - {"none"} <= set(fleet["cause"])
    assert set(fleet.attrs["quiet"]) == {path for path, row in truth().items() if row[0] == "none"}
    assert list(fleet.attrs["errors"]) == [blind]
    assert fleet["files"].is_monotonic_decreasing
    stalled = fleet[fleet["cause"] == "machine_stalled"].iloc[0]
    assert stalled["file"] == str(staged("vm-pause"))
    assert stalled["worst_ns"] == pytest.approx(305.875e6, rel=0.02)


def test_causes_count_files_and_keep_the_worst(tmp_path: Path) -> None:
    early = tmp_path / "copy.dat"
    run("export", EXAMPLE, "--to", "+1s", "-o", early).check_returncode()
    alone = [tracefin.causes([path]).set_index(["cause", "blame"]).loc["preempted", "hog"] for path in (early, EXAMPLE)]
    first = tracefin.causes([SOME[0], early, EXAMPLE]).iloc[0]
    assert (first["cause"], first["blame"], first["files"]) == ("preempted", "hog", 2)
    assert first["occurrences"] == sum(each["occurrences"] for each in alone)
    assert first["worst_ns"] == max(each["worst_ns"] for each in alone)
    fruitless: list[list[Path]] = [[], [staged("healthy-idle")], [tmp_path / "missing"]]
    for paths in fruitless:
        assert tracefin.causes(paths).columns.tolist() == first.index.tolist()


def test_dask_survives_a_killed_worker(tmp_path: Path) -> None:
    def ask(mark: Path, victim: str, query: str, trace: tracefin.Trace) -> pd.DataFrame:
        rows = trace.sql(query)
        if trace.path == victim and not mark.exists():
            mark.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
            time.sleep(60)
        return rows

    mark, missing = tmp_path / "killed", str(tmp_path / "missing.dat")
    # Even without a dashboard, the scheduler serves a few pages, and needs a free port on loopback for them.
    cluster = LocalCluster(
        host="127.0.0.1",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        dashboard_address=None,
        n_workers=2,
        threads_per_worker=1,
        local_directory=str(tmp_path),
    )
    with cluster, Client(cluster) as client:
        rows = tracefin.batch([*SOME, missing], partial(ask, mark, SOME[2], FIRST), client.get_executor())
        fleet = tracefin.causes(SOME, client.get_executor())
    assert int(mark.read_text()) != os.getpid()
    assert rows.to_numpy().tolist() == expected_rows(SOME)
    assert list(rows.attrs["errors"]) == [missing]
    assert fleet.equals(tracefin.causes(SOME))
