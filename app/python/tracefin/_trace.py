"""An open trace."""

from __future__ import annotations

import json
import os
import tempfile
import threading
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, TypeAlias

import pandas as pd

from ._errors import Error, TraceWarning
from ._frames import frame_of
from ._process import Process, Reply

File: TypeAlias = "str | os.PathLike[str]"
Time: TypeAlias = "int | str"
"""Nanoseconds on the trace's clock, as in `ts_ns`; or text as on the command line, such as "+1.5ms"."""


def flags_of(options: Mapping[str, object]) -> list[str]:
    """`from_=X` is `--from X`. A list repeats its flag, and True stands for a flag without a value."""
    flags = []
    for name, given in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        for value in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
            if value is True:
                flags.append(flag)
            elif isinstance(value, Integral) and flag in ("--at", "--from", "--to"):
                seconds, rest = divmod(abs(int(value)), 10**9)
                flags.append(f"{flag}={'-' if int(value) < 0 else ''}{seconds}.{rest:09}")
            elif isinstance(value, float) and flag in ("--at", "--from", "--to"):
                raise TypeError(f"{name} takes whole nanoseconds or text, since a float could be seconds too.")
            elif value is not None and value is not False:
                flags.append(f"{flag}={os.fspath(value) if isinstance(value, os.PathLike) else value}")
    return flags


@dataclass(frozen=True)
class Picture:
    """A notebook shows it."""

    format: str
    data: bytes = field(repr=False)

    def save(self, path: File) -> None:
        Path(path).write_bytes(self.data)

    def _repr_png_(self) -> bytes | None:
        return self.data if self.format == "png" else None

    def _repr_svg_(self) -> str | None:
        return self.data.decode() if self.format == "svg" else None


class Trace:
    """A trace that stays loaded in a process of its own. Use `tracefin.open` to get one.

    Further keywords of a method are the flags of its command: `cpu="0-1"` is `--cpu 0-1`.
    """

    def __init__(self, path: File, options: Mapping[str, object], *, share: int = 1, threads: int = 0, is_quiet: bool = False) -> None:
        self.path = os.path.abspath(path)
        self.warnings: list[str] = []
        """What is wrong with the trace, such as lost events."""
        self._flags = flags_of(options)
        self._share = share
        self._environment = {"TRACEFIN_THREADS": str(threads)} if threads else {}
        self._lock = threading.Lock()
        self._process: Process | None = None
        self._is_closed = False
        self._is_quiet = is_quiet

    def sql(self, script: str) -> pd.DataFrame:
        """The result of the script's last SELECT. Its views stay for later calls."""
        return frame_of(self._ask({"sql": script}).checked())

    def table(self, name: str) -> pd.DataFrame:
        """A whole table. `table("tables")` lists them."""
        return self.sql('select * from "{}"'.format(name.replace('"', '""')))

    def info(self) -> dict[str, Any]:
        """As `tracefin info --json`."""
        return dict(json.loads(self._run("info", json=True).checked().head["out"]))

    def explain(
        self,
        task: str | int | None = None,
        *,
        at: Time | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        **options: object,
    ) -> dict[str, Any]:
        """The cause of the first finding, of a task's worst delay, or of what it did at a time; as `explain --json`."""
        reply = self._run("explain", task=task, at=at, from_=from_, to=to, json=True, **options)
        return dict(json.loads(reply.checked().head["out"]))

    def check(self, budgets: File, *, baseline: File | None = None, junit: File | None = None) -> dict[str, Any]:
        """As `tracefin check --json`. A budget that is broken or cannot be judged raises nothing: read `status`."""
        files = {"budgets": budgets, "baseline": baseline, "junit": junit}
        reply = self._run("check", json=True, **{name: file and os.path.abspath(file) for name, file in files.items()})
        return dict(json.loads(reply.head["out"] or reply.checked().head["out"]))

    def picture(
        self,
        finding: int | None = None,
        *,
        view: Literal["timeline", "flame", "window"] = "timeline",
        size: tuple[int, int] | None = None,
        format: Literal["png", "svg"] = "png",
        **options: object,
    ) -> Picture:
        """As `tracefin render`. Findings count from 1."""
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "picture." + format)
            pixels = size and f"{size[0]}x{size[1]}"
            self._run("render", output=output, finding=finding, view=view, size=pixels, **options).checked()
            return Picture(format, output.read_bytes())

    def close(self) -> None:
        """Ends the process, and so any question that another thread has asked."""
        self._is_closed = True
        if self._process and self._process.is_usable:
            self._process.interrupt()
        with self._lock:
            if self._process:
                self._process.end()

    def __enter__(self) -> Trace:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<tracefin.Trace {self.path!r}{', closed' if self._is_closed else ''}>"

    def _load(self) -> Process:
        """After an interrupted question, this loads the trace again."""
        if self._is_closed:
            raise Error(f"{self.path}: the trace is closed.")
        if not self._process or not self._process.is_usable:
            self._process = Process(self.path, [*self._flags, f"--share={self._share}"], self._environment)
            if self._is_closed:
                self._process.interrupt()
            self._note(self._process.wait_for_load().head["warnings"])
        return self._process

    def _ask(self, request: Mapping[str, object]) -> Reply:
        with self._lock:
            reply = self._load().ask(request)
        self._note(reply.head["warnings"])
        return reply

    def _run(self, command: str, **options: object) -> Reply:
        reply = self._ask({"run": [command, *self._flags, *flags_of(options)]})
        # These are about the question, such as a task that the trace lacks.
        for message in reply.messages if reply.head["out"] or reply.head["status"] == 0 else []:
            if not any(message.endswith(known) for known in self.warnings):
                warnings.warn(message, TraceWarning, stacklevel=3)
        return reply

    def _note(self, messages: Sequence[str]) -> None:
        for message in messages:
            if message not in self.warnings:
                self.warnings.append(message)
                if not self._is_quiet:
                    warnings.warn(f"{self.path}: {message}", TraceWarning, stacklevel=4)


def open(path: File, **options: object) -> Trace:
    """Loads a trace of any format. The options are `rules`, `plugin`, `sysroot`, `kallsyms` and `vmlinux`."""
    trace = Trace(path, options)
    trace._load()
    return trace
