#pragma once

#include "model/calls/calls.h"

namespace tracefin::calls {

/// What one core keeps while it pairs calls. It sums up the function table while the calls are at hand, which
/// saves a pass over them.
struct WorkerTotals {
    /// By the reader's number; Unknown until this core has met it.
    std::vector<FunctionId> userFunctions;
    /// By function.
    std::vector<FunctionStats> totals;
    /// By function: the first of its name, since an overload within another must not count twice.
    std::vector<FunctionId> namesakes;
    /// By namesake: how many calls are open in the thread at hand.
    std::vector<uint32_t> running;
    /// False after anything but entries and exits in pairs.
    bool totalsAreExact = true;

    void makeRoomFor(const Functions& functions)
    {
        namesakes.insert(namesakes.end(), functions.namesakes().begin() + std::ssize(namesakes),
                         functions.namesakes().end());
        totals.resize(functions.size());
        running.resize(functions.size());
    }
};

} // namespace tracefin::calls
