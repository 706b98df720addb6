#pragma once

#include "model/base/progress.h"
#include "model/formats/tracedat/dat_recording.h"

namespace tracefin::tracedat {

/// Fills in `chunks` and `missing`, with at most `mostChunks` chunks.
void findChunks(const DatRecording& recording, CpuData& data, size_t mostChunks, const Progress& progress);

/// Finds the CPUs of a buffer from its data alone, for a file that has lost its closing table.
/// `region` gives the buffer's place; the results are appended to `recording.cpus`.
void salvageCpus(DatRecording& recording, const CpuData& region);

} // namespace tracefin::tracedat
