"""The findings of a fleet, by cause and blame."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Executor

import pandas as pd

from ._batch import batch
from ._errors import Error
from ._trace import File, Trace

FINDINGS = """
select row_number() over () finding, cause, blame_name blame, kind, occurrences, episode_ns worst_ns, ts_ns, pid, comm,
       confidence, summary
from spikes
"""
EXAMPLE = ["worst_ns", "file", "finding", "kind", "ts_ns", "pid", "comm", "confidence", "summary"]
COLUMNS = ["cause", "blame", "files", "occurrences", *EXAMPLE]


def _findings(trace: Trace) -> pd.DataFrame:
    found = trace.sql(FINDINGS)
    if len(found):
        return found
    answer = trace.explain()
    # A trace that cannot show delays must not count as a healthy one.
    if answer["cause"] != "none":
        raise Error(f"{trace.path}: {answer['summary']}")
    return pd.DataFrame({"finding": [0], "summary": [answer["summary"]]})


def causes(
    paths: Iterable[File], executor: Executor | None = None, *, progress: bool | None = None, **options: object
) -> pd.DataFrame:
    """A row for each cause and blamed name, with its worst example. Those in the most files come first.

    The arguments and `attrs` are as for `batch`. `attrs["quiet"]` says, for each file without a finding, what was
    examined and what it could not show.
    """
    rows = batch(paths, _findings, executor, progress=progress, **options)
    attrs = dict(rows.attrs)
    rows = rows.reindex(columns=[name for name in COLUMNS if name != "files"])
    is_quiet = rows["finding"] == 0
    attrs["quiet"] = dict(zip(rows["file"][is_quiet], rows["summary"][is_quiet], strict=True))

    found = rows[~is_quiet].sort_values("worst_ns", ascending=False, kind="stable")
    # The kernel numbers its workers anew on each machine.
    found["blame"] = found["blame"].fillna("").astype(str).str.replace(r"^kworker/.*", "kworker", regex=True)
    # Findings without a cause, such as lost events and a bus's errors, are told apart by their kind.
    found["own_kind"] = found["kind"].where(found["cause"] == "unknown", "")
    keys = ["cause", "blame", "own_kind"]
    groups = found.groupby(keys)
    found = found.assign(files=groups["file"].transform("nunique"), occurrences=groups["occurrences"].transform("sum"))
    result = found.drop_duplicates(keys).sort_values("files", ascending=False, kind="stable")[COLUMNS].reset_index(drop=True)
    result = result.astype({"occurrences": "int64", "worst_ns": "int64", "ts_ns": "int64"})
    result.attrs = attrs
    return result
