// The task waited for a block request. The blame goes to the task whose requests the device served meanwhile,
// and otherwise to the device.

#include "model/base/text.h"
#include "plugins/latency/block_requests.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace disk_io {

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    if (!segment.isAsleep())
        return;
    // A kworker that finishes requests sleeps until the device is done, and so may a task that uses AIO.
    const bool isBlocked = segment.is(sched::State::Uninterruptible);
    if (const auto request = requestEnding(inputs, segment)) {
        const bool isOwn = request->owner(inputs) == segment.thread;
        if (!isBlocked && !isOwn && !segment.waiter)
            return;
        const TimeRange wait =
            isBlocked ? segment.phase.range : TimeRange{request->start(), segment.phase.range.end};
        const auto ahead = requestsAhead(inputs, *request, wait.clippedTo(segment.phase.range));
        const bool isOther = ahead && ahead->owner != segment.thread && ahead->owner != segment.waiter;
        claims.push_back({.range = wait,
                          .blamed = isOther ? std::optional(ahead->owner) : std::nullopt,
                          .subject = request->device()});
    } else if (isBlocked && !(segment.waking.task && inputs.events.has(kBlockEvents.names)) &&
               suggestsDisk(segment, segment.site)) {
        claims.push_back({.range = segment.range, .isInferred = true});
    }
}

CauseText describe(const Case& the)
{
    const CallSite& site = the.segment.site;
    const auto request = requestEnding(the.inputs, the.segment);
    CauseText text{.detail = "disk" + site.words(),
                   .sentence = fmt::format("{} waited for {}{} for {}.", the.who(),
                                           request ? "the disk" : "I/O", site.words(), the.amount),
                   .evidence = request ? request->evidence() : site.evidence,
                   .stack = site.stack,
                   .needs = {kBlockEvents, kStacks}};
    if (!request)
        return text;
    text.detail = "disk " + deviceName(request->device());
    text.sentence += " The longest wait ended with " + request->words(the.claim.range.start) + '.';
    if (const auto ahead =
            the.claim.blamed ? requestsAhead(the.inputs, *request, the.claim.range) : std::nullopt)
        text.sentence += fmt::format(" {} of {} were ahead of it.", counted(ahead->count, "request"),
                                     the.label(ahead->owner));
    text.blamed = the.claim.blamed ? "" : deviceName(request->device());
    text.advice = the.claim.blamed
                      ? fmt::format("Limit the I/O of {}, as by io.max or ionice, or give it another disk.",
                                    the.label(*the.claim.blamed))
                      : "Keep I/O off the path that has a deadline, or use a faster device.";
    return text;
}

} // namespace disk_io

Cause diskIoCause()
{
    return {"disk_io", 60, Ink::Blocked, disk_io::claim, disk_io::describe};
}

} // namespace tracefin::latency
