#pragma once

#include <atomic>
#include <cstddef>

namespace tracefin {

/// Unwinds work that the user cancelled. It is no std::exception, so that nothing mistakes it for an error.
struct Cancelled {};

/// Shared between long work and whoever watches it.
class Progress {
public:
    /// Throws Cancelled once `cancel` has been called.
    void check() const
    {
        if (m_cancelled)
            throw Cancelled{};
    }
    void report(size_t done, size_t total)
    {
        m_fraction = total ? static_cast<double>(done) / static_cast<double>(total) : 0;
        check();
    }

    void cancel() { m_cancelled = true; }
    bool isCancelled() const { return m_cancelled; }
    double fraction() const { return m_fraction; }

private:
    std::atomic<double> m_fraction = 0;
    std::atomic<bool> m_cancelled = false;
};

} // namespace tracefin
