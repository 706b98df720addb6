#pragma once

// Looks up the few events around one moment that a cause needs as evidence.
//
// The index knows each event's time, type and task, so a search reads only the payloads of what it finds.
// That is why no cause adds anything to the load.

#include "model/results/finding.h"
#include "model/store/trace.h"

namespace tracefin::latency {

class LoggedEvent {
public:
    LoggedEvent(const Trace& trace, EventHandle event) : m_trace(&trace), m_event(std::move(event)) {}

    const Event& operator*() const { return *m_event; }
    const Event* operator->() const { return m_event.get(); }
    const std::string& name() const { return m_trace->schema()[m_event->type].name(); }
    Cpu cpu() const { return m_trace->cpuOf(m_event->stream).value_or(Cpu{}); }
    const Field& field(std::string_view name) const { return m_trace->schema()[m_event->type].field(name); }
    int64_t number(std::string_view name, int64_t otherwise = 0) const
    {
        return field(name).integer(*m_event, otherwise);
    }
    /// A field as text. An address gives its function's name, where the trace has symbols.
    std::string text(std::string_view name) const;
    /// As in the "info" column.
    std::string printed() const;
    Evidence evidence() const;

private:
    const Trace* m_trace;
    EventHandle m_event;
};

/// Thread-safe.
class EventLog {
public:
    struct Query {
        /// Globs, separated by spaces.
        std::string_view names;
        TimeRange range;
        std::optional<Cpu> cpu;
        /// The task that emitted it.
        std::optional<Pid> pid;
    };
    using Test = std::function<bool(const LoggedEvent&)>;

    explicit EventLog(const Trace& trace);

    bool has(std::string_view names) const { return !typesOf(names).empty(); }
    /// One CPU after the other. This and every search below give up after kMostRead events of one CPU.
    void forEach(const Query& query, const std::function<void(const LoggedEvent&)>& visit) const;
    /// In time order.
    std::vector<LoggedEvent> all(const Query& query, const Test& test = {}) const;
    std::optional<LoggedEvent> first(const Query& query, const Test& test = {}) const;
    std::optional<LoggedEvent> last(const Query& query, const Test& test = {}) const;
    /// The longest stretch without any event, on one CPU or on all. Lost events are no silence.
    TimeRange longestSilence(TimeRange range, std::optional<Cpu> cpu = {}) const;

    static constexpr size_t kMostRead = 20'000;

private:
    /// By type. Empty if the trace has none of them.
    const std::vector<bool>& typesOf(std::string_view names) const;
    const std::vector<StreamId>& streamsOf(std::optional<Cpu> cpu) const;
    /// Ends when `visit` returns false.
    void scan(StreamId id, const Query& query, bool backwards, const Test& visit) const;

    const Trace& m_trace;
    /// All of them stand under the empty key.
    std::map<std::optional<Cpu>, std::vector<StreamId>> m_streams;
    mutable std::mutex m_mutex;
    mutable std::map<std::string, std::vector<bool>, std::less<>> m_types;
};

/// The `length` up to and including `time`.
constexpr TimeRange upTo(Timestamp time, Duration length)
{
    return {time - length, time + 1ns};
}

} // namespace tracefin::latency
