#include "model/query/event_list.h"

#include <queue>

namespace tracefin {
namespace {

constexpr int kTies = 1 << 16;

/// The last number in [low, high) of which `holds` is true, given that it is of `low`, and then stops being
/// so.
template <typename Holds>
int64_t lastWhere(int64_t low, int64_t high, const Holds& holds)
{
    while (high - low > 1) {
        const int64_t middle = low + (high - low) / 2;
        (holds(middle) ? low : high) = middle;
    }
    return low;
}

} // namespace

EventList::EventList(std::vector<Part> parts) : m_parts(std::move(parts))
{
    for (size_t index = 0; index < m_parts.size(); ++index) {
        Part& part = m_parts[index];
        const Trace& trace = part.document->trace();
        if (!part.selection)
            part.selection = std::make_shared<Selection>(trace);
        for (size_t stream = 0; stream < trace.streams().size(); ++stream) {
            if (const int64_t count = part.selection->count(static_cast<StreamId>(stream)); count > 0) {
                m_sources.push_back({index, static_cast<StreamId>(stream)});
                m_size += count;
            }
        }
        const TimeRange range = trace.range().shifted(part.offset);
        m_range = {std::min(m_range.start, range.start), std::max(m_range.end, range.end)};
    }
}

const Block& EventList::blockOf(const EventRef& event) const
{
    return documentOf(event).trace().streams()[slot(event.stream)].blocks[event.block];
}

Timestamp EventList::timeOf(const EventRef& event) const
{
    return blockOf(event).time(event.index) + m_parts[event.part].offset;
}

EventHandle EventList::read(const EventRef& event) const
{
    return documentOf(event).trace().event(event.stream, blockOf(event), event.index);
}

bool EventList::contains(const EventRef& event) const
{
    return m_parts[event.part].selection->has(event.stream, event.block, event.index);
}

EventList::Key EventList::keyOf(const EventRef& event) const
{
    return {timeOf(event), blockOf(event).tie(event.index)};
}

EventRef EventList::locate(const Source& source, int64_t rank) const
{
    const auto [block, index] = m_parts[source.part].selection->locate(source.stream, rank);
    return {source.part, source.stream, block, index};
}

int64_t EventList::countBefore(const Source& source, Key key) const
{
    const Part& part = m_parts[source.part];
    const Stream& stream = part.document->trace().streams()[slot(source.stream)];
    const auto rankAt = [&](Timestamp time) {
        const size_t block = stream.blockFrom(time);
        return part.selection->rank(
            source.stream, block, block < stream.blocks.size() ? stream.blocks[block].countBefore(time) : 0);
    };
    const int64_t earlier = rankAt(key.first - part.offset);
    if (key.second == 0)
        return earlier;
    return lastWhere(earlier, rankAt(key.first - part.offset + 1ns) + 1,
                     [&](int64_t count) { return keyOf(locate(source, count - 1)) < key; });
}

int64_t EventList::countBefore(Key key) const
{
    int64_t count = 0;
    for (const Source& source : m_sources)
        count += countBefore(source, key);
    return count;
}

EventList EventList::unfiltered() const
{
    std::vector<Part> parts = m_parts;
    for (Part& part : parts)
        part.selection = nullptr;
    return EventList(std::move(parts));
}

Row EventList::rowAt(Timestamp time) const
{
    return Row{countBefore({time, 0})};
}

Row EventList::rowOf(const EventRef& event) const
{
    const auto [time, tie] = keyOf(event);
    int64_t row = m_parts[event.part].selection->rank(event.stream, event.block, event.index);
    for (const Source& source : m_sources) {
        const auto order = std::pair(source.part, source.stream) <=> std::pair(event.part, event.stream);
        if (std::is_neq(order))
            row += countBefore(source, {time, std::is_lt(order) ? tie + 1 : tie});
    }
    return Row{row};
}

std::vector<int64_t> EventList::ranksAt(Row row) const
{
    const Timestamp time =
        timestamp(lastWhere(nanos(m_range.start), nanos(m_range.end) + 1,
                            [&](int64_t each) { return countBefore({timestamp(each), 0}) <= raw(row); }));
    const auto tie = static_cast<int>(lastWhere(
        0, kTies, [&](int64_t each) { return countBefore({time, static_cast<int>(each)}) <= raw(row); }));
    // Events with that very key come stream by stream.
    int64_t left = raw(row) - countBefore({time, tie});
    std::vector<int64_t> ranks;
    for (const Source& source : m_sources) {
        const int64_t before = countBefore(source, {time, tie});
        const int64_t taken = std::clamp(countBefore(source, {time, tie + 1}) - before, int64_t{0}, left);
        ranks.push_back(before + taken);
        left -= taken;
    }
    return ranks;
}

std::vector<EventRef> EventList::rows(Row first, int64_t count) const
{
    std::vector<EventRef> rows;
    if (raw(first) < 0 || raw(first) >= m_size)
        return rows;
    std::vector<int64_t> ranks = ranksAt(first);
    std::vector<EventRef> heads(m_sources.size());
    using Entry = std::pair<Key, size_t>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
    const auto offer = [&](size_t index) {
        const Source& source = m_sources[index];
        if (ranks[index] < m_parts[source.part].selection->count(source.stream)) {
            heads[index] = locate(source, ranks[index]++);
            queue.emplace(keyOf(heads[index]), index);
        }
    };
    for (size_t index = 0; index < m_sources.size(); ++index)
        offer(index);
    while (!queue.empty() && std::ssize(rows) < count) {
        const size_t index = queue.top().second;
        queue.pop();
        rows.push_back(heads[index]);
        offer(index);
    }
    return rows;
}

std::optional<EventRef> EventList::row(Row row) const
{
    const auto found = rows(row, 1);
    return found.empty() ? std::nullopt : std::optional(found.front());
}

void EventList::forEach(Row first, int64_t count,
                        const std::function<void(const EventRef&, const Event&)>& visit) const
{
    struct Open {
        std::optional<uint32_t> index;
        Chunk chunk;
    };
    constexpr int64_t kRowsAtOnce = 1 << 16;
    std::map<std::pair<size_t, StreamId>, Open> open;
    for (int64_t done = 0; done < count && raw(first) + done < m_size; done += kRowsAtOnce) {
        for (const EventRef& event : rows(Row{raw(first) + done}, std::min(count - done, kRowsAtOnce))) {
            const Block& block = blockOf(event);
            Open& current = open[{event.part, event.stream}];
            if (std::exchange(current.index, block.chunk) != block.chunk)
                documentOf(event).trace().recording().read(event.stream, block.chunk, current.chunk);
            visit(event, Trace::eventIn(current.chunk, event.stream, block, event.index));
        }
    }
}

} // namespace tracefin
