#include "plugins/latency/event_log.h"

#include "model/base/text.h"

#include <fmt/core.h>

namespace tracefin::latency {

std::string LoggedEvent::text(std::string_view name) const
{
    const Field& source = field(name);
    const Value value = source.value(*m_event);
    if (!numberIn(value))
        return toText(value);
    const auto address = static_cast<uint64_t>(source.integer(*m_event));
    const std::string_view symbol = m_trace->recording().symbol(address);
    return symbol.empty() ? fmt::format("{:#x}", address) : std::string(symbol);
}

std::string LoggedEvent::printed() const
{
    std::string text;
    m_trace->recording().print(*m_event, text);
    return text;
}

Evidence LoggedEvent::evidence() const
{
    std::string info = printed();
    std::ranges::replace(info, '\t', ' ');
    // A stack has a place of its own in the explanation.
    const bool isOneLine = trimmed(info).find('\n') == std::string::npos;
    return {m_event->time, m_trace->cpuOf(m_event->stream),
            isOneLine ? fmt::format("{}: {}", name(), trimmed(info)) : name()};
}

EventLog::EventLog(const Trace& trace) : m_trace(trace)
{
    for (size_t index = 0; index < trace.streams().size(); ++index) {
        const auto stream = static_cast<StreamId>(index);
        if (trace.streams()[index].blocks.empty() || !trace.cpuOf(stream))
            continue;
        m_streams[std::nullopt].push_back(stream);
        m_streams[trace.cpuOf(stream)].push_back(stream);
    }
}

const std::vector<bool>& EventLog::typesOf(std::string_view names) const
{
    const std::scoped_lock lock(m_mutex);
    if (const auto known = m_types.find(names); known != m_types.end())
        return known->second;
    std::vector<bool>& types = m_types[std::string(names)];
    while (!names.empty()) {
        const std::string glob(takeUntil(names, ' '));
        for (const auto& [type, count] : m_trace.typeCounts()) {
            if (matchesGlob(glob, m_trace.schema()[type].name())) {
                types.resize(slot(kGapType) + 1);
                types[slot(type)] = true;
            }
        }
    }
    return types;
}

const std::vector<StreamId>& EventLog::streamsOf(std::optional<Cpu> cpu) const
{
    static const std::vector<StreamId> none;
    const auto found = m_streams.find(cpu);
    return found == m_streams.end() ? none : found->second;
}

void EventLog::scan(StreamId id, const Query& query, bool backwards, const Test& visit) const
{
    const std::vector<bool>& types = typesOf(query.names);
    const Stream& stream = m_trace.streams()[slot(id)];
    const size_t firstBlock = stream.blockFrom(query.range.start);
    const size_t endBlock = std::min(stream.blockFrom(query.range.end) + 1, stream.blocks.size());
    size_t read = 0;
    for (size_t step = 0; firstBlock + step < endBlock; ++step) {
        const Block& block = stream.blocks[backwards ? endBlock - 1 - step : firstBlock + step];
        if (std::ranges::none_of(block.types(), [&](TypeId type) { return types[slot(type)]; }) ||
            (query.pid && std::ranges::count(block.pids(), *query.pid) == 0))
            continue;
        const size_t first = block.countBefore(query.range.start);
        const size_t end = block.countBefore(query.range.end);
        for (size_t done = 0; first + done < end; ++done) {
            const size_t index = backwards ? end - 1 - done : first + done;
            if (!types[slot(block.type(index))] || (query.pid && block.pid(index) != query.pid))
                continue;
            if (!visit({m_trace, m_trace.event(id, block, index)}) || ++read == kMostRead)
                return;
        }
    }
}

void EventLog::forEach(const Query& query, const std::function<void(const LoggedEvent&)>& visit) const
{
    if (!has(query.names))
        return;
    for (const StreamId stream : streamsOf(query.cpu)) {
        scan(stream, query, false, [&](const LoggedEvent& event) {
            visit(event);
            return true;
        });
    }
}

std::vector<LoggedEvent> EventLog::all(const Query& query, const Test& test) const
{
    std::vector<LoggedEvent> found;
    forEach(query, [&](const LoggedEvent& event) {
        if (!test || test(event))
            found.push_back(event);
    });
    std::ranges::stable_sort(found, {}, [](const LoggedEvent& event) { return event->time; });
    return found;
}

std::optional<LoggedEvent> EventLog::first(const Query& query, const Test& test) const
{
    std::optional<LoggedEvent> found;
    if (!has(query.names))
        return found;
    Query rest = query;
    for (const StreamId stream : streamsOf(query.cpu)) {
        scan(stream, rest, false, [&](const LoggedEvent& event) {
            const bool fits = !test || test(event);
            if (fits)
                found = event;
            return !fits;
        });
        rest.range.end = found ? (*found)->time : rest.range.end;
    }
    return found;
}

std::optional<LoggedEvent> EventLog::last(const Query& query, const Test& test) const
{
    std::optional<LoggedEvent> found;
    if (!has(query.names))
        return found;
    // The event is usually near, but on an unknown CPU. Growing windows spare the other CPUs a long search.
    const TimeRange range = query.range.clippedTo({m_trace.range().start, m_trace.range().end + 1ns});
    Query window = query;
    window.range.start = range.end;
    for (Duration length = 1ms; !found && window.range.start > range.start; length = scaled(length, 8)) {
        window.range = {window.range.start - std::min(length, window.range.start - range.start),
                        window.range.start};
        for (const StreamId stream : streamsOf(query.cpu)) {
            scan(stream, window, true, [&](const LoggedEvent& event) {
                const bool fits = !test || test(event);
                if (fits && (!found || event->time > (*found)->time))
                    found = event;
                return !fits;
            });
        }
    }
    return found;
}

TimeRange EventLog::longestSilence(TimeRange range, std::optional<Cpu> cpu) const
{
    TimeRange longest{range.start, range.start};
    std::vector<Timestamp> times{range.end};
    for (const StreamId id : streamsOf(cpu)) {
        const Stream& stream = m_trace.streams()[slot(id)];
        if (std::ranges::any_of(stream.gaps, [&](const Gap& gap) { return gap.range.overlaps(range); }))
            return longest;
        for (size_t index = stream.blockFrom(range.start);
             index < stream.blocks.size() && stream.blocks[index].first < range.end; ++index) {
            const Block& block = stream.blocks[index];
            for (size_t at = block.countBefore(range.start), end = block.countBefore(range.end); at < end;
                 ++at)
                times.push_back(block.time(at));
        }
    }
    std::ranges::sort(times);
    for (Timestamp previous = range.start; const Timestamp time : times) {
        if (time - previous > longest.length())
            longest = {previous, time};
        previous = time;
    }
    return longest;
}

} // namespace tracefin::latency
