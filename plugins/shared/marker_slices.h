#pragma once

#include "model/base/ids.h"
#include "model/results/span_list.h"

#include <map>
#include <string>

namespace tracefin {

/// The slices that "B|…" and "E|…" markers make. The plugin "markers" shares this with those that need it.
struct MarkerSlices {
    /// Bits of a span's `detail`.
    enum Doubt : uint32_t {
        /// No end was recorded, so it lasts as long as its thread or the trace.
        NeverEnds = 1,
        /// Events were lost meanwhile, so its end may be another's.
        CrossesLoss = 2,
    };

    /// By depth, outermost first. Each span lies within one of the depth before.
    std::map<ThreadId, std::vector<std::shared_ptr<const SpanList>>> byThread;
    /// By a span's `label`.
    std::vector<std::string> names;
};

} // namespace tracefin
