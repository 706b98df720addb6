#include "model/query/thread_map.h"

namespace tracefin {
namespace {

bool shareName(const Thread& one, const Thread& other)
{
    return std::ranges::find_first_of(one.names, other.names, {}, &Thread::Name::text, &Thread::Name::text) !=
           one.names.end();
}

void carryLook(Look& look, const ThreadMap& map)
{
    if (look.ink != Ink::Task)
        return;
    const auto thread = map(ThreadId{look.key});
    look = thread ? Look{Ink::Task, raw(*thread)} : Look{Ink::Keyed, look.key};
}

} // namespace

ThreadMap mapThreads(const ThreadTable& from, Timestamp time, const ThreadTable& to, Timestamp start)
{
    return [&from, time, &to, start](ThreadId id) -> std::optional<ThreadId> {
        const Thread& thread = from[id];
        const Timestamp alive = std::max(thread.life.start, std::min(time, thread.life.end - 1ns));
        const auto found = to.find(thread.pid, alive, thread.idleOf);
        // Before the start, the pid may have been another task's.
        const bool isSame = found && to[*found].life.start <= alive &&
                            (alive >= start || thread.names.empty() || shareName(thread, to[*found]));
        return isSame ? found : std::nullopt;
    };
}

void carry(std::optional<ThreadId>& thread, const ThreadMap& map)
{
    if (thread)
        thread = map(*thread);
}

void carry(Place& place, const ThreadMap& map)
{
    carry(place.thread, map);
}

void carry(Link& link, const ThreadMap& map)
{
    carry(link.from, map);
    carry(link.to, map);
}

void carry(Details& details, const ThreadMap& map)
{
    carry(details.links, map);
    for (std::optional<Place>* place : {&details.cause, &details.previous, &details.next, &details.subject})
        carry(*place, map);
}

void carry(Explanation& explanation, const ThreadMap& map)
{
    carry(explanation.place, map);
    carry(explanation.chain, map);
    if (explanation.blame)
        carry(explanation.blame->thread, map);
    for (Culprit& culprit : explanation.culprits) {
        carry(culprit.thread, map);
        carryLook(culprit.look, map);
    }
    for (PathStep& step : explanation.path) {
        carry(step.thread, map);
        carryLook(step.look, map);
    }
}

void carry(Finding& finding, const ThreadMap& map)
{
    carry(finding.place, map);
    carry(finding.incidents, map);
    if (finding.explanation) {
        Explanation explanation = *finding.explanation;
        carry(explanation, map);
        finding.explanation = std::make_shared<const Explanation>(std::move(explanation));
    }
}

} // namespace tracefin
