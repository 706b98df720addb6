// Writes the lanes of buses and GPIO lines as a Value Change Dump (IEEE 1364), which PulseView and GTKWave
// read.

#include "model/base/text.h"
#include "model/export/job.h"
#include "model/results/waveform.h"

#include <fmt/core.h>

#include <queue>

namespace tracefin::exporting {
namespace {

using Change = WaveformLegend::Change;

class VcdWriter {
public:
    explicit VcdWriter(Job& job) : m_job(job), m_range(job.scope.range.clippedTo(job.trace().range()))
    {
        for (const Lane& lane : job.document.lanes()) {
            for (const SpanLayer& layer : lane.layers) {
                if (auto legend = std::dynamic_pointer_cast<const WaveformLegend>(layer.legend))
                    addLayer(layer, std::move(legend));
            }
        }
        if (m_wires.empty())
            throw Failure("the trace has no SPI transfers, I²C transfers or GPIO levels to write as VCD.");
        std::ranges::stable_sort(m_spans, {}, [](const auto& each) { return each.first.start; });
    }

    void write()
    {
        chooseUnit();
        writeHeader();
        for (size_t wire = 0; wire < m_wires.size(); ++wire) {
            push({m_range.start, wire, 'x'});
            push({m_wires[wire].since, wire, m_wires[wire].idle});
        }
        for (size_t done = 0; const auto& [span, source] : m_spans) {
            m_job.progress.report(m_spans.size() + done++, 2 * m_spans.size());
            writeBefore(tickOf(span.start));
            m_changes.clear();
            m_sources[source].legend->draw(span, m_changes);
            for (const Change& change : m_changes)
                push({change.time, m_sources[source].wires[change.wire], change.level});
        }
        writeBefore(INT64_MAX);
        // Readers take the last time for the end, and would drop what changes then.
        m_job.write(fmt::format("#{}\n", std::max(tickOf(m_range.end), m_lastTick + 1)));
    }

private:
    struct Source {
        std::shared_ptr<const WaveformLegend> legend;
        /// For each of its wires, the index among all.
        std::vector<size_t> wires;
    };

    void addLayer(const SpanLayer& layer, std::shared_ptr<const WaveformLegend> legend)
    {
        Source source{std::move(legend)};
        for (const WaveformLegend::Wire& wire : source.legend->wires()) {
            const auto [entry, isNew] = m_wireNamed.try_emplace(wire.name, m_wires.size());
            if (isNew)
                m_wires.push_back(wire);
            source.wires.push_back(entry->second);
        }
        layer.spans->forEach(m_range,
                             [&](const Span& span) { m_spans.emplace_back(span, m_sources.size()); });
        m_sources.push_back(std::move(source));
    }

    /// PulseView keeps a sample for each unit, so that is as long as the shortest bit lets it be.
    void chooseUnit()
    {
        int64_t incomplete = 0;
        for (size_t done = 0; const auto& [span, source] : m_spans) {
            m_job.progress.report(done++, 2 * m_spans.size());
            m_changes.clear();
            incomplete += m_sources[source].legend->draw(span, m_changes) ? 0 : 1;
            for (size_t index = 1; index < m_changes.size(); ++index) {
                const Duration step = m_changes[index].time - m_changes[index - 1].time;
                while (step > 0ns && step < m_unit)
                    m_unit /= 10;
            }
        }
        if (incomplete > 0)
            m_job.warnings.push_back(
                fmt::format("The trace lacks some of the bytes or the time of {}. Their wires are x there.",
                            counted(incomplete, "transfer")));
    }

    static std::string codeOf(size_t wire)
    {
        std::string code;
        do
            code += static_cast<char>('a' + wire % 26);
        while ((wire /= 26) > 0);
        return code;
    }

    void writeHeader()
    {
        m_job.write(fmt::format(
            "$version Tracefin $end\n$comment\n  Time 0 is {} s of the trace. Each transfer starts and "
            "ends as recorded;\n  its bits are spread evenly in between.\n$end\n"
            "$timescale {} $end\n$scope module trace $end\n",
            formatSeconds(m_range.start), m_unit == 1us ? "1 us" : fmt::format("{} ns", nanos(m_unit))));
        for (size_t wire = 0; wire < m_wires.size(); ++wire) {
            std::string name = m_wires[wire].name;
            std::ranges::replace_if(name, std::not_fn(isWordCharacter), '_');
            m_job.write(fmt::format("$var wire 1 {} {} $end\n", codeOf(wire), name));
        }
        m_job.write("$upscope $end\n$enddefinitions $end\n");
        m_levels.assign(m_wires.size(), '?');
    }

    int64_t tickOf(Timestamp time) const { return (std::max(time, m_range.start) - m_range.start) / m_unit; }

    void push(const Change& change)
    {
        if (change.time < m_range.end)
            m_pending.emplace(tickOf(change.time), change.wire, m_pushed++, change.level);
    }

    /// Of a wire's changes within one tick, the last counts.
    void writeBefore(int64_t end)
    {
        while (!m_pending.empty() && std::get<0>(m_pending.top()) < end) {
            const auto [tick, wire, order, level] = m_pending.top();
            m_pending.pop();
            const bool isReplaced = !m_pending.empty() && std::get<0>(m_pending.top()) == tick &&
                                    std::get<1>(m_pending.top()) == wire;
            if (isReplaced || std::exchange(m_levels[wire], level) == level)
                continue;
            if (std::exchange(m_lastTick, tick) != tick)
                m_job.write(fmt::format("#{}\n", tick));
            m_job.write(level + codeOf(wire) + '\n');
        }
    }

    using Pending = std::tuple<int64_t, size_t, size_t, char>;

    Job& m_job;
    TimeRange m_range;
    Duration m_unit = 1us;
    std::vector<WaveformLegend::Wire> m_wires;
    std::map<std::string, size_t> m_wireNamed;
    std::vector<Source> m_sources;
    /// Each with the index of its source.
    std::vector<std::pair<Span, size_t>> m_spans;
    std::vector<Change> m_changes;
    std::priority_queue<Pending, std::vector<Pending>, std::greater<>> m_pending;
    size_t m_pushed = 0;
    std::string m_levels;
    int64_t m_lastTick = -1;
};

} // namespace

void writeVcd(Job& job)
{
    VcdWriter(job).write();
}

} // namespace tracefin::exporting
