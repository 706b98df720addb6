// What programs write to trace_marker, as nested slices, counters, asynchronous slices and instants.

#include "model/base/text.h"
#include "model/document/document.h"
#include "model/results/counter_table.h"

#include "plugins/markers/presentation.h"

namespace tracefin {
namespace {

using namespace markers;

class MarkerAnalysis final : public Analysis {
public:
    explicit MarkerAnalysis(const Recording& recording) : m_recording(recording)
    {
        for (const EventType* type : recording.schema.types()) {
            const std::string& name = type->name();
            // Drivers write markers too, through trace_printk or a tracepoint of their own. A reader of text
            // gives such a line a `buf`, whatever its event is called.
            const bool isDrivers = name == "bprint" || name == "bputs" || name.ends_with("_mark_write") ||
                                   name.ends_with("_mark");
            if (name == "sched_process_exit")
                m_exit = type->id();
            else if (name == "print" || isDrivers || (type->system().empty() && type->find("buf")))
                m_writers[type->id()] = {type->field("buf"), name == "print"};
        }
    }

    Subscription subscription() const override
    {
        Subscription wanted{.dropsRepeats = false};
        for (const auto& [type, writer] : m_writers)
            wanted.types.push_back(type);
        if (m_exit && !m_writers.empty()) {
            wanted.types.push_back(*m_exit);
            wanted.sideTypes.push_back(*m_exit);
        }
        return wanted;
    }

    void consume(std::span<const Event* const> events) override
    {
        for (const Event* event : events) {
            if (event->type == kGapType)
                m_data.recordLoss();
            else if (event->type == m_exit)
                m_data.recordExit(event->pid, event->time);
            else
                add(*event, m_writers.at(event->type));
        }
    }

    Results finish(const Document& document) override
    {
        return present(m_data.finish(document.threads(), document.trace().range().end), document.threads());
    }

private:
    struct Writer {
        Field text;
        /// Then even what has no structure is worth an instant.
        bool isTraceMarker;
    };

    void add(const Event& event, const Writer& writer)
    {
        const Marker marker = parseMarker(textOf(event, writer));
        if (marker.kind != Marker::Kind::Plain || writer.isTraceMarker)
            m_data.add(marker, event.time, event.pid, m_recording.streams[slot(event.stream)].cpu);
    }

    std::string_view textOf(const Event& event, const Writer& writer)
    {
        if (writer.isTraceMarker || writer.text.kind == Field::Kind::Tagged)
            return writer.text.text(event);
        // trace_printk's text starts with the name of its caller.
        m_printed.clear();
        m_recording.print(event, m_printed);
        const size_t colon = m_printed.find(": ");
        return std::string_view(m_printed).substr(colon < m_printed.find('|') ? colon + 2 : 0);
    }

    const Recording& m_recording;
    std::map<TypeId, Writer> m_writers;
    std::optional<TypeId> m_exit;
    MarkerWriter m_data;
    std::string m_printed;
};

} // namespace

Plugin markersPlugin()
{
    return {.name = "markers",
            .description = "Slices, counters and instants from trace_marker",
            .tables = {markersTable(), countersTable()},
            .start = [](const Recording& recording) { return std::make_unique<MarkerAnalysis>(recording); }};
}

} // namespace tracefin
