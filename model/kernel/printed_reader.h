#pragma once

// Reads the messages of trace_printk and trace_marker as fields, alike for every format.
//
// A trace.dat has them as the events bprint, bputs and print. The kernel's text names a trace_printk after
// its function instead, so there any event counts that is not a tracepoint known by name.
//
// Without its format, "status=10" may be ten or sixteen. The other lines of the same series tell, so the
// first such doubt makes the reader survey all messages of the trace.

#include "model/kernel/printed_message.h"
#include "model/store/trace.h"

#include <atomic>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace tracefin {

class KernelRecording;

/// What all messages of a trace say together.
struct PrintedSurvey {
    /// The names of the fields, by source and opening. Only the first thousand are kept.
    std::map<std::pair<std::string, std::string>, std::set<std::string>> kinds;
    std::set<std::string> sources;
    std::set<std::string> names;
    /// PrintedField::hints, by series.
    std::unordered_map<std::string, uint8_t> hints;
    bool hasNumbers = false;
    /// Digests of recent messages without their numbers. One that recurs has nothing to add.
    std::unordered_set<size_t> shapes;

    void add(const PrintedMessage& message);
    void merge(PrintedSurvey other);
};

/// Thread-safe.
class PrintedReader {
public:
    explicit PrintedReader(const Trace& trace);

    /// Those that occur in the trace and hold messages.
    std::vector<TypeId> types() const;
    bool prints(TypeId type) const { return m_layouts.contains(type); }
    /// Whether the type is named after the function that printed it.
    bool isFunction(TypeId type) const { return prints(type) && m_layouts.at(type).isFunction; }

    /// The function that printed an event of one of those types.
    std::string sourceOf(const Event& event) const;
    /// Nothing for other events, and for markers such as "B|12|name".
    std::optional<PrintedMessage> read(const Event& event) const;
    /// The same, with each number taken by its own looks alone.
    std::optional<PrintedMessage> readAlone(const Event& event) const;
    /// One field of the message, or else the event's own of that name.
    Value value(const Event& event, std::string_view name) const;
    /// False only if the survey has been made, and has not found the name.
    bool mayHave(const std::string& name) const { return !m_isSurveyed || m_survey.names.contains(name); }
    /// The numbers of a message that the event's own fields lack or have wrong. Before the survey, without
    /// `waits`, each goes by its own looks.
    std::vector<std::pair<std::string, Value>> numbers(const Event& event, bool waits) const;
    /// Visits the events that start within `range`, stream by stream.
    void forEachEvent(TimeRange range, const std::function<void(const Event&)>& visit) const;

    /// The first call reads every message, unless `adopt` came before.
    const PrintedSurvey& survey() const;
    void adopt(PrintedSurvey survey) const;
    void addTo(PrintedSurvey& survey, const Event& event) const;
    /// Whether a glob names no event of the trace, but a function that has printed in it.
    bool namesSource(const std::string& pattern) const;
    /// Whether the pattern picks events of the type by the name that they have in the other format: a
    /// trace.dat names a trace_printk bprint, and the kernel's text after its function.
    bool isOtherName(TypeId type, const std::string& pattern) const;

private:
    struct Layout {
        bool isFunction = false;
        bool isBinary = false;
        const Field* caller = nullptr;
        const Field* text = nullptr;
    };

    /// With its source and its text, but no fields yet.
    std::optional<PrintedMessage> unparsed(const Event& event, std::vector<PrintedArgument>& arguments) const;
    /// True if it has changed the value.
    bool settleBase(const PrintedMessage& message, PrintedField& field) const;

    const Trace& m_trace;
    const KernelRecording* m_kernel;
    std::map<TypeId, Layout> m_layouts;
    mutable std::once_flag m_surveying;
    mutable std::atomic<bool> m_isSurveyed = false;
    mutable PrintedSurvey m_survey;
};

/// The source of everything that programs write to trace_marker.
constexpr std::string_view kMarkerSource = "tracing_mark_write";

/// Whether mainline Linux has a tracepoint of this name, as far as the table in tracepoint_names.cpp knows.
bool isTracepointName(std::string_view name);

} // namespace tracefin
