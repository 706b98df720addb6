#include "app/console.h"
#include "app/live_arguments.h"
#include "app/timing_arguments.h"
#include "app/trace_arguments.h"
#include "model/base/text.h"
#include "model/document/finding_tables.h"
#include "model/live/recorder_process.h"
#include "model/open/open_document.h"
#include "model/query/summary.h"
#include "model/query/table_query.h"

#include <fmt/core.h>

#include <csignal>
#include <filesystem>

namespace tracefin {
namespace {

/// While it exists, the first Ctrl+C or TERM lets the trace finish, and the second ends the program.
class StopOnSignals {
public:
    explicit StopOnSignals(live::LiveTrace& trace)
    {
        stopped = &trace;
        for (auto& [number, earlier] : m_earlier) {
            struct sigaction once{};
            once.sa_handler = [](int) { stopped.load()->stop(); };
            once.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
            sigaction(number, &once, &earlier);
        }
    }
    StopOnSignals(const StopOnSignals&) = delete;
    StopOnSignals& operator=(const StopOnSignals&) = delete;
    ~StopOnSignals()
    {
        for (const auto& [number, earlier] : m_earlier)
            sigaction(number, &earlier, nullptr);
    }

private:
    static inline std::atomic<live::LiveTrace*> stopped;
    std::map<int, struct sigaction> m_earlier{{SIGINT, {}}, {SIGTERM, {}}};
};

class Watch final : public Command {
public:
    void takeOver(char** argv) override
    {
        for (char** word = argv; *word && *word != std::string_view("--"); ++word) {
            const std::string_view flag =
                std::string_view(*word).substr(0, std::string_view(*word).find('='));
            m_records |= flag == "--host" || flag == "--record";
        }
    }

    void declare(Arguments& arguments) override
    {
        if (m_records)
            arguments.rest(m_recorderFlags);
        else
            arguments.optional("FILE", "", m_path, "Text that grows, or a pipe; - is standard input");
        arguments.optional("--host", "[USER@]HOST", m_host,
                           "Record there instead; takes the flags of tracefin record too");
        arguments.flag("--record", m_records, "The same on this machine, which needs root");
        arguments.optional("-o,--output", "FILE", m_output, "At the end, save what is held as a trace.dat");
        m_live.declare(arguments);
        m_timing.declare(arguments);
        m_format.declare(arguments);
        m_plugins.declare(arguments);
    }

    ExitStatus run() override
    {
        const live::Request request = makeRequest();
        const SnapshotSettings settings{.plugins = m_plugins.plugins(), .goals = m_timing.goals()};
        m_name = nameOfInput(request.path);
        if (m_output)
            checkOutput(request.path);
        TableWriter writer(findingTableInfos().front().columns, m_format.value(), print);
        live::LiveTrace trace(request);
        Progress progress;
        live::Step step;
        for (const StopOnSignals stop(trace); !step.isLast;) {
            step = trace.advance(settings, progress);
            tell(step, writer);
        }
        if (!step.failure.empty())
            complain(step.failure);
        if (step.snapshot)
            conclude(*step.snapshot->document, progress);
        return step.failure.empty() ? Done : Unusable;
    }

private:
    live::Request makeRequest() const
    {
        if (!m_records && !m_path)
            throw UsageError("watch needs a FILE, - for standard input, --host or --record.");
        live::Request request{.path = m_path.value_or(m_host.value_or("this machine")),
                              .keepsTerminal = true,
                              .memory = m_live.memory(),
                              .symbols = m_plugins.symbols()};
        if (m_records) {
            request.recorder = {live::recorderPath()};
            if (m_host)
                request.recorder.insert(request.recorder.end(), {"--host", *m_host});
            request.recorder.insert(request.recorder.end(), m_recorderFlags.begin(), m_recorderFlags.end());
        }
        return request;
    }

    /// Nobody should learn only after hours that the file cannot be written.
    void checkOutput(const std::string& input) const
    {
        const auto checked = attempt(*m_output, [&] {
            refuseToOverwrite(*m_output, input);
            const ScratchFile probe(std::filesystem::absolute(*m_output).parent_path(), 0600);
        });
        if (!checked)
            throw Failure(checked.error());
    }

    void tell(const live::Step& step, TableWriter& writer)
    {
        for (const std::string& warning : step.warnings)
            warn(m_name, warning);
        for (const Finding& finding : step.news) {
            writer.add(spikeRow(step.snapshot->document->threads(), finding));
            m_hasFound = true;
        }
        if (!step.news.empty())
            writer.flush();
        for (const std::string& repeat : step.repeats)
            complain(repeat);
        // Silence must not pass for health where no delay could be seen.
        if (const Document* document = step.snapshot ? step.snapshot->document.get() : nullptr;
            document && !step.isLast && document->trace().range().length() >= 2s &&
            !std::exchange(m_hasChecked, true)) {
            TimingGoals unused;
            m_timing.addTo(unused, {document});
            if (!document->explainer())
                warn(m_name, nothingFound(*document));
        }
    }

    void conclude(Document& document, Progress& progress) const
    {
        for (const std::string& warning : document.warnings())
            warn(m_name, warning);
        if (const TimeRange range = document.trace().range(); !m_hasFound)
            complain(fmt::format("{}: no findings. From {} s to {} s: {}", m_name,
                                 formatSeconds(range.start, 3), formatSeconds(range.end, 3),
                                 nothingFound(document)));
        if (!m_output)
            return;
        const auto saved = attempt(*m_output, [&] { return live::save(document, *m_output, progress); });
        if (!saved)
            throw Failure(saved.error());
        for (const std::string& warning : *saved)
            warn(*m_output, warning);
    }

    std::optional<std::string> m_path;
    std::optional<std::string> m_host;
    bool m_records = false;
    std::vector<std::string> m_recorderFlags;
    std::optional<std::string> m_output;
    LiveArguments m_live;
    TimingArguments m_timing;
    FormatArgument m_format;
    PluginArguments m_plugins;

    std::string m_name;
    bool m_hasFound = false;
    bool m_hasChecked = false;
};

} // namespace

CommandType watchCommand()
{
    return {"watch", "Print each finding as it happens, from a board, a pipe or a growing file",
            std::make_shared<Watch>()};
}

} // namespace tracefin
