"""From the columns of a reply to a DataFrame, and from many of those to one."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._process import Reply

NULL, INTEGER, REAL, TEXT = range(4)
LARGEST_EXACT_FLOAT = 2**53


def _column(values: NDArray[np.int64], tags: NDArray[np.uint8], texts: NDArray[np.object_], declared: str) -> Any:
    counts = np.bincount(tags, minlength=4)
    if counts[NULL] == len(tags) and declared != "integer":
        return np.full(len(tags), None if declared == "text" else np.nan)
    if not counts[REAL] and not counts[TEXT]:
        return pd.arrays.IntegerArray(values.copy(), tags == NULL) if counts[NULL] else values.copy()
    if counts[TEXT] == len(tags):
        return texts[values]

    is_integer, is_real, is_text = tags == INTEGER, tags == REAL, tags == TEXT
    integers = values[is_integer]
    fits_floats = not counts[TEXT] and bool(((-LARGEST_EXACT_FLOAT <= integers) & (integers <= LARGEST_EXACT_FLOAT)).all())
    cells = np.full(len(tags), np.nan if fits_floats else None)
    cells[is_integer] = integers
    cells[is_real] = values[is_real].view(np.float64)
    cells[is_text] = texts[values[is_text]]
    return cells


def frame_of(reply: Reply) -> pd.DataFrame:
    texts = np.array(json.loads(reply.parts[-1]), dtype=object)
    return pd.DataFrame(
        {
            column["name"]: _column(np.frombuffer(values, np.int64), np.frombuffer(tags, np.uint8), texts, column["type"])
            for column, values, tags in zip(reply.head["columns"], reply.parts[:-1:2], reply.parts[1::2], strict=True)
        },
        copy=False,
    )


def joined(frames: Sequence[tuple[str, pd.DataFrame]]) -> pd.DataFrame:
    """One frame, with the paths in the column `file`."""
    names = list(dict.fromkeys(name for _, frame in frames for name in frame.columns))
    # Without rows, the types are only guesses.
    filled = [frame for _, frame in frames if len(frame)] or [frame for _, frame in frames[:1]]
    whole = pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
    # Where a file lacks a column or its values, pandas turns integers into objects, or into floats that round times.
    for name in whole.columns:
        parts = [frame.get(name) for frame in filled]
        if whole[name].dtype != np.int64 and all(part is None or part.dtype.name in ("int64", "Int64") for part in parts):
            nullable = [pd.Series([None] * len(frame) if part is None else part, dtype="Int64") for frame, part in zip(filled, parts)]
            whole[name] = pd.concat(nullable, ignore_index=True)
    whole = whole.reindex(columns=names).rename(columns={"file": "own_file"})
    paths = np.array([path for path, _ in frames], dtype=object)
    whole.insert(0, "file", paths.repeat([len(frame) for _, frame in frames]))
    return whole
