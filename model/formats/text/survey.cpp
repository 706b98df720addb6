#include "model/formats/text/survey.h"

#include "model/formats/text/perf_frames.h"

#include <re2/re2.h>

namespace tracefin::text {
namespace {

constexpr size_t kEnoughEvents = 300;

Text adviceFor(Text line)
{
    static const std::array<std::pair<RE2, Text>, 3> kOthers{{
        {R"(^(\[pid +\d+\] |\d+ +)?([\d:.]+ )?\w+\(.*(\) += (-?\d|\?)|<unfinished \.\.\.>$))",
         "it is the output of strace, which does not say who ran or why a call took long. Record the system "
         "calls "
         "with the scheduler: trace-cmd record -e raw_syscalls -e sched COMMAND."},
        {R"(time +cpu +.*task name +wait time|^[\d.]+ \[\d+\] +\S.* +\d+\.\d{3} +\d+\.\d{3} +\d+\.\d{3}( |$))",
         "it is the output of perf sched timehist, which sums up the events. Open the perf.data that it was "
         "made from."},
        {R"(^# +(Overhead|Children +Self) +\w)", "it is the output of perf report, which sums up the "
                                                 "samples. Open the perf.data that it was made from."},
    }};
    const auto found = std::ranges::find_if(
        kOthers, [&](const auto& each) { return RE2::PartialMatch({line.data(), line.size()}, each.first); });
    return found == kOthers.end() ? Text() : found->second;
}

struct Tally {
    const Dialect* dialect;
    size_t events = 0;
    bool needsHistory = false;
};

} // namespace

Survey surveyText(const File& file, uint64_t end, const Progress& progress)
{
    // Of equal counts the first wins, so the last two, which take what others do and more, come last.
    std::array<Tally, 7> tallies{{{&kFtrace},
                                  {&kPerfScript},
                                  {&kPerfTrace},
                                  {&kFunctionGraph},
                                  {&kUftraceReplay},
                                  {&kTimelessPerfScript},
                                  {&kBareFunctionGraph}}};
    Tally& timeless = tallies[5];
    Tally& bare = tallies[6];
    Survey survey;
    bool hasFrames = false;
    bool isGraph = false;

    constexpr int64_t kLinesOfAdvice = 50;
    int64_t lineCount = 0;
    LineReader reader(file, progress, 0, end);
    for (const Line* line = reader.next(); line && line->start < end; line = reader.next()) {
        if (survey.firstLine.empty())
            survey.firstLine = line->text;
        survey.hasLongLines |= line->isTooLong;
        if (line->isTooLong)
            continue;
        if (survey.advice.empty() && ++lineCount <= kLinesOfAdvice)
            survey.advice = adviceFor(line->text);
        survey.exceedsCpuLimit |= exceedsCpuLimit(line->text);
        survey.hasTracerHeader |= line->text.starts_with("# tracer: ");
        isGraph |= line->text == "# tracer: function_graph";
        hasFrames = hasFrames || (timeless.events > 0 && CallChain().addWithAddress(line->text));
        for (Tally& tally : tallies) {
            if (tally.dialect->startsEvent(line->text)) {
                ++tally.events;
                tally.needsHistory |= tally.dialect->needsHistory(line->text);
            }
        }
        if (std::ranges::max(std::span(tallies).first(5), {}, &Tally::events).events == kEnoughEvents ||
            (hasFrames && timeless.events >= kEnoughEvents) || (isGraph && bare.events >= kEnoughEvents))
            break;
    }

    // Prose and code can pass for those two, so they count only where nothing else does, and with a witness.
    const bool hasSureEvents = std::ranges::any_of(std::span(tallies).first(5), &Tally::events);
    timeless.events *= hasFrames && !hasSureEvents ? 1U : 0U;
    bare.events *= isGraph && !hasSureEvents ? 1U : 0U;
    if (const Tally best = std::ranges::max(tallies, {}, &Tally::events); best.events > 0) {
        survey.dialect = best.dialect;
        survey.needsHistory = best.needsHistory;
    }
    return survey;
}

} // namespace tracefin::text
