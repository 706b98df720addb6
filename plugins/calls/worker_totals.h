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
    /// How many calls of each function are open in the thread at hand.
    std::vector<uint32_t> running;
    /// False after anything but entries and exits in pairs.
    bool totalsAreExact = true;

    void makeRoomFor(const Functions& functions)
    {
        totals.resize(functions.size());
        running.resize(functions.size());
    }
};

} // namespace tracefin::calls
