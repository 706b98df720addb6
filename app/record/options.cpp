#include "options.h"

#include "presets.h"

#include <CLI/CLI.hpp>
#include <unistd.h>

#include <climits>

namespace tracefin::record {
namespace {

constexpr uint64_t kMostKb = uint64_t{1} << 40;

const std::map<std::string, ProgressStyle> kProgressStyles = {{"live", ProgressStyle::Live},
                                                              {"text", ProgressStyle::Text},
                                                              {"json", ProgressStyle::Json},
                                                              {"none", ProgressStyle::None}};

constexpr auto kExamples = R"(Examples:
  tracefin-record --duration 5s
  tracefin-record -e sched_switch -f 'next_prio < 100' -e 'irq_*' -- ./benchmark
  tracefin-record --stop-on-latency 500us --task cyclictest
  tracefin-record --host root@board --preset spi --poll thermal --poll fan=/sys/class/hwmon/hwmon0/fan1_input)";

class Parser {
public:
    Parser();
    Result<Options> parse(const Strings& arguments);

private:
    void declareSources();
    void declareEnd();
    void declareOutput();
    void declareRemote();
    Result<> pairEventsWithFilters();
    Result<> applyPresets();
    Result<> checkCombination() const;

    // One value each time, so that a list does not swallow the command.
    template <typename T>
    CLI::Option* addList(const std::string& name, std::vector<T>& list, const std::string& type,
                         const std::string& help)
    {
        return m_app.add_option(name, list, help)->allow_extra_args(false)->type_name(type)->take_all();
    }

    template <typename T>
    CLI::Option* addTime(const std::string& name, T& time, const std::string& help)
    {
        const auto assign = [name, &time](const std::string& text) {
            const auto parsed = parseDuration(text);
            if (!parsed)
                throw CLI::ValidationError(name,
                                           fmt::format("'{}' is not a time such as 500us, 20ms or 5s", text));
            time = *parsed;
        };
        return m_app.add_option_function<std::string>(name, assign, help)->type_name("TIME");
    }

    CLI::Option* addKilobytes(const std::string& name, uint64_t& size, const std::string& help)
    {
        const auto assign = [name, &size](const std::string& text) {
            size = parseCount(text).value_or(0);
            if (size == 0 || size > kMostKb)
                throw CLI::ValidationError(name, fmt::format("'{}' is not a number of kilobytes", text));
        };
        return m_app.add_option_function<std::string>(name, assign, help)->type_name("KB");
    }

    CLI::App m_app{"Records the Linux kernel's trace events into a trace.dat file.", "tracefin-record"};
    Options m_options;
    Strings m_patterns;
    Strings m_filters;
    Strings m_presets;
    Strings m_polls;
    uint64_t m_limitKb = 0;
    std::string m_progress = isatty(STDERR_FILENO) ? "live" : "text";
};

Parser::Parser()
{
    m_app.set_version_flag("--version", "tracefin-record " TRACEFIN_RECORD_VERSION);
#ifdef TRACEFIN_RECORD_NOTICES
    static constexpr const char* kNotices =
#include TRACEFIN_RECORD_NOTICES
        ;
    m_app.add_flag_callback(
        "--notices", [] { throw CLI::CallForVersion(kNotices, 0); },
        "Print the licences of the libraries in this program");
#endif
    m_app.footer(kExamples)->positionals_at_end();
    m_app.get_formatter()->column_width(32);
    m_app.option_defaults()->take_last();
    declareSources();
    declareEnd();
    declareOutput();
    declareRemote();
}

void Parser::declareSources()
{
    Options& o = m_options;
    m_app.option_defaults()->group("What to record");
    addList("--preset", m_presets, "NAME",
            "latency (the default), why, timerlat, osnoise, irq, spi, i2c, power or calls");
    addList("-e,--event", m_patterns, "EVENT", "An event, a system, system:event, a glob of these, or all");
    addList("-f,--filter", m_filters, "FILTER", "A kernel filter for the -e before it");
    m_app.add_option("-p,--tracer", o.tracer, "A tracer, such as function or function_graph")
        ->type_name("TRACER");
    addList("-l", o.functions, "FUNC", "Trace only these functions");
    addList("-n", o.excludedFunctions, "FUNC", "Do not trace these functions");
    addList("-g", o.graphFunctions, "FUNC", "Graph only these functions and what they call");
    m_app.add_option("--max-graph-depth", o.graphDepth, "Graph no deeper than this")->type_name("N");
    addList("-P,--pid", o.pids, "PID", "Record only these threads")
        ->delimiter(',')
        ->check(CLI::Range(0, INT_MAX).description(""));
    m_app.add_flag("-F", o.onlyCommand, "Record only the command");
    m_app.add_flag("-c", o.followChildren, "With -P or -F, their new children and threads too");
    addList("--poll", m_polls, "[NAME=]PATH", "Sample a file, or cpufreq, devfreq, thermal, gpu or meminfo");
    addTime("--poll-interval", o.pollInterval, "Time between samples (100ms)");
    m_app.add_option("-C,--clock", o.clock, "The trace clock (mono)")->type_name("CLOCK");
    addKilobytes("-b", o.bufferKb, "The kernel's buffer for each CPU (4096, less on a small board)");
    m_app.add_flag("--list", o.list, "Show what this kernel offers, and record nothing");
    m_app.add_flag("--json", o.json, "Show that list as JSON")->needs("--list");
    m_app.add_option("--tracefs", o.tracefs, "Where tracefs is, if not where it is mounted")
        ->type_name("DIR");
}

void Parser::declareEnd()
{
    Options& o = m_options;
    m_app.option_defaults()->group("When to stop, besides Ctrl+C");
    m_app.add_option("COMMAND", o.command, "Run this, and stop when it ends")->take_all()->type_name("");
    addTime("--duration", o.duration, "After this long");
    addTime("--stop-on-latency", o.latency,
            "At the first delay or late timer above TIME; save the moments around it");
    addList("--task", o.tasks, "NAME|PID", "Watch only the delays of this task")->needs("--stop-on-latency");
    m_app.add_flag("--stop-on-eof", o.stopOnEndOfInput, "When standard input is closed");
}

void Parser::declareOutput()
{
    m_app.option_defaults()->group("Output");
    m_app.add_option("-o,--output", m_options.output, "The file to write (trace.dat)")->type_name("FILE");
    addKilobytes("-m", m_limitKb, "Keep at most this much of each CPU: the newest");
    m_app.add_flag("--stream", m_options.stream, "Write no file, but a stream for tracefin --follow -")
        ->excludes("-o", "-m", "--stop-on-latency");
    m_app.add_option("--progress", m_progress, "live, text, json or none")
        ->type_name("STYLE")
        ->check(CLI::IsMember(kProgressStyles).description(""));
}

void Parser::declareRemote()
{
    Options& o = m_options;
    m_app.option_defaults()->group("Another machine");
    m_app.add_option("--host", o.host, "Record there through ssh, into a file here")
        ->type_name("[USER@]HOST");
    addList("--ssh-option", o.sshOptions, "KEY=VALUE", "Passed to ssh -o")->needs("--host");
    m_app.add_option("--recorder", o.recorder, "The program to copy there")
        ->type_name("FILE")
        ->needs("--host");
    m_app.add_flag("--serve", o.serve)->group("");
}

Result<Options> Parser::parse(const Strings& arguments)
{
    // CLI11 would split an argument such as "[a,b]", so it never sees what follows "--".
    const auto dashes = std::ranges::find(arguments, "--");
    try {
        m_app.parse(Strings(std::make_reverse_iterator(dashes), arguments.rend()));
    } catch (const CLI::CallForHelp&) {
        return Options{.reply = m_app.help()};
    } catch (const CLI::CallForVersion& version) {
        return Options{.reply = fmt::format("{}\n", version.what())};
    } catch (const CLI::ParseError& error) {
        return fail("{}", error.what());
    }
    const bool bareCommand = !m_options.command.empty();
    if (dashes != arguments.end())
        m_options.command.insert(m_options.command.end(), bareCommand ? dashes : dashes + 1, arguments.end());

    m_options.progress = kProgressStyles.at(m_progress);
    m_options.stopOnEndOfInput |= m_options.serve;
    if (m_limitKb)
        m_options.cpuLimit = m_limitKb * 1024;
    TRY(pairEventsWithFilters());
    TRY(applyPresets());
    TRY(checkCombination());
    return m_options;
}

Result<> Parser::pairEventsWithFilters()
{
    std::vector<EventRequest>& events = m_options.events;
    size_t filters = 0;
    for (const CLI::Option* option : m_app.parse_order()) {
        if (option->check_name("-e")) {
            events.push_back({m_patterns.at(events.size())});
        } else if (option->check_name("-f")) {
            if (events.empty())
                return fail("-f must follow the -e that it filters");
            std::string& filter = events.back().filter;
            const std::string& next = m_filters.at(filters++);
            filter = filter.empty() ? next : fmt::format("({}) && ({})", filter, next);
        }
    }
    return {};
}

Result<> Parser::applyPresets()
{
    for (const std::string& source : m_polls) {
        if (source.find_first_of("/=") != std::string::npos)
            m_options.polls.push_back({source});
        else
            TRY(applyPollPreset(source, m_options));
    }
    for (const std::string& name : m_presets)
        TRY(applyPreset(name, m_options));
    if (m_options.tracer.empty() && !m_options.graphFunctions.empty())
        m_options.tracer = "function_graph";
    const bool watchesTasks = m_options.latency && !m_options.stopsOnSample;
    if (watchesTasks || (m_options.events.empty() && m_options.tracer.empty()))
        TRY(applyPreset("latency", m_options));
    if (watchesTasks)
        m_options.events.push_back({.pattern = "timer:hrtimer_start", .ofPreset = true, .optional = true});
    return {};
}

Result<> Parser::checkCombination() const
{
    const Options& o = m_options;
    const bool narrowed = o.onlyCommand || !o.pids.empty();
    if (o.onlyCommand && o.command.empty())
        return fail("-F needs a command to run");
    if (o.followChildren && !narrowed)
        return fail("-c needs -P or -F");
    if (o.latency && narrowed)
        return fail("--stop-on-latency needs the events of every task. Use --task instead of -P or -F");
    if (o.stopsOnSample && !o.tasks.empty())
        return fail("--task cannot go with {}, which measures its own threads", o.tracer);
    if (!o.tracer.starts_with("function") && !(o.functions.empty() && o.excludedFunctions.empty()))
        return fail("-l and -n need -p function or -p function_graph");
    if (o.tracer != "function_graph" && (o.graphDepth || !o.graphFunctions.empty()))
        return fail("-g and --max-graph-depth need -p function_graph");
    if (m_app.count("--host") && o.host.empty())
        return fail("--host needs the name of a machine");
    return {};
}

} // namespace

Result<Options> parseOptions(const Strings& arguments)
{
    return Parser().parse(arguments);
}

std::string nameOf(ProgressStyle style)
{
    return std::ranges::find(kProgressStyles, style, [](const auto& entry) { return entry.second; })->first;
}

} // namespace tracefin::record
