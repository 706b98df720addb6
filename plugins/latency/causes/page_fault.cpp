// The task was blocked in a major fault: a page that it touched had to be read from a file or from swap.

#include "plugins/latency/block_requests.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace page_fault {

constexpr std::array kFrames{"filemap_fault",        "do_swap_page",   "*handle_mm_fault",
                             "do_user_addr_fault",   "*do_page_fault", "exc_page_fault",
                             "do_translation_fault", "*_page_mkwrite", "*lock_page_or_retry",
                             "*folio_lock_or_retry"};
constexpr Need kFaultEvents{"page_fault_user", "-e exceptions:page_fault_user"};

std::optional<LoggedEvent> faultBefore(const CauseInputs& inputs, const Segment& segment)
{
    const auto last = inputs.lastOf(segment.thread, "page_fault_user sys_enter*", segment.phase.range.start);
    // Without system calls, only a fault just before the wait can be taken for its reason.
    return last && last->name() == "page_fault_user" &&
                   (inputs.events.has("sys_enter") || segment.phase.range.start - (*last)->time < 200us)
               ? last
               : std::nullopt;
}

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    if (!segment.is(sched::State::Uninterruptible))
        return;
    const CallSite& site = segment.site;
    const bool isShown = site.hasFrame(kFrames) || (site.stack.size() <= 1 && faultBefore(inputs, segment));
    // Outside of a system call, only a fault makes a program block.
    if (!isShown && !(site.isAfterSyscall && site.stack.size() <= 1))
        return;
    const auto request = requestEnding(inputs, segment);
    if (request || suggestsDisk(segment, site))
        claims.push_back(
            {.range = segment.range, .subject = request ? request->device() : 0, .isInferred = !isShown});
}

CauseText describe(const Case& the)
{
    const CallSite& site = the.segment.site;
    const auto request = requestEnding(the.inputs, the.segment);
    const auto fault = faultBefore(the.inputs, the.segment);
    CauseText text{.detail = "major fault",
                   .sentence = fmt::format("{} waited in major page faults for {}.", the.who(), the.amount),
                   .advice = "Lock its memory with mlockall(), or touch the pages before they are needed.",
                   .evidence = fault ? evidenceOf({fault}) : site.evidence,
                   .stack = site.stack,
                   .needs = {kStacks, kFaultEvents, kBlockEvents}};
    if (request) {
        text.sentence += " The longest ended with " + request->words(the.claim.range.start) + '.';
        text.blamed = deviceName(request->device());
        std::ranges::copy(request->evidence(), std::back_inserter(text.evidence));
    }
    return text;
}

} // namespace page_fault

Cause pageFaultCause()
{
    return {"page_fault", 62, Ink::Blocked, page_fault::claim, page_fault::describe};
}

} // namespace tracefin::latency
