#include "model/results/task_columns.h"
#include "model/results/waveform.h"
#include "plugins/gpio/lines.h"
#include "plugins/shared/bus_lanes.h"
#include "plugins/shared/bus_statistics.h"
#include "plugins/shared/bus_text.h"

#include <fmt/core.h>

namespace tracefin::gpio {
namespace {

Place placeOf(const Line& line, const Pulse& pulse, const ThreadTable& threads)
{
    return {pulse.range, threads.find(pulse.pid, pulse.time(), pulse.cpu), pulse.cpu, line.laneId()};
}

/// High pulses are spans, and low ones the lane's baseline. Either finds its pulse by its start.
class PulseLegend final : public WaveformLegend {
public:
    PulseLegend(std::shared_ptr<const Line> line, bool isBaseline, const ThreadTable& threads)
        : m_line(std::move(line)), m_isBaseline(isBaseline), m_threads(threads)
    {
    }

    Look look(uint32_t label) const override { return bus::lookOf(label); }
    std::string caption(const Span& span) const override
    {
        const size_t index = indexOf(span);
        const std::string level = m_line->pulses[index].isHigh ? "high" : "low";
        return m_line->hasWidth(index) ? level + ' ' + formatDuration(m_line->pulses[index].range.length())
                                       : level;
    }

    Details details(const Span& span) const override
    {
        const size_t index = indexOf(span);
        const auto& all = m_line->pulses;
        const Pulse& pulse = all[index];
        const Place place = placeOf(*m_line, pulse, m_threads);
        Details details{fmt::format("{} {}", m_line->name, pulse.isHigh ? "high" : "low"),
                        {{"Line", std::to_string(m_line->number)}}};
        bus::addIfAny(details, pulse.isRead ? "Read by" : "Set by",
                      place.thread ? m_threads[*place.thread].label(span.start) : "");
        if (m_line->hasWidth(index) && m_line->hasWidth(index + 1))
            bus::addIfAny(details, "Period", formatDuration(all[index + 1].range.end - pulse.time()));
        addResponse(pulse, details);
        bus::addIfAny(details, "Note",
                      pulse.crossesLoss ? "Events were lost meanwhile, and edges may be among them."
                      : index == 0      ? "The trace does not show the line before this."
                      : pulse.isRead
                          ? "The line was read here. It changed at some time since the read before."
                          : "");
        if (index > 0)
            details.previous = placeOf(*m_line, all[index - 1], m_threads);
        if (index + 1 < all.size())
            details.next = placeOf(*m_line, all[index + 1], m_threads);
        return details;
    }

    std::vector<Wire> wires() const override
    {
        const std::string number = "gpio" + std::to_string(m_line->number);
        return {{m_line->name.starts_with("GPIO ") ? number : number + '_' + m_line->name, '0',
                 m_line->pulses.front().time()}};
    }

    bool draw(const Span& span, std::vector<Change>& into) const override
    {
        into.insert(into.end(),
                    {{span.start, 0, span.label == bus::Unsure ? 'x' : '1'}, {span.end(), 0, '0'}});
        return true;
    }

private:
    size_t indexOf(const Span& span) const
    {
        const auto& all = m_line->pulses;
        const auto next = std::ranges::upper_bound(all, span.start, {}, &Pulse::time) - all.begin();
        return m_isBaseline ? static_cast<size_t>(std::max<ptrdiff_t>(next, 1) - 1) : span.detail;
    }

    void addResponse(const Pulse& pulse, Details& details) const
    {
        if (!pulse.response)
            return;
        const Response& response = *pulse.response;
        const auto delay = pulse.toInterrupt();
        bus::addIfAny(details, "Interrupt",
                      response.interrupt + (delay ? ", after " + formatDuration(delay->length()) : "") +
                          (response.link == std::string_view("timing") ? " (inferred from the timing)" : ""));
        if (const auto wait = pulse.toThread()) {
            bus::addIfAny(details, "Thread",
                          fmt::format("{} ran {} after the {}", m_threads[*response.thread].label(wait->end),
                                      formatDuration(wait->length()), delay ? "edge" : "handler's start"));
            details.subject = Place{*wait, response.thread};
            details.links.push_back(
                {placeOf(*m_line, pulse, m_threads), {{wait->end, wait->end}, response.thread}});
        }
    }

    std::shared_ptr<const Line> m_line;
    bool m_isBaseline;
    const ThreadTable& m_threads;
};

std::vector<Lane> lanesOf(const std::shared_ptr<const std::vector<Line>>& lines, const ThreadTable& threads)
{
    constexpr int kMostShown = 16;
    std::vector<Lane> lanes;
    bus::RowMaker rows;
    for (int shown = 0; const Line& line : *lines) {
        const std::shared_ptr<const Line> own(lines, &line);
        Lane& lane = lanes.emplace_back(Lane{
            .id = line.laneId(),
            .title = line.name,
            .group = "GPIO",
            .shownAtFirst = (line.pulses.size() > 1 || lines->size() <= kMostShown) && shown++ < kMostShown,
            .baseline = {line.pulses.front().time(), kMaxTime},
            .baselineLegend = std::make_shared<PulseLegend>(own, true, threads)});
        std::vector<Span> spans;
        for (uint32_t index = 0; const Pulse& pulse : line.pulses) {
            if (pulse.isHigh || pulse.crossesLoss)
                spans.push_back({pulse.time(), pulse.range.length(),
                                 pulse.crossesLoss
                                     ? bus::Unsure
                                     : bus::FirstColour + static_cast<uint32_t>(line.number % 256),
                                 index});
            ++index;
        }
        const auto legend = std::make_shared<PulseLegend>(own, false, threads);
        rows.add(lane, spans, legend);
        // A line that stays low is a wire too.
        if (lane.layers.empty())
            lane.layers.push_back({std::make_shared<SpanList>(), legend});
    }
    return lanes;
}

struct Tables {
    using Measure = std::optional<TimeRange> (*)(const Line&, size_t);

    std::shared_ptr<const std::vector<Line>> lines;
    const ThreadTable& threads;

    static std::optional<TimeRange> width(const Line& line, size_t index)
    {
        return line.hasWidth(index) ? std::optional(line.pulses[index].range) : std::nullopt;
    }
    static std::optional<TimeRange> toInterrupt(const Line& line, size_t index)
    {
        return line.pulses[index].toInterrupt();
    }
    static std::optional<TimeRange> toThread(const Line& line, size_t index)
    {
        return line.pulses[index].toThread();
    }

    void forEachEdge(const Scope& scope, const std::function<void(const Line&, size_t)>& visit) const
    {
        bus::forEachInOrder(*lines, &Line::pulses, scope.range, [&](const Line& line, size_t index) {
            if (index > 0 &&
                ((!scope.cpus && !scope.threads) || scope.has(placeOf(line, line.pulses[index], threads))))
                visit(line, index);
        });
    }

    void writeEdges(const Scope& scope, const TableSource::RowSink& sink) const
    {
        forEachEdge(scope, [&](const Line& line, size_t index) {
            const Pulse& pulse = line.pulses[index];
            const Response response = pulse.response ? *pulse.response : Response();
            sink(rowWithTask({nanos(pulse.time()), bus::lengthOf(width(line, index)), line.name, line.number,
                              int64_t{pulse.isHigh}, std::string(pulse.isRead ? "get" : "set"),
                              response.interrupt, bus::lengthOf(pulse.toInterrupt()),
                              response.thread ? threads[*response.thread].label(response.handled) : "",
                              bus::lengthOf(pulse.toThread()), std::string(response.link)},
                             placeOf(line, pulse, threads), threads));
        });
    }

    void writeSummary(const Scope& scope, const TableSource::RowSink& sink) const
    {
        struct Level {
            int64_t edges = 0;
            std::array<std::vector<Duration>, 3> durations;
            size_t longest = 0;
        };
        std::map<std::pair<const Line*, bool>, Level> levels;
        forEachEdge(scope, [&](const Line& line, size_t index) {
            Level& level = levels[{&line, line.pulses[index].isHigh}];
            const auto lengthAt = [&](size_t at) {
                return line.hasWidth(at) ? line.pulses[at].range.length() : -1ns;
            };
            if (level.edges++ == 0 || lengthAt(index) > lengthAt(level.longest))
                level.longest = index;
            for (size_t column = 0; const Measure measure : {width, toInterrupt, toThread}) {
                if (const auto range = measure(line, index))
                    level.durations[column].push_back(range->length());
                ++column;
            }
        });
        for (auto& [id, level] : levels) {
            const Line& line = *id.first;
            auto& [widths, interrupts, wakeups] = level.durations;
            TableRow row{{line.name, line.number, int64_t{id.second}, level.edges},
                         placeOf(line, line.pulses[level.longest], threads)};
            bus::addDurationCells(row.cells, widths);
            row.cells.insert(row.cells.end(), {bus::rank(interrupts, 50), bus::rank(interrupts, 100),
                                               bus::rank(wakeups, 50), bus::rank(wakeups, 100)});
            sink(std::move(row));
        }
    }

    void writeSamples(Measure measure, const Scope& scope, const TableRow* row,
                      const TableSource::SampleSink& sink) const
    {
        forEachEdge(scope, [&](const Line& line, size_t index) {
            const Pulse& pulse = line.pulses[index];
            const auto range = measure(line, index);
            if (range && (!row || (row->cells[1] == Value(line.number) &&
                                   row->cells[2] == Value(int64_t{pulse.isHigh}))))
                sink(measure == toThread ? Sample{*range, pulse.response->thread}
                                         : Sample{*range, placeOf(line, pulse, threads).thread, pulse.cpu});
        });
    }
};

} // namespace

std::vector<TableInfo> tableInfos()
{
    constexpr int kTabOrder = 22;
    const Column name{"name", "Line", Column::Text};
    const Column number{"gpio", "Number", Column::Id};
    const Column level{"level", "Level", Column::Id, Column::Role::Key};
    std::vector<Column> statistics{name, number, level, {"edges", "Edges"}};
    bus::addDurationColumns(statistics);
    statistics.insert(statistics.end(), {{"irq_median_ns", "Median to interrupt", Column::Length},
                                         {"irq_max_ns", "Longest to interrupt", Column::Length},
                                         {"thread_median_ns", "Median to thread", Column::Length},
                                         {"thread_max_ns", "Longest to thread", Column::Length}});
    return {{"gpio_edges", "GPIO", "an edge of a GPIO line, with the pulse that it starts",
             withTaskColumns({{"ts_ns", "Time", Column::Time},
                              {"duration_ns", "Width", Column::Length},
                              name,
                              number,
                              level,
                              {"access", "Seen by", Column::Text},
                              {"irq", "Interrupt", Column::Text},
                              {"irq_latency_ns", "To interrupt", Column::Length},
                              {"thread", "Thread", Column::Text},
                              {"thread_latency_ns", "To thread", Column::Length},
                              {"link", "Linked by", Column::Text}}),
             TableInfo::RowKind::Occurrence, kTabOrder},
            {"gpio_pulses", "GPIO pulses", "the high or the low pulses of a GPIO line", statistics,
             TableInfo::RowKind::Summary, kTabOrder}};
}

Results present(const std::shared_ptr<const std::vector<Line>>& lines, const ThreadTable& threads)
{
    const Tables tables{lines, threads};
    const auto samplesOf = [&](Tables::Measure measure) {
        return std::bind_front(&Tables::writeSamples, tables, measure);
    };
    Results results{.lanes = lanesOf(lines, threads)};
    results.tables["gpio_edges"] = {std::bind_front(&Tables::writeEdges, tables)};
    results.tables["gpio_pulses"] = {
        std::bind_front(&Tables::writeSummary, tables),
        samplesOf(Tables::width),
        "pulses",
        {{{"irq_median_ns", "irq_max_ns"}, "delays to the interrupt", samplesOf(Tables::toInterrupt)},
         {{"thread_median_ns", "thread_max_ns"}, "delays to the thread", samplesOf(Tables::toThread)}}};
    return results;
}

} // namespace tracefin::gpio
