#pragma once

#include "model/results/counter_series.h"
#include "model/store/threads.h"
#include "plugins/markers/marker.h"
#include "plugins/shared/marker_slices.h"

#include <set>

namespace tracefin::markers {

using SpanRows = std::vector<std::shared_ptr<const SpanList>>;

/// All that the markers of a trace say.
struct MarkerData {
    /// What a process calls one of its counters or asynchronous tracks.
    using Track = std::pair<Pid, std::string>;

    Arena arena;
    MarkerSlices slices;
    /// These spans too have their names in `slices`, and a Doubt as their detail.
    std::map<ThreadId, std::shared_ptr<const SpanList>> instants;
    /// Spans that overlap are in different rows.
    std::map<Track, SpanRows> asynchronous;
    std::map<Track, std::shared_ptr<const CounterSeries>> counters;

    int64_t endsWithoutBegin = 0;
    int64_t neverEnded = 0;
    int64_t tooDeep = 0;
};

/// Fills a MarkerData from markers that come in time order.
class MarkerWriter {
public:
    /// More slices than this are never open at once, unless a program forgets to end them.
    static constexpr size_t kMostDepth = 256;

    /// The CPU tells idle tasks apart.
    void add(const Marker& marker, Timestamp time, Pid writer, std::optional<Cpu> cpu);
    void recordLoss() { ++m_losses; }
    /// Its pid may go to another thread, whose markers must not nest in what this one left open.
    void recordExit(Pid pid, Timestamp time);
    std::shared_ptr<const MarkerData> finish(const ThreadTable& threads, Timestamp end);

private:
    struct OpenSlice {
        Timestamp start;
        uint32_t label;
        int64_t lossesBefore;
    };
    struct Writer {
        std::vector<OpenSlice> stack;
        size_t beyondMostDepth = 0;
        /// Of its last begin or end.
        Timestamp latest;
        std::vector<SpanList> rows;
        SpanList instants;
    };
    struct AsyncTrack {
        /// By cookie, oldest first: the slice and its row.
        std::multimap<std::string, std::pair<OpenSlice, size_t>, std::less<>> open;
        std::set<size_t> freeRows;
        std::vector<SpanList> rows;
    };
    using WriterKey = std::pair<Pid, std::optional<Cpu>>;
    struct Hash : std::hash<std::string_view> {
        using is_transparent = void;
    };

    uint32_t labelOf(std::string_view name);
    void append(SpanList& row, const OpenSlice& slice, Timestamp end, bool hasEnded);
    void begin(Writer& writer, const Marker& marker, Timestamp time);
    void end(Writer& writer, Timestamp time, bool hasEnded);
    void start(const Marker& marker, Timestamp time);
    void finishAsync(const Marker& marker, Timestamp time);
    std::shared_ptr<const SpanList> sealed(SpanList&& spans);
    std::map<ThreadId, std::shared_ptr<const SpanList>> byThread(SpanList&& spans, const WriterKey& writer,
                                                                 const ThreadTable& threads);

    std::shared_ptr<MarkerData> m_data = std::make_shared<MarkerData>();
    std::unordered_map<std::string, uint32_t, Hash, std::equal_to<>> m_labels;
    std::map<WriterKey, Writer> m_writers;
    std::map<MarkerData::Track, AsyncTrack> m_asynchronous;
    std::map<MarkerData::Track, CounterSeries> m_counters;
    int64_t m_losses = 0;
};

} // namespace tracefin::markers
