#include "model/query/answer.h"

#include "model/base/text.h"
#include "model/query/explanation_text.h"
#include "model/query/time_ranges.h"

#include <fmt/core.h>

#include <cmath>

#include <ranges>

namespace tracefin {
namespace {

using Part = Answer::Party::Part;

std::string capitalised(std::string words)
{
    if (!words.empty() && words.find('_') == std::string::npos)
        words[0] = static_cast<char>(std::toupper(words[0]));
    return words;
}

std::string findingKindInWords(std::string kind)
{
    std::ranges::replace(kind, '_', ' ');
    for (const std::string_view bus : {"spi", "i2c"}) {
        if (const size_t at = (' ' + kind + ' ').find(fmt::format(" {} ", bus)); at != std::string::npos)
            kind.replace(at, bus.size(), bus == "spi" ? "SPI" : "I²C");
    }
    return kind;
}

std::string rarityOf(const Explanation& explanation)
{
    const auto length = usualLengthOf(explanation);
    if (!length || *length <= 0ns)
        return {};
    const double times = share(explanation.episodeOrPlace().length(), *length);
    const std::string usual = formatDuration(*length);
    return times < 1.15 ? "usually " + usual
           : times < 10 ? fmt::format("{:.1f} times its usual {}", times, usual)
                        : fmt::format("{} times its usual {}", withCommas(std::llround(times)), usual);
}

/// The tasks that the path passes through, in the order in which they waited for each other.
std::vector<ThreadId> holdersIn(const Explanation& explanation)
{
    constexpr size_t kMostHolders = 3;
    std::map<ThreadId, Duration> times;
    std::vector<ThreadId> holders;
    // The victim goes on last, so the nearer a task is to it in the chain, the later it ends.
    for (const PathStep& step : explanation.path | std::views::reverse) {
        if (!step.thread || step.thread == explanation.place.thread)
            continue;
        if (!times.contains(*step.thread))
            holders.push_back(*step.thread);
        times[*step.thread] += step.range.length();
    }
    if (holders.size() > kMostHolders) {
        const ThreadId longest = std::ranges::max(holders, {}, [&](ThreadId each) { return times[each]; });
        std::erase_if(holders, [&, first = holders.front()](ThreadId each) {
            return each != first && each != longest;
        });
    }
    return holders;
}

std::string waitOf(const Explanation& explanation, const Answer& answer)
{
    const auto holder = std::ranges::find(answer.parties, Part::Holder, &Answer::Party::part);
    if (holder != answer.parties.end()) {
        const bool isLock = explanation.kind == "lock_wait" || explanation.kind == "priority_inversion";
        return (isLock ? "blocked on a lock of " : "waiting for ") + holder->name;
    }
    const auto timeOf = [&](const PathStep& step) {
        return step.cause == explanation.cause ? step.range.clippedTo(explanation.place.range).length() : 0ns;
    };
    const auto longest = std::ranges::max_element(explanation.path, {}, timeOf);
    return longest == explanation.path.end() || timeOf(*longest) == 0ns
               ? causeInWords(explanation.cause)
               : longest->state + ", " + longest->detail;
}

} // namespace

Duration headlineLength(const Explanation& explanation)
{
    const Duration longest = explanation.place.range.length();
    return explanation.heldUp > scaled(longest, 1.2) ? explanation.heldUp : longest;
}

Duration headlineLength(const Finding& finding)
{
    return finding.explanation ? headlineLength(*finding.explanation) : finding.place.range.length();
}

std::string stepInWords(const PathStep& step, std::optional<ThreadId> victim, const ThreadTable& threads)
{
    const std::string own = step.thread ? threads[*step.thread].label(step.range.end) : "";
    // Steps that were added up have ", 3 times" after their detail.
    const std::string lock = "lock of " + own;
    const std::string detail = step.thread && (step.detail + ',').starts_with(lock + ',')
                                   ? "holds the lock" + step.detail.substr(lock.size())
                                   : step.detail;
    const bool namesTask = step.thread && step.thread != victim && detail.find(own) == std::string::npos;
    return (namesTask ? own + ": " : "") + detail +
           (step.isInferred && step.cause != "unknown" ? " (inferred)" : "");
}

std::string kindInWords(const Finding& finding)
{
    return finding.explanation ? causeInWords(finding.explanation->cause) : findingKindInWords(finding.kind);
}

Answer answerOf(const Explanation& explanation, const Document& document)
{
    const bool namesCause = explanation.cause != "unknown" && explanation.cause != "none";
    Answer answer{.length = headlineLength(explanation),
                  .cause = capitalised(causeInWords(explanation.cause)),
                  .certainty = !namesCause            ? ""
                               : explanation.isProved ? "proved"
                                                      : "inferred, not proved",
                  .rarity = rarityOf(explanation),
                  .story = explanation.summary};
    if ((explanation.path.empty() || !document.explainer()) && explanation.cause == "unknown")
        answer.cause = explanation.kind.empty() || explanation.kind == "none"
                           ? "Who had the time"
                           : capitalised(findingKindInWords(explanation.kind));

    if (answer.story.starts_with(answer.cause + ": "))
        answer.story.erase(0, answer.cause.size() + 2);

    const auto explainer = document.explainer();
    const TimeRange range = explanation.place.range;
    const auto add = [&](Part part, const char* role, ThreadId thread) {
        answer.parties.push_back({part, role, thread, document.threads()[thread].label(range.end),
                                  explainer ? explainer->priorityAt(thread, middleOf(range)) : ""});
    };
    if (explanation.place.thread)
        add(Part::Victim, namesCause ? "Late" : "Task", *explanation.place.thread);
    const auto& blame = explanation.blame;
    for (const ThreadId holder : holdersIn(explanation))
        add(Part::Holder, "Waits for", holder);
    answer.wait = waitOf(explanation, answer);
    if (blame && blame->thread) {
        std::erase_if(answer.parties, [&](const Answer::Party& party) {
            return party.part == Part::Holder && party.thread == blame->thread;
        });
        add(Part::Culprit, "Blame", *blame->thread);
    } else if (blame) {
        answer.parties.push_back({Part::Culprit, "Blame", std::nullopt, blame->name});
    }
    return answer;
}

} // namespace tracefin
