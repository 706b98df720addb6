#pragma once

// Draws what is in one lane: spans, ticks, gaps and counters.

#include "widgets/common/theme.h"
#include "widgets/timeline/painting.h"

#include <atomic>

namespace tracefin {

constexpr double kLowestCaptioned = 9;

/// Such a lane is drawn dim, with its name.
inline bool isFilteredOut(const Lane& lane, const Scope& scope)
{
    return (lane.cpu && !scope.has(*lane.cpu)) || (lane.thread && !scope.has(*lane.thread));
}

struct LaneSketch {
    std::vector<SpanSketch> layers;
    std::vector<std::vector<CounterSeries::Extent>> counters;
    std::vector<Tick> ticks;
};

/// A CPU's lane asks for a task's colour at nearly every pixel, so each is worked out once a frame.
/// Thread-safe.
class TaskColours {
public:
    explicit TaskColours(const ThreadTable& threads) : m_threads(threads), m_known(threads.size()) {}

    QRgb of(Look look)
    {
        if (look.ink != Ink::Task || look.key >= m_known.size())
            return Theme::current().colour(look).rgb();
        QRgb colour = m_known[look.key].load(std::memory_order_relaxed);
        if (colour == 0)
            m_known[look.key].store(colour = Theme::current().colour(look, m_threads).rgb(),
                                    std::memory_order_relaxed);
        return colour;
    }

private:
    const ThreadTable& m_threads;
    std::vector<std::atomic<QRgb>> m_known;
};

/// All that takes nothing but Canvas::fill, which is most of the work. Lanes may be painted side by side.
void paintLanePixels(Canvas& canvas, const Scene& scene, const LaneBox& box, const LaneSketch& sketch,
                     TaskColours& colours);
/// What needs the painter: bars with their patterns and captions, counters and gaps.
void paintLaneRest(Canvas& canvas, const Scene& scene, const LaneBox& box, const LaneSketch& sketch,
                   TaskColours& colours);

} // namespace tracefin
