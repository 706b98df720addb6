#include "plugins/markers/marker_data.h"

namespace tracefin::markers {

uint32_t MarkerWriter::labelOf(std::string_view name)
{
    if (const auto found = m_labels.find(name); found != m_labels.end())
        return found->second;
    m_data->slices.names.emplace_back(name);
    return m_labels.emplace(name, static_cast<uint32_t>(m_labels.size())).first->second;
}

void MarkerWriter::add(const Marker& marker, Timestamp time, Pid writer, std::optional<Cpu> cpu)
{
    const auto own = [&]() -> Writer& {
        return m_writers[{writer, writer == kIdlePid ? cpu : std::nullopt}];
    };
    switch (marker.kind) {
    case Marker::Kind::Begin:
        return begin(own(), marker, time);
    case Marker::Kind::End:
        return end(own(), time, true);
    case Marker::Kind::Counter:
        return m_counters[{marker.process, std::string(marker.name)}].append(time, marker.value);
    case Marker::Kind::Start:
        return start(marker, time);
    case Marker::Kind::Finish:
        return finishAsync(marker, time);
    case Marker::Kind::Instant:
    case Marker::Kind::Plain:
        // The event has the whole of a long text.
        constexpr size_t kLongestName = 120;
        const uint32_t label = marker.name.size() <= kLongestName
                                   ? labelOf(marker.name)
                                   : labelOf(std::string(marker.name.substr(0, kLongestName)) + "…");
        return own().instants.append(m_data->arena, {time, 0ns, label});
    }
}

void MarkerWriter::append(SpanList& row, const OpenSlice& slice, Timestamp end, bool hasEnded)
{
    const uint32_t doubts = (hasEnded ? 0U : MarkerSlices::NeverEnds) |
                            (m_losses > slice.lossesBefore ? MarkerSlices::CrossesLoss : 0U);
    row.append(m_data->arena, {slice.start, end - slice.start, slice.label, doubts});
    m_data->neverEnded += hasEnded ? 0 : 1;
}

void MarkerWriter::begin(Writer& writer, const Marker& marker, Timestamp time)
{
    writer.latest = time;
    if (writer.stack.size() == kMostDepth) {
        ++writer.beyondMostDepth;
        ++m_data->tooDeep;
        return;
    }
    writer.stack.push_back({time, labelOf(marker.name), m_losses});
    writer.rows.resize(std::max(writer.rows.size(), writer.stack.size()));
}

void MarkerWriter::end(Writer& writer, Timestamp time, bool hasEnded)
{
    writer.latest = time;
    if (writer.beyondMostDepth > 0) {
        --writer.beyondMostDepth;
    } else if (writer.stack.empty()) {
        ++m_data->endsWithoutBegin;
    } else {
        append(writer.rows[writer.stack.size() - 1], writer.stack.back(), time, hasEnded);
        writer.stack.pop_back();
    }
}

void MarkerWriter::recordExit(Pid pid, Timestamp time)
{
    const auto found = m_writers.find({pid, std::nullopt});
    while (found != m_writers.end() && !found->second.stack.empty())
        end(found->second, time, false);
}

void MarkerWriter::start(const Marker& marker, Timestamp time)
{
    AsyncTrack& track = m_asynchronous[{marker.process, std::string(marker.track)}];
    // As in Perfetto, a second S of an open name and cookie starts nothing. After a loss its F may be
    // missing.
    if (const auto open = track.open.find(marker.cookie);
        marker.name == marker.track && open != track.open.end()) {
        const auto& [slice, row] = open->second;
        if (slice.lossesBefore == m_losses)
            return;
        append(track.rows[row], slice, time, false);
        track.freeRows.insert(row);
        track.open.erase(open);
    }
    if (track.open.size() == kMostDepth) {
        ++m_data->tooDeep;
        return;
    }
    if (track.freeRows.empty()) {
        track.freeRows.insert(track.rows.size());
        track.rows.emplace_back();
    }
    const size_t row = track.freeRows.extract(track.freeRows.begin()).value();
    track.open.emplace(marker.cookie, std::pair(OpenSlice{time, labelOf(marker.name), m_losses}, row));
}

void MarkerWriter::finishAsync(const Marker& marker, Timestamp time)
{
    AsyncTrack& track = m_asynchronous[{marker.process, std::string(marker.track)}];
    const auto oldest = track.open.lower_bound(marker.cookie);
    if (oldest == track.open.end() || oldest->first != marker.cookie) {
        ++m_data->endsWithoutBegin;
        return;
    }
    const auto& [slice, row] = oldest->second;
    append(track.rows[row], slice, time, true);
    track.freeRows.insert(row);
    track.open.erase(oldest);
}

std::shared_ptr<const SpanList> MarkerWriter::sealed(SpanList&& spans)
{
    spans.seal(m_data->arena);
    return std::make_shared<const SpanList>(std::move(spans));
}

/// Markers come by pid, and threads that have had the same one are known only now.
std::map<ThreadId, std::shared_ptr<const SpanList>>
MarkerWriter::byThread(SpanList&& spans, const WriterKey& writer, const ThreadTable& threads)
{
    const auto all = sealed(std::move(spans));
    const auto& holders = threads.withPid(writer.first);
    if (holders.size() == 1 && !all->empty())
        return {{holders.front(), all}};
    std::map<ThreadId, SpanList> shares;
    all->forEach({}, [&](const Span& span) {
        if (const auto thread = threads.find(writer.first, span.start, writer.second))
            shares[*thread].append(m_data->arena, span);
    });
    std::map<ThreadId, std::shared_ptr<const SpanList>> lists;
    for (auto& [thread, share] : shares)
        lists[thread] = sealed(std::move(share));
    return lists;
}

std::shared_ptr<const MarkerData> MarkerWriter::finish(const ThreadTable& threads, Timestamp end)
{
    for (auto& [key, writer] : m_writers) {
        const auto thread = threads.find(key.first, writer.latest, key.second);
        const Timestamp last =
            std::max(std::min(thread ? threads[*thread].life.end : end, end), writer.latest);
        while (!writer.stack.empty())
            this->end(writer, last, false);
        for (SpanList& row : writer.rows) {
            for (const auto& [thread, spans] : byThread(std::move(row), key, threads))
                m_data->slices.byThread[thread].push_back(spans);
        }
        m_data->instants.merge(byThread(std::move(writer.instants), key, threads));
    }
    for (auto& [key, track] : m_asynchronous) {
        for (const auto& [cookie, open] : track.open)
            append(track.rows[open.second], open.first, end, false);
        for (SpanList& row : track.rows)
            m_data->asynchronous[key].push_back(sealed(std::move(row)));
    }
    for (auto& [key, series] : m_counters) {
        series.name = key.second;
        m_data->counters[key] = std::make_shared<const CounterSeries>(std::move(series));
    }
    return m_data;
}

} // namespace tracefin::markers
