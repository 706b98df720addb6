#pragma once

// Carries what was found in one snapshot of a live trace over to another, where the same thread has another
// ThreadId or none.

#include "model/results/finding.h"
#include "model/store/threads.h"

namespace tracefin {

/// Gives a thread's id in the other table, if it has one there.
using ThreadMap = std::function<std::optional<ThreadId>(ThreadId)>;

/// Finds the threads of `from` as they were at `time`, in a trace that starts at `start`. Both tables must
/// outlive it.
ThreadMap mapThreads(const ThreadTable& from, Timestamp time, const ThreadTable& to, Timestamp start);

// A thread that has no id is left out, and the words that name it stay.
void carry(std::optional<ThreadId>& thread, const ThreadMap& map);
void carry(Place& place, const ThreadMap& map);
void carry(Link& link, const ThreadMap& map);
void carry(Details& details, const ThreadMap& map);
void carry(Explanation& explanation, const ThreadMap& map);
void carry(Finding& finding, const ThreadMap& map);

template <typename Item>
void carry(std::optional<Item>& item, const ThreadMap& map)
{
    if (item)
        carry(*item, map);
}

template <typename Item>
void carry(std::vector<Item>& items, const ThreadMap& map)
{
    for (Item& item : items)
        carry(item, map);
}

} // namespace tracefin
