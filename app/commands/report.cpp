#include "app/console.h"
#include "app/trace_arguments.h"
#include "model/base/parallel.h"
#include "model/query/event_list.h"

namespace tracefin {
namespace {

/// Each core turns a slice of rows into text, while the slices of the round before are written.
void printRows(const EventList& events, const RowWriter& writer)
{
    // To find a slice's first row takes a search of every stream, so thousands of streams need longer slices.
    const int64_t streams = std::ssize(events.parts().front().document->trace().streams());
    const int64_t sliceRows = std::clamp<int64_t>(32 * streams, 1 << 15, 1 << 18);
    std::vector<std::string> ready{writer.header()};
    std::vector<std::string> making;
    for (int64_t first = 0; !ready.empty(); first += sliceRows * std::ssize(ready)) {
        const auto slicesLeft =
            static_cast<size_t>(std::max(events.size() - first + sliceRows - 1, int64_t{0}) / sliceRows);
        making.resize(std::min(slicesLeft, 2 * threadCount()));
        parallelFor(making.size() + 1, [&](size_t job) {
            if (job == 0)
                return std::ranges::for_each(ready, print), void();
            std::string text = std::move(making[job - 1]);
            text.clear();
            events.forEach(Row{first + sliceRows * static_cast<int64_t>(job - 1)}, sliceRows,
                           [&](const EventRef&, const Event& event) { writer.append(event, text); });
            making[job - 1] = std::move(text);
        });
        ready.swap(making);
    }
}

class Report final : public Command {
public:
    void declare(Arguments& arguments) override
    {
        arguments.required("FILE", "", m_path, kFileHelp);
        m_selection.declare(arguments);
        arguments.flag("--count", m_count, "Only count the events");
        m_format.declare(arguments);
        arguments.flag("-t,--nanoseconds", m_nanoseconds, "In text, show times to the nanosecond");
        m_plugins.declare(arguments);
    }

    ExitStatus run() override
    {
        m_selection.filter();
        const auto document = m_plugins.open(m_path, &m_selection);
        Progress progress;
        const EventList events({{document, select(*document, m_selection.expression(*document), progress)}});
        if (m_count)
            print(std::to_string(events.size()) + '\n');
        else
            printRows(events, RowWriter(*document, m_format.value(), m_nanoseconds));
        return Done;
    }

private:
    std::string m_path;
    SelectionArguments m_selection;
    bool m_count = false;
    FormatArgument m_format;
    bool m_nanoseconds = false;
    PluginArguments m_plugins;
};

} // namespace

CommandType reportCommand()
{
    return {"report", "List the events", std::make_shared<Report>()};
}

} // namespace tracefin
