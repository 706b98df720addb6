#include "app/console.h"
#include "app/trace_arguments.h"
#include "model/base/text.h"
#include "model/query/summary.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

std::string asText(const Document& document)
{
    std::string text;
    for (const auto& [name, value] : summaryOf(document.trace()))
        text += fmt::format("{:<13} {}\n", printable(name) + ':', printable(value));
    const auto counts = eventsByName(document.trace());
    std::vector<std::pair<std::string, int64_t>> commonest(counts.begin(), counts.end());
    std::ranges::stable_sort(commonest, std::greater(), &std::pair<std::string, int64_t>::second);
    text += commonest.empty() ? "" : "\n";
    for (const auto& [name, count] : commonest)
        text += fmt::format("{:>13} {}\n", withCommas(count), printable(name));
    return text;
}

std::string asJson(const Document& document)
{
    const Trace& trace = document.trace();
    std::string json = "{";
    const auto separate = [&]() -> std::string& {
        return json += json.back() == '{' || json.back() == '[' ? "" : ",";
    };
    const auto key = [&](std::string_view name) -> std::string& {
        appendJsonString(separate(), name);
        return json += ':';
    };
    const std::initializer_list<std::pair<const char*, Value>> members{
        {"format", trace.recording().format},     {"kernel", trace.recording().kernel},
        {"clock", trace.recording().clock},       {"events", countedEvents(trace)},
        {"cpus", trace.busyCpuCount()},           {"cpus_declared", int64_t{trace.recording().cpuCount}},
        {"start_ns", nanos(trace.range().start)}, {"end_ns", nanos(trace.range().end)},
        {"lost_events", trace.lostEventCount()}};
    for (const auto& [name, value] : members)
        appendJson(key(name), value);
    key("cached") += document.isCached() ? "true" : "false";
    key("events_by_name") += '{';
    for (const auto& [name, count] : eventsByName(trace))
        appendJson(key(name), count);
    json += '}';
    key("facts") += '[';
    for (const auto& [name, value] : trace.recording().facts) {
        separate() += '{';
        appendJson(key("name"), name);
        appendJson(key("value"), value);
        json += '}';
    }
    json += ']';
    key("warnings") += '[';
    for (const std::string& warning : document.warnings())
        appendJsonString(separate(), warning);
    return json + "]}\n";
}

class Info final : public Command {
public:
    void declare(Arguments& arguments) override
    {
        arguments.required("FILE", "", m_path, kFileHelp);
        arguments.flag("--json", m_json, "Write JSON");
        m_plugins.declare(arguments);
    }

    ExitStatus run() override
    {
        const auto document = m_plugins.open(m_path);
        print(m_json ? asJson(*document) : asText(*document));
        return Done;
    }

private:
    std::string m_path;
    bool m_json = false;
    PluginArguments m_plugins;
};

} // namespace

CommandType infoCommand()
{
    return {"info", "Say what a trace holds", std::make_shared<Info>()};
}

} // namespace tracefin
