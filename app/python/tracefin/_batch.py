"""One question to many traces."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from typing import TypeAlias

import pandas as pd
from tqdm.auto import tqdm

from ._errors import DoesNotFit, Error, ProgramError, TraceWarning, UsageError
from ._frames import joined
from ._process import find_program
from ._trace import File, Trace

Question: TypeAlias = "str | Callable[[Trace], pd.DataFrame]"


@dataclass
class Outcome:
    frame: pd.DataFrame | None = None
    error: BaseException | None = None
    warnings: list[str] = field(default_factory=list)


def _ask(trace: Trace, question: Question) -> Outcome:
    try:
        with trace:
            frame = trace.sql(question) if isinstance(question, str) else pd.DataFrame(question(trace))
            return Outcome(frame, warnings=trace.warnings)
    except Exception as error:  # Whatever one file causes, the rest go on.
        return Outcome(error=error)


def _ask_file(path: str, question: Question, options: Mapping[str, object]) -> Outcome:
    return _ask(Trace(path, options, is_quiet=True), question)


def _collect(futures: Mapping[Future[Outcome], str], finished: Callable[[str, Outcome], None]) -> None:
    try:
        for future in as_completed(futures):
            try:
                outcome = future.result()
            except (Exception, CancelledError) as error:  # The executor has lost this file's worker.
                outcome = Outcome(error=error)
            finished(futures[future], outcome)
    finally:
        for future in futures:
            future.cancel()


def _run_here(
    paths: list[str], question: Question, options: Mapping[str, object], finished: Callable[[str, Outcome], None]
) -> None:
    """Each core gets a trace and an equal share of the free memory. A trace that needs more runs last, alone."""
    cores = len(os.sched_getaffinity(0))
    if (limit := os.environ.get("TRACEFIN_THREADS", "")).isdigit():
        cores = max(1, min(cores, int(limit)))
    workers = max(1, min(cores, len(paths)))
    traces = {path: Trace(path, options, share=workers, threads=cores // workers, is_quiet=True) for path in paths}
    large = []

    def sort_out(path: str, outcome: Outcome) -> None:
        # A process that has died may have been killed for its memory.
        if workers > 1 and isinstance(outcome.error, DoesNotFit | ProgramError):
            large.append(path)
        else:
            finished(path, outcome)

    with ThreadPoolExecutor(workers) as pool:
        try:
            _collect({pool.submit(_ask, trace, question): path for path, trace in traces.items()}, sort_out)
        finally:
            for trace in traces.values():
                trace.close()
    for path in large:
        finished(path, _ask_file(path, question, options))


def batch(
    paths: Iterable[File],
    question: Question,
    executor: Executor | None = None,
    *,
    progress: bool | None = None,
    **options: object,
) -> pd.DataFrame:
    """Asks each trace, and gives all rows in the order of `paths`, with the column `file`.

    `question` is SQL, or a function from an open trace to a DataFrame. Without an `executor`, the work is spread over
    this machine's cores. The progress bar shows on a terminal and in a notebook, unless `progress` says otherwise.
    The options are those of `open`.

    The result's `attrs["errors"]` has a message for each file that failed, and `attrs["warnings"]` a list for each that
    has any. Only a query that is wrong for every trace raises its error.
    """
    names = list(dict.fromkeys(os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)))
    outcomes: dict[str, Outcome] = {}
    with tqdm(total=len(names), unit="trace", disable=None if progress is None else not progress) as bar:

        def finished(path: str, outcome: Outcome) -> None:
            outcomes[path] = outcome
            bar.update()

        if executor is None:
            find_program()
            _run_here(names, question, options, finished)
        else:
            # A worker may have another working folder.
            _collect({executor.submit(_ask_file, os.path.abspath(name), question, options): name for name in names}, finished)

    frames = [(name, frame) for name in names if (frame := outcomes[name].frame) is not None]
    errors = {name: error for name in names if (error := outcomes[name].error) is not None}
    if not frames and (mistakes := [error for error in errors.values() if isinstance(error, UsageError)]):
        raise mistakes[0]
    result = joined(frames)
    result.attrs["errors"] = {name: str(error) if isinstance(error, Error) else repr(error) for name, error in errors.items()}
    result.attrs["warnings"] = {name: outcomes[name].warnings for name in names if outcomes[name].warnings}
    for key, listed in result.attrs.items():
        if listed:
            warnings.warn(f'{len(listed)} of {len(names)} files have {key}; see attrs["{key}"].', TraceWarning, stacklevel=2)
    return result
