// What a trace without findings did and did not show. Silence about what was not recorded would read as
// health.

#include "model/base/text.h"
#include "model/formats/common/switch_records.h"
#include "plugins/latency/explanation.h"
#include "plugins/latency/findings.h"

#include <fmt/format.h>

namespace tracefin::latency {
namespace {

std::vector<std::string> worstValues(const CauseInputs& inputs, const Survey& survey)
{
    std::vector<std::string> values;
    if (survey.worstQueueing > 0ns)
        values.push_back(fmt::format("a wait for a CPU of {} ({})", formatDuration(survey.worstQueueing),
                                     inputs.threads[survey.worstQueued].label()));
    irq::Handling longest;
    irq::forEachHandling(inputs.interrupts, {}, [&](const irq::Handling& each) {
        longest = each.self > longest.self ? each : longest;
    });
    if (longest.self > 0ns)
        values.push_back(fmt::format("a handler of {} ({})", formatDuration(longest.self),
                                     inputs.interrupts.sources[longest.source].label()));
    if (survey.sampleCount > 0)
        values.push_back(fmt::format("{} among the tracer's {}", formatDuration(survey.worstSample),
                                     counted(survey.sampleCount, "sample")));
    if (inputs.timers.areRecorded)
        values.push_back(fmt::format("a timer {} late", formatDuration(inputs.timers.worstLateness)));
    return values;
}

bool isOfOneProgram(const Trace& trace)
{
    const EventType* const record = trace.schema().find(SwitchRecord::kOut);
    return record != nullptr && !record->find("next_pid");
}

} // namespace

std::string coverageOf(const CauseInputs& inputs, const Survey& survey)
{
    std::string examined =
        fmt::format("{} of {}", counted(survey.episodeCount, "episode"), counted(survey.taskCount, "task"));
    if (!isOfOneProgram(inputs.document.trace()))
        examined = inputs.cpus.empty() ? "what the tracer measured"
                                       : examined + " on " + counted(std::ssize(inputs.cpus), "CPU");
    std::string text = fmt::format("Nothing stands out in {}.", examined);
    if (const auto values = worstValues(inputs, survey); !values.empty())
        text += fmt::format(" The worst seen: {}.", fmt::join(values, "; "));
    const std::string unseen = blindSpotsOf(inputs);
    return unseen.empty() ? text : text + ' ' + unseen;
}

std::string blindSpotsOf(const CauseInputs& inputs)
{
    const Trace& trace = inputs.document.trace();
    std::vector<std::string> unseen;
    if (isOfOneProgram(trace))
        unseen.emplace_back("the delays of other programs");
    else if (inputs.cpus.empty())
        return "This trace cannot show delays that the tracer did not measure.";
    const std::array<Need, 3> needs{kWakeupEvents, kTimerEvents, kInterruptEvents};
    constexpr std::array kWhat{"late wake-ups", "late timers, as when interrupts are off",
                               "long or frequent interrupts"};
    for (size_t index = 0; index < needs.size(); ++index) {
        if (!inputs.events.has(needs[index].names))
            unseen.emplace_back(kWhat[index]);
    }
    if (const int64_t silent = trace.recording().cpuCount - std::ssize(inputs.cpus);
        silent > 0 && !isOfOneProgram(trace))
        unseen.push_back(fmt::format("anything on the {} without switches", counted(silent, "CPU")));
    if (!trace.warnings().empty())
        unseen.emplace_back("what was lost or skipped, of which the warnings tell");
    if (unseen.empty())
        return {};
    std::string text = fmt::format("This trace cannot show {}.", fmt::join(unseen, ", nor "));
    if (const std::string command = recordingCommand(inputs, needs); !command.empty())
        text += " To see more, record these events too: " + command;
    return text;
}

std::optional<Finding> lossesIn(const Document& document, const Scope& scope)
{
    const Trace& trace = document.trace();
    Finding finding{.kind = "lost_events", .title = "events lost", .importance = 5, .count = 0};
    for (const Stream& stream : trace.streams()) {
        for (const Gap& gap : stream.gaps) {
            const Place place{gap.range.clippedTo(trace.range()), std::nullopt, trace.cpuOf(gap.stream)};
            if (gap.isUnloaded || !scope.has(place))
                continue;
            finding.incidents.push_back(place);
            if (finding.count++ == 0 || place.range.length() > finding.place.range.length())
                finding.place = place;
        }
    }
    if (finding.count == 0)
        return std::nullopt;
    std::ranges::stable_sort(finding.incidents, std::greater(),
                             [](const Place& place) { return place.range.length(); });
    const sched::TaskLabels labels(document);
    int64_t doubtful = 0;
    for (const ThreadId thread : labels.schedule().threadsIn(scope))
        labels.schedule().forEachDelay(thread, scope,
                                       [&](const sched::Phase& phase) { doubtful += phase.crossesLoss; });
    finding.summary = fmt::format(
        "Events are missing in {}; the longest lasts {}{}. Left out because they cross a gap: {}.",
        counted(finding.count, "gap"), formatDuration(finding.place.range.length()),
        finding.place.cpu ? fmt::format(" on CPU {}", raw(*finding.place.cpu)) : "",
        counted(doubtful, "delay"));
    return finding;
}

} // namespace tracefin::latency
