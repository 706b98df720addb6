"""`tracefin check`. Expected lengths are those that the staged programs measured, uftrace's, or written into a log here."""

import json
import math
import random
import re
import tarfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest
from conftest import DATA, EXAMPLE, ROOT, run, staged, truth

HOLDS, UNJUDGED, BROKEN = 0, 1, 3
RULE = """
version = 1
[[span]]
name = "jobs"
start = { event = "job_begin", key = "id" }
end = { event = "job_end", key = "id" }
label = "{what}"
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def check(trace: str | Path, budget: str, *flags: str | Path) -> tuple[int, dict[str, Any]]:
    """The status and the verdict. In `budget`, a semicolon ends a line."""
    Path("b.toml").write_text("version = 1\n[[budget]]\n" + budget.replace("; ", "\n"))
    done = run("check", trace, "--budgets", "b.toml", "--json", *flags)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)["budgets"][0]


def log(name: str, events: list[tuple[int, str]]) -> str:
    """Times are in microseconds."""
    lines = [f"  hog-9 [000] ..... {1 + time // 10**6}.{time % 10**6:06}: {text}\n" for time, text in events]
    Path(name).write_text("# tracer: nop\n" + "".join(lines))
    return name


def jobs(name: str, lengths: list[int], *more: tuple[int, str]) -> list[str]:
    Path("rules.toml").write_text(RULE)
    events = list(more)
    for number, length in enumerate(lengths):
        events += [(number * 1000, f"job_begin: id={number} what=job"), (number * 1000 + length, f"job_end: id={number}")]
    return [log(name, sorted(events)), "--rules", "rules.toml"]


def turns(waits: list[int], *more: tuple[int, str]) -> list[tuple[int, str]]:
    """ctl is woken every millisecond, and works for 100 µs."""
    switch = "sched_switch: prev_comm={} prev_pid={} prev_prio=120 prev_state={} ==> next_comm={} next_pid={} next_prio=120"
    events = list(more)
    for number, wait in enumerate(waits):
        events += [
            (number * 1000, "sched_waking: comm=ctl pid=7 prio=120 target_cpu=000"),
            (number * 1000 + wait, switch.format("hog", 9, "R", "ctl", 7)),
            (number * 1000 + wait + 100, switch.format("ctl", 7, "S", "hog", 9)),
        ]
    return sorted(events)


def statistics(lengths: list[int]) -> list[int]:
    ranked = sorted(lengths)
    return [1000 * ranked[math.ceil(len(ranked) * percent / 100) - 1] for percent in (100, 99, 50)] + [1000 * sum(lengths)]


ALL = 'max = "1s"; p99 = "1s"; median = "1s"; total = "1s"'


def test_each_staged_spike_breaks_its_victims_budget() -> None:
    for path, (cause, victim, _, _, length, _) in truth().items():
        status, verdict = check(path, f'task = "{victim}"; max = "10ms"')
        assert status == (HOLDS if cause in ("none", "own_work") else BROKEN), path
        if status == BROKEN:
            assert (verdict["explanation"]["cause"], verdict["worst"]["pid"]) == (cause, int(victim))
            assert verdict["worst"]["duration_ns"] == pytest.approx(float(length) * 1e6, rel=0.15)


def test_a_response_time_includes_the_work() -> None:
    _, victim, _, _, length, _ = truth()[str(staged("own-work"))]
    status, verdict = check(staged("own-work"), f'periodic = "{victim}"; max = "10ms"; median = "10ms"')
    assert (status, verdict["explanation"]["cause"]) == (BROKEN, "own_work")
    assert [each["status"] for each in verdict["checks"]] == ["broken", "holds"]
    assert verdict["checks"][0]["value"] == pytest.approx(float(length) * 1e6, rel=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_statistics_are_exact(seed: int) -> None:
    generator = random.Random(seed)
    lengths = [generator.randint(1, 800) for _ in range(generator.choice([3, 150, 400]))]
    trace, *flags = jobs("jobs.txt", lengths)
    assert [each["value"] for each in check(trace, f'span = "jobs"; {ALL}', *flags)[1]["checks"]] == statistics(lengths)
    trace = log("turns.txt", turns(lengths))
    assert [each["value"] for each in check(trace, f'task = "ctl"; {ALL}')[1]["checks"]] == statistics(lengths)
    assert check(trace, f'task = "ctl"; max = "{max(lengths)}us"')[0] == HOLDS
    assert check(trace, f'task = "ctl"; max = "{max(lengths) * 1000 - 1}ns"')[0] == BROKEN


def test_functions_agree_with_uftrace() -> None:
    with tarfile.open(DATA / "calls/uftrace.tar.gz") as archive:
        archive.extractall(members=[each for each in archive if re.search(r"(^|/)(recursion|allocate-exit)\.", each.name)])
    folder = next(Path().rglob("recursion.data")).parent
    rows = re.findall(r"([\d.]+) +(us|ms) +[\d.]+ +\w+ +(\d+) +(\w+)$", (folder / "recursion.report.txt").read_text(), re.M)
    assert max(int(row[2]) for row in rows) > 100
    for total, unit, calls, name in rows:
        _, verdict = check(folder / "recursion.data", f'function = "{name}"; total = "1s"')
        assert verdict["count"] == int(calls)
        assert verdict["checks"][0]["value"] / (1e3 if unit == "us" else 1e6) == pytest.approx(float(total), abs=0.001)
    assert check(folder / "allocate-exit.data", 'function = "main"; max = "1s"')[0] == UNJUDGED


def test_timerlat_needs_no_scheduler_events() -> None:
    path = DATA / "tracers/timerlat_trace.txt"
    lengths = [int(each) for each in re.findall(r"context +thread timer_latency +(\d+) ns", path.read_text())]
    status, verdict = check(path, 'task = "timerlat*"; max = "1s"; total = "1s"')
    assert (status, [each["value"] for each in verdict["checks"]]) == (HOLDS, [max(lengths), sum(lengths)])


def test_a_bus() -> None:
    sent = json.loads((DATA / "spi/sabrelite-spidev.truth.json").read_text())["transfer_list"]
    status, verdict = check(DATA / "spi/sabrelite-spidev.dat", 'span = "spi"; where = "len == 4"; max = "1ns"')
    assert (status, verdict["count"]) == (BROKEN, sum(each["length"] == 4 for each in sent))
    assert verdict["worst"]["name"] == "spi0.0"


def test_a_query_may_say_where_its_number_comes_from() -> None:
    status, verdict = check(EXAMPLE, 'sql = "select max(latency_ns), ts_ns, latency_ns duration_ns, pid from delays"; max = "1ms"')
    assert (status, verdict["explanation"]["blame"]["name"]) == (BROKEN, "hog")
    assert [check(EXAMPLE, f'sql = "select 2.5"; max = {limit}')[0] for limit in (2, 2.5, '"3"')] == [BROKEN, HOLDS, HOLDS]


def test_growth() -> None:
    before, *rules = jobs("before.txt", [100, 100, 100])
    after = jobs("after.txt", [100, 100, 121])[0]
    flags = [*rules, "--baseline", before]
    status, verdict = check(after, 'span = "jobs"; growth = "20%"', *flags)
    assert (status, verdict["checks"][0]["baseline"], verdict["checks"][0]["limit"]) == (BROKEN, 100_000, 120_000)
    assert check(after, 'span = "jobs"; growth = "21%"', *flags)[0] == HOLDS
    assert check(after, 'span = "jobs"; growth = "0%"; growth_of = "median"', *flags)[0] == HOLDS
    unusable: list[list[str]] = [[], ["--baseline", "missing.dat"], ["--baseline", str(EXAMPLE)]]
    for baseline in unusable:
        assert check(after, 'span = "jobs"; growth = "99%"; max = "1s"', *rules, *baseline)[0] == UNJUDGED
        assert check(after, 'span = "jobs"; growth = "99%"; max = "1us"', *rules, *baseline)[0] == BROKEN


@pytest.mark.parametrize(
    ("trace", "subject", "reason"),
    [
        ("dat/inversion.dat", 'task = "nobody"', "nobody"),
        ("dat/inversion.dat", 'function = "main"', "no timed calls"),
        ("dat/inversion.dat", 'span = "spi"', "spi"),
        ("dat/inversion.dat", 'span = "hrtimer"', "Did you mean hrtimers"),
        ("dat/inversion.dat", 'span = "tasks"', "not a span"),
        ("dat/inversion.dat", 'sql = "select count(*) from spi"', "spi is empty"),
        ("dat/inversion.dat", 'sql = "select max(ts_ns) from wakeups where 0"', "null"),
        ("dat/inversion.dat", 'sql = "select 1 union select 2"', "several rows"),
        ("dat/inversion.dat", 'sql = "select 1, 2"', "several columns"),
        ("dat/inversion.dat", "sql = \"select 'a'\"", "not a number"),
        ("causes/services-healthy.dat.zst", 'periodic = "195"', "no period"),
        ("dat/lost.dat", 'task = "*"', "lost"),
        ("dat/lost.dat", 'task = "*"; accept = "warnings"', "lost"),
        ("dat/overwritten.dat", 'task = "*"', "wrapped"),
        ("dat/clock-counter.dat", 'sql = "select 1"', "nanoseconds"),
        ("text/funcgraph.txt.zst", 'task = "*"', "sched_switch"),
        ("text/funcgraph.txt.zst", 'sql = "select count(*) from spikes"', "sched_switch"),
        ("missing.dat", 'task = "*"', "no such file"),
    ],
)
def test_what_cannot_be_measured_never_passes(trace: str, subject: str, reason: str) -> None:
    status, verdict = check(DATA / trace, subject + '; max = "1000s"')
    assert (status, verdict["status"]) == (UNJUDGED, "unjudged")
    assert reason in verdict["checks"][0]["summary"]


def test_a_cut_file_never_passes() -> None:
    whole = EXAMPLE.read_bytes()
    for tenths in range(1, 10):
        Path("cut.dat").write_bytes(whole[: len(whole) * tenths // 10])
        assert check("cut.dat", 'task = "cyclictest"; max = "1s"')[0] == UNJUDGED


def test_what_is_still_going_on_at_the_end_counts() -> None:
    trace, *flags = jobs("jobs.txt", [10] * 9, (5500, "job_begin: id=99 what=stuck"))
    status, verdict = check(trace, 'span = "jobs"; max = "1ms"', *flags)
    assert status == UNJUDGED
    assert "2.510 ms" in verdict["checks"][0]["summary"]
    for more in ('max = "3ms"', 'median = "1ms"', 'max = "1ms"; accept = "unfinished"', "max = '1ms'; where = 'label == job'"):
        assert check(trace, f'span = "jobs"; {more}', *flags)[0] == HOLDS, more

    last = [(20_000, "sched_waking: comm=ctl pid=7 prio=120 target_cpu=000"), (90_000, "tick: n=1")]
    trace = log("turns.txt", turns([10] * 20, *last))
    assert HOLDS not in [check(trace, f'{kind} = "ctl"; max = "1ms"')[0] for kind in ("task", "periodic")]
    trace = log("last.txt", turns([10] * 20 + [70_000]))
    assert HOLDS not in [check(trace, f'{kind} = "ctl"; max = "1ms"')[0] for kind in ("task", "periodic")]
    trace = log("asleep.txt", [event for event in turns([10] * 20) if "sched_waking" not in event[1]])
    assert check(trace, 'task = "ctl"; max = "1s"')[0] == UNJUDGED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[budget]]", ":1: a file of budgets starts with version = 1"),
        ("version = 2", ":1: this Tracefin reads budgets up to version 1"),
        ("version = 1", ":1: it has no [[budget]]"),
        ('version = 1\n[[budget]]\ntask = "a"\nmaxx = "1ms"', ':4: "maxx" means nothing here; did you mean max?'),
        ('version = 1\n[[budget]]\ntask = "a"\nmax = 500', ":4: max must be a time with its unit"),
        ('version = 1\n[[budget]]\ntask = "a"\nmax = "500"', ":4: max must be a time with its unit"),
        ('version = 1\n[[budget]]\ntask = "a"\ngrowth = "20"', ":4: growth must be a percentage"),
        ('version = 1\n[[budget]]\ntask = "a"\nspan = "b"', ":4: a budget has one subject"),
        ('version = 1\n[[budget]]\nsql = "a"\np99 = 1', ":4: a query gives one number"),
        ('version = 1\n\n[[budget]]\ntask = "a"', ":3: a budget needs a limit"),
        ('version = 1\n[[budget]]\nmax = "1ms"', ":2: a budget needs one of"),
        ("version = 1\n[[budget]]\ntask = ctl", ":3: "),
    ],
)
def test_mistakes_are_named_by_line(text: str, message: str) -> None:
    Path("b.toml").write_text(text)
    Path("out.xml").write_text("an earlier pass")
    done = run("check", EXAMPLE, "--budgets", "b.toml", "--junit", "out.xml")
    assert done.returncode == UNJUDGED
    assert "b.toml" + message in done.stderr
    assert ElementTree.parse("out.xml").getroot().get("errors") == "1"


def test_junit() -> None:
    more = '[[budget]]; task = "none"; max = "1s"; [[budget]]; task = "hog"; max = "9s"'
    budgets = f'name = "<a> & \\"b\\" \\u0007"; task = "cyclictest"; max = "1ms"; {more}'
    assert check(EXAMPLE, budgets, "--junit", "out.xml")[0] == BROKEN
    suite = ElementTree.parse("out.xml").getroot()[0]
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [case[0].tag for case in suite] == ["failure", "error", "system-out"]
    assert suite[0].get("name") == '<a> & "b" \\x07'
    assert "hog-119" in (suite[0][0].text or "")
    assert run("check", EXAMPLE, "--budgets", "b.toml", "--junit", "b.toml").returncode == UNJUDGED
    assert Path("b.toml").read_text().startswith("version")


def test_the_manuals_output_is_real() -> None:
    page = (ROOT / "docs/budgets.md").read_text()
    Path("budgets.toml").write_text(page.split("```toml\n")[1].split("```")[0])
    done = run("check", EXAMPLE, "--budgets", "budgets.toml", "--baseline", EXAMPLE)
    assert done.returncode == BROKEN
    for shown in page.split("```text\n")[1].split("```")[0].split("…"):
        assert " ".join(shown.split()) in " ".join(done.stdout.split())
