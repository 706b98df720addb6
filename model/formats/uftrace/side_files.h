#pragma once

// The streams of a recording other than the threads' calls.

#include "model/base/progress.h"
#include "model/formats/uftrace/source.h"
#include "model/kernel/ring_buffer.h"

#include <map>

namespace tracefin::uftrace {

/// perf-cpuN.dat: when the traced threads were switched, born and named.
class PerfFile final : public Source {
public:
    /// The latest name of each thread.
    using Names = std::map<Pid, std::pair<Timestamp, std::string>>;

    PerfFile(const Folder& folder, std::string name, bool bigEndian, TimeRange plausibleTimes);

    void findChunks(Names& names, const Progress& progress);
    void read(StreamId stream, size_t index, Chunk& into) const override;

private:
    size_t walk(StreamId stream, size_t size, size_t limit, Chunk& chunk) const;

    bool m_bigEndian;
    TimeRange m_plausibleTimes;
};

/// kernel-cpuN.dat: pages of the kernel's ring buffer.
class KernelFile final : public Source {
public:
    KernelFile(const Folder& folder, std::string name, const PageLayout& layout);

    void read(StreamId stream, size_t index, Chunk& into) const override;

private:
    PageLayout m_layout;
};

/// extern.dat: lines of a time and a message, which the user has added.
class ExternalFile final : public Source {
public:
    ExternalFile(const Folder& folder, std::string name, Pid thread);

    void read(StreamId stream, size_t index, Chunk& into) const override;

private:
    Pid m_thread;
};

} // namespace tracefin::uftrace
