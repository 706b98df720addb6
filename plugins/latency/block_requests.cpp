#include "plugins/latency/block_requests.h"

#include "model/base/text.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace {

constexpr std::array kDiskInterrupts{"BLOCK",    "nvme*",    "virtio*-req*", "ahci*",  "ata_*",
                                     "sata*",    "mmc*",     "*sdhci*",      "dw-mci", "ufshcd*",
                                     "megasas*", "mpt3sas*", "blkif*"};
/// How long before a wait its requests are looked for.
constexpr Duration kLookBack = 2s;

/// These are emitted by the submitter itself, so the first that the trace has tells whose a request is.
std::string_view submissionEvents(const EventLog& events)
{
    return events.has("block_io_start")    ? "block_io_start"
           : events.has("block_getrq")     ? "block_getrq"
           : events.has("block_rq_insert") ? "block_rq_insert"
                                           : "block_bio_queue";
}

/// A flush has no sectors, and its events disagree on where it is.
std::pair<int64_t, int64_t> requestKey(const LoggedEvent& event)
{
    return {event.number("dev"), event.number("nr_sector") == 0 ? -1 : event.number("sector")};
}

std::optional<ThreadId> submitterOf(const CauseInputs& inputs, const LoggedEvent& event)
{
    const auto thread = inputs.threads.find(event->pid, event->time, event.cpu());
    const bool isPassedOn = event->pid == kIdlePid ||
                            (event->flags & (Event::HardIrq | Event::SoftIrq)) != 0 ||
                            (thread && event.name() == "block_rq_issue" && inputs.isHousekeeper(*thread));
    return isPassedOn ? std::nullopt : thread;
}

} // namespace

std::string deviceName(uint64_t device)
{
    return fmt::format("{},{}", device >> 20, device & 0xfffff);
}

std::optional<ThreadId> BlockRequest::owner(const CauseInputs& inputs) const
{
    return submission || issue ? submitterOf(inputs, submission ? *submission : *issue) : std::nullopt;
}

std::string BlockRequest::words(Timestamp waitedSince) const
{
    // The first letter is the operation, unless an F for a flush precedes it.
    const std::string letters = completion.text("rwbs");
    const int64_t bytes = completion.number("nr_sector") * 512;
    const auto has = [&](char letter) { return letters.find(letter) != std::string::npos; };
    const std::string size = bytes % 1024 == 0 ? fmt::format("{} KB", bytes / 1024) : counted(bytes, "byte");
    std::string text = bytes == 0 ? "a cache flush of "
                       : has('D') ? "a discard of " + size + " on "
                       : has('W') ? "a write of " + size + " to "
                                  : "a read of " + size + " from ";
    text += deviceName(device());
    if (!issue)
        return text;
    text += ", which ";
    if (const Timestamp queued = submission ? (*submission)->time : waitedSince; queued < (*issue)->time)
        text += "was queued for " + formatDuration((*issue)->time - queued) + " and then ";
    return text + "took " + formatDuration(completion->time - (*issue)->time) + " in the device";
}

std::vector<Evidence> BlockRequest::evidence() const
{
    return evidenceOf({submission, issue, completion});
}

BlockRequest requestOf(const CauseInputs& inputs, const LoggedEvent& completion, Timestamp since)
{
    const auto isSame = [key = requestKey(completion)](const LoggedEvent& event) {
        return requestKey(event) == key;
    };
    BlockRequest request{completion,
                         inputs.events.last({"block_rq_issue", {since, completion->time + 1ns}}, isSame)};
    const Timestamp issued = request.start();
    request.submission = inputs.events.last({submissionEvents(inputs.events), {since, issued + 1ns}}, isSame);
    // A request that went straight to the device must not take the submission of an earlier one.
    if (request.submission &&
        inputs.events.last({"block_rq_complete", {request.start() + 1ns, issued}}, isSame))
        request.submission.reset();
    return request;
}

std::optional<BlockRequest> requestEnding(const CauseInputs& inputs, const Segment& sleep)
{
    const auto waker = sleep.phase.waker.thread;
    if (!waker || !sleep.waking.cpu || !inputs.events.has("block_rq_complete"))
        return std::nullopt;
    // Only a completion in the very handler, or run, that wakes the task counts.
    const Timestamp woken = sleep.phase.range.end;
    EventLog::Query query{"sched_switch softirq_entry irq_handler_entry hrtimer_expire_entry",
                          upTo(woken, 2ms).clippedTo({sleep.phase.range.start, kMaxTime}), sleep.waking.cpu};
    const uint8_t outranks = sleep.phase.waker.context == sched::Waker::HardIrq ? 0 : Event::HardIrq;
    const auto entry =
        inputs.events.last(query, [&](const LoggedEvent& event) { return (event->flags & outranks) == 0; });
    query = {"block_rq_complete",
             {entry ? (*entry)->time : query.range.start, woken + 1ns},
             sleep.waking.cpu,
             inputs.pidOf(*waker)};
    const auto completions = inputs.events.all(query);
    // After a flush, the empty request that asked for it completes too. The flush is the one that took time.
    const auto flush = std::ranges::find_if(completions, [&](const LoggedEvent& event) {
        return event.text("rwbs").starts_with("FF") &&
               requestKey(event).first == requestKey(completions.back()).first;
    });
    if (completions.empty())
        return std::nullopt;
    return requestOf(inputs, flush != completions.end() ? *flush : completions.back(),
                     sleep.phase.range.start - kLookBack);
}

bool suggestsDisk(const Segment& sleep, const CallSite& site)
{
    const irq::Source* interrupt = sleep.waking.interrupt;
    return site.isIoWait || (interrupt && std::ranges::any_of(kDiskInterrupts, [&](const char* glob) {
                                 return matchesGlob(glob, interrupt->name);
                             }));
}

std::optional<RequestsAhead> requestsAhead(const CauseInputs& inputs, const BlockRequest& request,
                                           TimeRange wait)
{
    const auto isOnDevice = [&](const LoggedEvent& event) {
        return static_cast<uint64_t>(event.number("dev")) == request.device();
    };
    // The time from one completion to the next goes to the owner of the later.
    std::map<std::pair<int64_t, int64_t>, Duration> served;
    Timestamp reached = wait.start;
    for (const LoggedEvent& each :
         inputs.events.all({"block_rq_complete", {wait.start, request.completion->time}}, isOnDevice))
        served[requestKey(each)] += each->time - std::exchange(reached, each->time);
    if (served.size() < 2)
        return std::nullopt;

    std::map<ThreadId, std::pair<Duration, int64_t>> byOwner;
    for (const std::string_view names :
         {submissionEvents(inputs.events), std::string_view("block_rq_issue")}) {
        inputs.events.last({names, {wait.start - kLookBack, request.start() + 1ns}},
                           [&](const LoggedEvent& event) {
                               if (const auto found = served.extract(requestKey(event))) {
                                   if (const auto owner = submitterOf(inputs, event)) {
                                       byOwner[*owner].first += found.mapped();
                                       ++byOwner[*owner].second;
                                   }
                               }
                               return served.empty();
                           });
    }
    const auto most = largestIn(byOwner);
    if (most == byOwner.end() || most->second.first < wait.length() / 2 ||
        most->first == request.owner(inputs))
        return std::nullopt;
    return RequestsAhead{most->first, most->second.second};
}

} // namespace tracefin::latency
