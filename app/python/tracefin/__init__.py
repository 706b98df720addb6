"""Linux traces as pandas DataFrames, with the causes of their latency spikes.

    with tracefin.open("trace.dat") as trace:
        trace.sql("select * from wakeups")
    tracefin.batch(paths, "select * from spikes")

The work is done by the program `tracefin`: $TRACEFIN, or else the one on PATH.
"""

from ._batch import batch
from ._causes import causes
from ._errors import DoesNotFit, Error, ProgramError, TraceWarning, UsageError
from ._trace import Picture, Trace, open

__all__ = ["DoesNotFit", "Error", "Picture", "ProgramError", "Trace", "TraceWarning", "UsageError", "batch", "causes", "open"]
