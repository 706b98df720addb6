#include "model/query/explanation_text.h"

#include "model/base/text.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace tracefin {
namespace {

constexpr size_t kMostLines = 12;

std::string culpritLines(const Explanation& explanation, const ThreadTable& threads)
{
    std::string text;
    Duration rest{};
    for (size_t count = 0; const Culprit& culprit : explanation.culprits) {
        if (++count > kMostLines) {
            rest += culprit.time;
            continue;
        }
        const std::string name = culprit.thread
                                     ? fmt::format("{}-{}", culprit.name, raw(threads[*culprit.thread].pid))
                                     : culprit.name;
        text += fmt::format("{:>12} {:5.1f}%  {:<8} {}{}\n", formatDuration(culprit.time),
                            100 * share(culprit.time, explanation.place.range.length()), culprit.kind,
                            printable(name), culprit.priority.empty() ? "" : " (" + culprit.priority + ')');
    }
    if (rest > 0ns) {
        text += fmt::format("{:>12} {:5.1f}%  {}\n", formatDuration(rest),
                            100 * share(rest, explanation.place.range.length()),
                            counted(static_cast<int64_t>(explanation.culprits.size() - kMostLines), "other"));
    }
    return text;
}

std::string pathLines(const Explanation& explanation, const ThreadTable& threads)
{
    const TimeRange episode = explanation.episodeOrPlace();
    const auto usual = usualLengthOf(explanation);
    std::string text =
        fmt::format("Critical path, {} from {} s{}:\n", formatDuration(episode.length()),
                    formatSeconds(episode.start, 6), usual ? ", usually " + formatDuration(*usual) : "");
    for (const PathStep& step : mainSteps(explanation.path, kMostLines)) {
        const std::string task = step.thread ? printable(threads[*step.thread].label(step.range.end)) : "";
        text += fmt::format("{:>12}  {:<22} {:<15} {}{}\n", formatDuration(step.range.length()), task,
                            step.state, printable(step.detail),
                            step.isInferred && step.cause != "unknown" ? " (inferred)" : "");
    }
    return text;
}

} // namespace

std::optional<Duration> usualLengthOf(const Explanation& explanation)
{
    return explanation.kind == "range" ? std::nullopt : explanation.usual;
}

std::string causeInWords(const std::string& cause)
{
    static const std::map<std::string, std::string> kSpecial{{"affinity", "CPU affinity"},
                                                             {"cpu_contention", "CPU contention"},
                                                             {"rt_throttled", "real-time throttled"},
                                                             {"irqs_off", "interrupts off"},
                                                             {"preempt_off", "preemption off"},
                                                             {"stop_machine", "stop_machine"},
                                                             {"disk_io", "disk I/O"},
                                                             {"unknown", "cause unknown"},
                                                             {"none", "not held up"}};
    std::string words = kSpecial.contains(cause) ? kSpecial.at(cause) : cause;
    if (!kSpecial.contains(cause))
        std::ranges::replace(words, '_', ' ');
    return words;
}

std::vector<PathStep> mainSteps(const std::vector<PathStep>& path, size_t most)
{
    if (path.size() <= most)
        return path;
    std::vector<std::pair<PathStep, int64_t>> kinds;
    for (const PathStep& step : path) {
        const auto like = std::ranges::find_if(kinds, [&](const auto& each) {
            return std::tie(each.first.thread, each.first.cause, each.first.detail) ==
                   std::tie(step.thread, step.cause, step.detail);
        });
        if (like == kinds.end()) {
            kinds.emplace_back(step, 1);
            continue;
        }
        like->first.range.end += step.range.length();
        ++like->second;
    }
    PathStep rest{.range = {kMinTime, kMinTime}, .look = {Ink::Unknown}};
    int64_t restCount = 0;
    while (kinds.size() + (restCount > 0 ? 1 : 0) > most) {
        const auto least =
            std::ranges::min_element(kinds, {}, [](const auto& each) { return each.first.range.length(); });
        rest.range.end += least->first.range.length();
        restCount += least->second;
        kinds.erase(least);
    }
    std::vector<PathStep> steps;
    for (const auto& [step, count] : kinds)
        steps.emplace_back(step).detail += count > 1 ? fmt::format(", {} times", count) : "";
    if (restCount > 0)
        steps.emplace_back(rest).detail = counted(restCount, "shorter step");
    return steps;
}

std::string explanationAsText(const Explanation& explanation, const ThreadTable& threads)
{
    std::string text = printable(explanation.summary) + '\n';
    const bool isOneOfMany = explanation.place.range.length() < explanation.episodeOrPlace().length() / 2;
    if (!explanation.culprits.empty())
        text += (isOneOfMany ? "\nOne of its waits:\n" : "\n") + culpritLines(explanation, threads);
    if (!explanation.path.empty()) {
        text +=
            fmt::format("\nCause: {}{}\n", explanation.cause,
                        explanation.cause == "unknown" ? "" : fmt::format(" ({})", explanation.confidence()));
        text += '\n' + pathLines(explanation, threads);
    }
    text += explanation.evidence.empty() ? "" : "\nEvidence:\n";
    for (const Evidence& each : explanation.evidence)
        text += fmt::format("  {} [{:03}] {}\n", formatSeconds(each.time, 6), raw(each.cpu.value_or(Cpu{})),
                            printable(each.text));
    text += explanation.stack.empty() ? "" : "\nStack:\n";
    for (const std::string& frame : explanation.stack)
        text += "  " + printable(frame) + '\n';
    return explanation.advice.empty() ? text : text + '\n' + printable(explanation.advice) + '\n';
}

std::string explanationAsJson(const Explanation& explanation, const ThreadTable& threads)
{
    using Json = nlohmann::ordered_json;
    const Place& place = explanation.place;
    const auto pidOf = [&](std::optional<ThreadId> thread) {
        return thread ? Json(raw(threads[*thread].pid)) : Json();
    };
    const auto commOf = [&](std::optional<ThreadId> thread, Timestamp time) {
        return thread ? Json(threads[*thread].nameAt(time)) : Json();
    };
    const auto cpuOf = [](std::optional<Cpu> cpu) { return cpu ? Json(raw(*cpu)) : Json(); };
    Json culprits = Json::array();
    for (const Culprit& culprit : explanation.culprits) {
        culprits.push_back({{"kind", culprit.kind},
                            {"pid", culprit.kind == "idle" ? Json(0) : pidOf(culprit.thread)},
                            {"name", culprit.name},
                            {"ns", nanos(culprit.time)}});
        if (!culprit.priority.empty())
            culprits.back()["priority"] = culprit.priority;
    }
    Json path = Json::array();
    for (const PathStep& step : explanation.path) {
        path.push_back({{"ts_ns", nanos(step.range.start)},
                        {"duration_ns", nanos(step.range.length())},
                        {"pid", pidOf(step.thread)},
                        {"comm", commOf(step.thread, step.range.end)},
                        {"state", step.state},
                        {"cause", step.cause},
                        {"detail", step.detail}});
    }
    Json evidence = Json::array();
    for (const Evidence& each : explanation.evidence)
        evidence.push_back({{"ts_ns", nanos(each.time)}, {"cpu", cpuOf(each.cpu)}, {"text", each.text}});
    const auto& blame = explanation.blame;
    const Json json{{"kind", explanation.kind},
                    {"victim", place.thread ? Json{{"pid", pidOf(place.thread)},
                                                   {"comm", commOf(place.thread, place.range.end)}}
                                            : Json()},
                    {"cpu", cpuOf(place.cpu)},
                    {"ts_ns", nanos(place.range.start)},
                    {"duration_ns", nanos(place.range.length())},
                    {"summary", explanation.summary},
                    {"culprits", culprits},
                    {"crosses_loss", explanation.crossesLoss},
                    {"advice", explanation.advice},
                    {"cause", explanation.cause},
                    {"confidence", explanation.confidence()},
                    {"blame", blame ? Json{{"pid", pidOf(blame->thread)}, {"name", blame->name}} : Json()},
                    {"episode_ts_ns", nanos(explanation.episodeOrPlace().start)},
                    {"episode_ns", nanos(explanation.episodeOrPlace().length())},
                    {"usual_ns", explanation.usual ? Json(nanos(*explanation.usual)) : Json()},
                    {"held_up_ns", nanos(explanation.heldUp)},
                    {"path", path},
                    {"evidence", evidence},
                    {"stack", explanation.stack}};
    return printableJson(json.dump(-1, ' ', false, Json::error_handler_t::replace)) + '\n';
}

} // namespace tracefin
