"""One `tracefin serve`, and the protocol that docs/python.md describes."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, cast

from ._errors import DoesNotFit, Error, ProgramError, UsageError

PROTOCOL_VERSION = 1


def find_program() -> str:
    name = os.environ.get("TRACEFIN") or "tracefin"
    found = shutil.which(name)
    if found is None:
        raise ProgramError(f"There is no program {name}. Put tracefin on PATH, or set TRACEFIN to its path.")
    return os.path.abspath(found)


@dataclass
class Reply:
    head: dict[str, Any]
    parts: list[bytes]

    @property
    def messages(self) -> list[str]:
        return [line.removeprefix("tracefin: ") for line in self.head["err"].splitlines()]

    def checked(self) -> Reply:
        if self.head["status"] == 0:
            return self
        kind = DoesNotFit if self.head.get("out_of_memory") else UsageError if self.head["status"] == 2 else Error
        raise kind("\n".join(self.messages))


def _end(child: subprocess.Popen[bytes], log: IO[bytes], owner: int) -> None:
    # A forked copy of this interpreter must leave its parent's traces open.
    if os.getpid() != owner:
        return
    child.terminate()
    for file in (child.stdin, child.stdout, log):
        with suppress(BrokenPipeError):
            cast(IO[bytes], file).close()
    child.wait()


class Process:
    """It ends with `end`, with this object, or with the interpreter, even one that is killed."""

    def __init__(self, path: str, flags: Sequence[str], environment: Mapping[str, str]) -> None:
        command = [find_program(), "serve", path, *flags]
        self._path = path
        self._owner = os.getpid()
        self._log = tempfile.TemporaryFile()
        # In a session of its own, it outlives a Ctrl+C that was meant for something else.
        self._child = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, **environment},
            start_new_session=True,
        )
        self.end = weakref.finalize(self, _end, self._child, self._log, self._owner)

    @property
    def is_usable(self) -> bool:
        return self.end.alive and os.getpid() == self._owner

    def interrupt(self) -> None:
        """Lets the thread that waits for a reply fail at once."""
        self._child.terminate()

    def wait_for_load(self) -> Reply:
        try:
            reply = self._read()
            if reply.head.get("version") != PROTOCOL_VERSION:
                raise ProgramError("The program tracefin and its Python package are of different releases.")
            return reply.checked()
        except BaseException:
            self.end()
            raise

    def ask(self, request: Mapping[str, object]) -> Reply:
        line = json.dumps(request).encode() + b"\n"
        requests = cast(IO[bytes], self._child.stdin)
        try:
            with suppress(BrokenPipeError):
                requests.write(line)
                requests.flush()
            return self._read()
        except BaseException:
            # The rest of this reply would be taken for the next one.
            self.end()
            raise

    def _read(self) -> Reply:
        replies = cast(IO[bytes], self._child.stdout)
        line = replies.readline()
        if line.endswith(b"\n"):
            head = json.loads(line)
            parts = [replies.read(size) for size in head["parts"]]
            if [len(part) for part in parts] == head["parts"]:
                return Reply(head, parts)
        status = self._child.wait()
        self._log.seek(0)
        said = self._log.read().decode(errors="replace").strip()
        how = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
        raise ProgramError(f"{self._path}: tracefin {how}. {said}".strip())
