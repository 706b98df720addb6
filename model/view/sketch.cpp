#include "model/view/sketch.h"

#include <cmath>

namespace tracefin {
namespace {

constexpr double kNarrowestBar = 3;
/// Runs of spans or events that are no wider than this are drawn from their summary.
constexpr double kGrain = 3;
constexpr size_t kMostBlocksForThreadTicks = 256;

class SpanSketcher {
public:
    SpanSketcher(const Viewport& viewport, SpanSketch& sketch)
        : m_viewport(viewport), m_scale(1 / viewport.nanosPerPixel()), m_sketch(sketch)
    {
    }

    void add(std::span<const Span> spans)
    {
        const Duration narrowest = scaled(1ns, kNarrowestBar / m_scale);
        for (auto span = spans.begin(); span != spans.end(); ++span) {
            if (span->end() < m_viewport.range.start || span->start > m_viewport.range.end)
                continue;
            if (span->duration > narrowest) {
                m_sketch.bars.push_back(*span);
                continue;
            }
            const int pixel =
                spread(span->range(), 1, static_cast<float>(nanos(span->duration)), span->label);
            // Dozens more may end in the same pixel, and those need only be summed.
            const Timestamp limit = m_viewport.range.start + scaled(1ns, (pixel + 1) / m_scale);
            Duration busy{};
            Duration longest(-1);
            uint32_t label = 0;
            for (; span + 1 != spans.end() && span[1].end() < limit; ++span) {
                busy += span[1].duration;
                label = span[1].duration > longest ? span[1].label : label;
                longest = std::max(longest, span[1].duration);
            }
            addTo(pixel, static_cast<double>(nanos(busy)) * m_scale, static_cast<float>(nanos(longest)),
                  label);
        }
    }

    /// Returns the last pixel that it touches.
    int spread(TimeRange range, double density, float longest, uint32_t label)
    {
        m_sketch.columns.resize(static_cast<size_t>(m_viewport.width));
        const double left =
            std::max(static_cast<double>(nanos(range.start - m_viewport.range.start)) * m_scale, 0.0);
        const double right = static_cast<double>(nanos(range.end - m_viewport.range.start)) * m_scale;
        for (int pixel = std::min(static_cast<int>(left), m_viewport.width - 1);; ++pixel) {
            addTo(pixel, density * (std::min<double>(right, pixel + 1) - std::max<double>(left, pixel)),
                  longest, label);
            if (right <= pixel + 1 || pixel + 1 == m_viewport.width)
                return pixel;
        }
    }

private:
    void addTo(int pixel, double busy, float longest, uint32_t label)
    {
        auto& column = m_sketch.columns[static_cast<size_t>(pixel)];
        column.busy += static_cast<float>(busy);
        column.label = longest > column.longest ? label : column.label;
        column.longest = std::max(longest, column.longest);
    }
    const Viewport& m_viewport;
    double m_scale;
    SpanSketch& m_sketch;
};

class TickSketcher {
public:
    TickSketcher(const Selection& selection, const Viewport& viewport, std::optional<Pid> pid,
                 TimeRange tenure)
        : ticks(static_cast<size_t>(viewport.width)),
          m_selection(selection),
          m_viewport(viewport),
          m_pid(pid),
          m_range(tenure.clippedTo({viewport.range.start, viewport.range.end + 1ns}))
    {
    }

    void add(StreamId id, const Stream& stream)
    {
        for (size_t index = stream.blockFrom(m_range.start);
             index < stream.blocks.size() && stream.blocks[index].first < m_range.end; ++index) {
            const Block& block = stream.blocks[index];
            if (m_pid && std::ranges::count(block.pids(), *m_pid) == 0)
                continue;
            if (m_viewport.x(block.last) - m_viewport.x(block.first) > kGrain) {
                addEvents(id, index, block);
                continue;
            }
            // Everything up to the next pixel adds nothing new, and may be thousands of blocks.
            const size_t last = pixelOf(block.last);
            const size_t next = std::max(stream.blockFrom(startOf(last + 1)), index + 1);
            const bool anyKept = m_selection.rank(id, next, 0) > m_selection.rank(id, index, 0);
            for (size_t pixel = pixelOf(block.first); pixel <= last; ++pixel)
                mark(pixel, anyKept, block, 0);
            index = next - 1;
        }
    }

    std::vector<Tick> ticks;

private:
    void addEvents(StreamId id, size_t blockIndex, const Block& block)
    {
        const int64_t kept = m_selection.countIn(id, blockIndex);
        const bool hasOthers = m_pid && block.pids().size() > 1;
        for (size_t index = block.countBefore(m_range.start), end = block.countBefore(m_range.end);
             index < end;) {
            if (hasOthers && block.pid(index) != m_pid) {
                ++index;
                continue;
            }
            const size_t pixel = pixelOf(block.time(index));
            if (hasOthers && ticks[pixel].state == Tick::Kept) {
                ++index;
                continue;
            }
            const size_t next =
                hasOthers ? index + 1 : std::max(block.countBefore(startOf(pixel + 1)), index + 1);
            mark(pixel, kept == std::ssize(block) || (kept > 0 && keepsAny(id, blockIndex, index, next)),
                 block, index);
            index = next;
        }
    }

    bool keepsAny(StreamId id, size_t block, size_t first, size_t end) const
    {
        // Counting is for when a look at the first few settles nothing.
        constexpr size_t kFew = 8;
        for (size_t index = first; index < std::min(first + kFew, end); ++index) {
            if (m_selection.has(id, block, index))
                return true;
        }
        return end - first > kFew && m_selection.rank(id, block, end) > m_selection.rank(id, block, first);
    }

    size_t pixelOf(Timestamp time) const
    {
        return static_cast<size_t>(std::clamp<double>(m_viewport.x(time), 0, m_viewport.width - 1));
    }
    Timestamp startOf(size_t pixel) const { return m_viewport.time(static_cast<double>(pixel)); }
    /// Zoomed out, it reads only palettes, and so few pages of an index on disk.
    void mark(size_t pixel, bool kept, const Block& block, size_t index)
    {
        if (const Tick::State state = kept ? Tick::Kept : Tick::FilteredOut; state > ticks[pixel].state)
            ticks[pixel] = index == 0
                               ? Tick{state, block.types().front(), m_pid.value_or(block.pids().front())}
                               : Tick{state, block.type(index), m_pid.value_or(block.pid(index))};
    }

    const Selection& m_selection;
    const Viewport& m_viewport;
    std::optional<Pid> m_pid;
    TimeRange m_range;
};

} // namespace

SpanSketch sketchSpans(const SpanList& spans, const Viewport& viewport)
{
    SpanSketch sketch;
    if (viewport.width <= 0)
        return sketch;
    SpanSketcher sketcher(viewport, sketch);
    spans.sketch(
        viewport.range, scaled(1ns, kGrain * viewport.nanosPerPixel()),
        [&](std::span<const Span> some) { sketcher.add(some); },
        [&](const SpanList::Summary& summary) {
            sketcher.spread(summary.range, share(summary.busy, summary.range.length()), summary.longest,
                            summary.label);
        });
    return sketch;
}

std::vector<CounterSeries::Extent> sketchCounter(const CounterSeries& series, const Viewport& viewport)
{
    std::vector<CounterSeries::Extent> extents(static_cast<size_t>(viewport.width));
    size_t first = series.countBefore(viewport.range.start);
    for (size_t pixel = 0; pixel < extents.size(); ++pixel) {
        const Timestamp right = viewport.time(static_cast<double>(pixel + 1));
        const size_t end =
            first < series.size() && series.time(first) < right ? series.countBefore(right) : first;
        // The sample before holds until the first one in the pixel.
        extents[pixel] = series.extent(first - std::min<size_t>(first, 1), end);
        first = end;
    }
    return extents;
}

std::vector<Tick> sketchTicks(const Document& document, const Selection& selection, const Lane& lane,
                              const Viewport& viewport)
{
    const Trace& trace = document.trace();
    const Thread* thread = lane.thread ? &document.threads()[*lane.thread] : nullptr;
    const auto cpu = thread ? thread->idleOf : lane.cpu;
    size_t blocks = 0;
    if (thread && !lane.layers.empty()) {
        for (const Stream& stream : trace.streams())
            blocks += stream.blockFrom(viewport.range.end) - stream.blockFrom(viewport.range.start);
    }
    TickSketcher sketcher(selection, viewport, thread ? std::optional(thread->pid) : std::nullopt,
                          thread ? document.threads().tenure(*lane.thread) : TimeRange());
    for (size_t index = 0; index < trace.streams().size() && blocks <= kMostBlocksForThreadTicks; ++index) {
        if (const auto stream = static_cast<StreamId>(index); !cpu || trace.cpuOf(stream) == cpu)
            sketcher.add(stream, trace.streams()[index]);
    }
    return std::move(sketcher.ticks);
}

} // namespace tracefin
