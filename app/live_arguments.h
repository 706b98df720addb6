#pragma once

#include "app/command.h"
#include "model/live/live_trace.h"

namespace tracefin {

/// --memory
class LiveArguments {
public:
    void declare(Arguments& arguments)
    {
        arguments.optional("--memory", "MB", m_megabytes, "How much of a live trace to hold (512)");
    }

    /// In bytes. Throws UsageError.
    uint64_t memory() const
    {
        constexpr size_t kMostMegabytes = size_t{1} << 24;
        if (m_megabytes && (*m_megabytes == 0 || *m_megabytes > kMostMegabytes))
            throw UsageError("--memory takes a number of megabytes, from 1 on.");
        return m_megabytes ? uint64_t{*m_megabytes} << 20 : live::kUsualMemory;
    }

private:
    std::optional<size_t> m_megabytes;
};

} // namespace tracefin
