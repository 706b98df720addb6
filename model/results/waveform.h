#pragma once

#include "model/results/lane.h"

namespace tracefin {

/// The legend of spans that stand for levels on wires. The exporter of VCD draws the layers that have one.
class WaveformLegend : public SpanLegend {
public:
    /// '0', '1', or 'x' where the trace does not tell.
    using Level = char;

    struct Wire {
        /// Legends that name the same wire share it, as the devices of a bus do.
        std::string name;
        /// Between spans, from `since` on.
        Level idle = '0';
        Timestamp since = kMinTime;
    };
    struct Change {
        Timestamp time;
        /// An index into `wires`.
        size_t wire = 0;
        Level level = '0';
    };

    virtual std::vector<Wire> wires() const = 0;
    /// Appends the changes within a span, in time order. False if it had to leave bytes out.
    virtual bool draw(const Span& span, std::vector<Change>& into) const = 0;
};

} // namespace tracefin
