"""Scripts and several files in `tracefin sql`."""

import subprocess
from pathlib import Path

from conftest import DATA, EXAMPLE, run

SMALL = DATA / "dat/small.dat"
COUNT = "select count(*) n from sched_switch"


def switches(path: Path) -> int:
    return subprocess.check_output(["trace-cmd", "report", path]).count(b" sched_switch: ")


def test_a_script_has_views_and_several_results(tmp_path: Path) -> None:
    script = tmp_path / "script.sql"
    text = "-- A comment; with a semicolon.\nCREATE TEMP VIEW s AS select * from sched_switch;\n/* x */ create temporary view n as\n"
    text += "select count(*) n from s;\nselect * from n; select 'a;b' t;\ndrop view n;\n"
    for saved in (text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig")):
        script.write_bytes(saved)
        assert run("sql", SMALL, "--script", script, "--format", "csv").stdout == f"n\n{switches(SMALL)}\n\nt\na;b\n"


def test_a_mistake_stops_a_script_before_any_output() -> None:
    done = run("sql", SMALL, "select 1;\nselect 2;\nselect prev_com from sched_switch")
    assert (done.returncode, done.stdout) == (2, "")
    assert "line 3: no such column: prev_com. Did you mean prev_comm?" in done.stderr
    for script in ("create view v as select 1", "/* a */ create table t as select '*/ create view '", "commit; select 1"):
        assert run("sql", SMALL, script).returncode == 2


def test_several_files_give_one_table(tmp_path: Path) -> None:
    done = run("sql", SMALL, tmp_path / "missing.dat", EXAMPLE, COUNT, "--format", "csv")
    assert done.stdout.splitlines() == ["file,n", f"{SMALL},{switches(SMALL)}", f"{EXAMPLE},{switches(EXAMPLE)}"]
    assert done.returncode == 1
    assert "missing.dat: there is no such file" in done.stderr
    assert run("sql", SMALL, EXAMPLE, "selct").returncode == 2


def test_then_asks_across_files() -> None:
    done = run("sql", SMALL, EXAMPLE, COUNT, "--then", "select sum(n), count(distinct file) from results", "--format", "csv")
    assert (done.returncode, done.stdout.splitlines()[1]) == (0, f"{switches(SMALL) + switches(EXAMPLE)},2")
    assert "--then" in run("sql", SMALL, EXAMPLE, "select file from wakeups").stderr
