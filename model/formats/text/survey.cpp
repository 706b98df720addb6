#include "model/formats/text/survey.h"

#include "model/formats/text/perf_frames.h"

namespace tracefin::text {
namespace {

constexpr size_t kEnoughEvents = 300;

struct Tally {
    const Dialect* dialect;
    size_t events = 0;
    bool needsHistory = false;
};

} // namespace

Survey surveyText(const File& file, uint64_t end, const Progress& progress)
{
    // Of equal counts the first wins, so the last two, which take what others do and more, come last.
    std::array<Tally, 6> tallies{{{&kFtrace},
                                  {&kPerfScript},
                                  {&kPerfTrace},
                                  {&kFunctionGraph},
                                  {&kTimelessPerfScript},
                                  {&kBareFunctionGraph}}};
    Tally& timeless = tallies[4];
    Tally& bare = tallies[5];
    Survey survey;
    bool hasFrames = false;
    bool isGraph = false;

    LineReader reader(file, progress, 0, end);
    for (const Line* line = reader.next(); line && line->start < end; line = reader.next()) {
        if (survey.firstLine.empty())
            survey.firstLine = line->text;
        survey.hasLongLines |= line->isTooLong;
        if (line->isTooLong)
            continue;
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
        if (std::ranges::max(std::span(tallies).first(4), {}, &Tally::events).events == kEnoughEvents ||
            (hasFrames && timeless.events >= kEnoughEvents) || (isGraph && bare.events >= kEnoughEvents))
            break;
    }

    // Prose and code can pass for those two, so they count only where nothing else does, and with a witness.
    const bool hasSureEvents = std::ranges::any_of(std::span(tallies).first(4), &Tally::events);
    timeless.events *= hasFrames && !hasSureEvents ? 1U : 0U;
    bare.events *= isGraph && !hasSureEvents ? 1U : 0U;
    if (const Tally best = std::ranges::max(tallies, {}, &Tally::events); best.events > 0) {
        survey.dialect = best.dialect;
        survey.needsHistory = best.needsHistory;
    }
    return survey;
}

} // namespace tracefin::text
