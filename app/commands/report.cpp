#include "app/console.h"
#include "app/trace_arguments.h"
#include "model/base/parallel.h"
#include "model/query/event_list.h"

namespace tracefin {
namespace {

/// Each core turns a slice of rows into text, while the slices of the round before are written.
void printRows(const EventList& events, const RowWriter& writer)
{
    constexpr int64_t kSliceRows = 1 << 15;
    std::vector<std::string> ready{writer.header()};
    std::vector<std::string> making;
    for (int64_t first = 0; !ready.empty(); first += kSliceRows * std::ssize(ready)) {
        const auto slicesLeft =
            static_cast<size_t>(std::max(events.size() - first + kSliceRows - 1, int64_t{0}) / kSliceRows);
        making.resize(std::min(slicesLeft, 2 * threadCount()));
        parallelFor(making.size() + 1, [&](size_t job) {
            if (job == 0)
                return std::ranges::for_each(ready, print), void();
            std::string text = std::move(making[job - 1]);
            text.clear();
            events.forEach(Row{first + kSliceRows * static_cast<int64_t>(job - 1)}, kSliceRows,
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
