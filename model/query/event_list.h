#pragma once

#include "model/query/selection.h"

namespace tracefin {

/// Where an event is, whatever the filter.
struct EventRef {
    /// Which of the list's traces.
    size_t part = 0;
    StreamId stream{};
    size_t block = 0;
    size_t index = 0;

    bool operator==(const EventRef&) const = default;
};

/// The selected events of one or more traces, as rows in time order.
/// No such list is stored: the row at a time is the sum of one binary search a stream, and only the rows that
/// someone asks for are merged.
class EventList {
public:
    struct Part {
        std::shared_ptr<const Document> document;
        /// Null keeps every event.
        std::shared_ptr<const Selection> selection;
        /// Added to the trace's times, to line it up with the others.
        Duration offset{};
    };

    EventList() = default;
    explicit EventList(std::vector<Part> parts);

    const std::vector<Part>& parts() const { return m_parts; }
    int64_t size() const { return m_size; }
    /// The same traces without a filter, in which a row's number never changes.
    EventList unfiltered() const;

    /// The first row at or after `time`; `size()` if there is none.
    Row rowAt(Timestamp time) const;
    /// The event's row, or that of the next event if this one is not selected.
    Row rowOf(const EventRef& event) const;
    bool contains(const EventRef& event) const;
    std::vector<EventRef> rows(Row first, int64_t count) const;
    std::optional<EventRef> row(Row row) const;

    const Document& documentOf(const EventRef& event) const { return *m_parts[event.part].document; }
    const Block& blockOf(const EventRef& event) const;
    /// With the offset.
    Timestamp timeOf(const EventRef& event) const;
    EventHandle read(const EventRef& event) const;
    /// For bulk work, from any thread: reads each chunk once, and leaves the trace's cache alone.
    void forEach(Row first, int64_t count,
                 const std::function<void(const EventRef&, const Event&)>& visit) const;

private:
    struct Source {
        size_t part;
        StreamId stream;
    };
    using Key = std::pair<Timestamp, int>; // Time and tie.

    Key keyOf(const EventRef& event) const;
    EventRef locate(const Source& source, int64_t rank) const;
    int64_t countBefore(const Source& source, Key key) const;
    int64_t countBefore(Key key) const;
    std::vector<int64_t> ranksAt(Row row) const;

    std::vector<Part> m_parts;
    /// The streams that have selected events.
    std::vector<Source> m_sources;
    int64_t m_size = 0;
    TimeRange m_range{kMaxTime, kMinTime};
};

} // namespace tracefin
