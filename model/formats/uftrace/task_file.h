#pragma once

#include "model/base/progress.h"
#include "model/formats/uftrace/event_types.h"
#include "model/formats/uftrace/source.h"
#include "model/formats/uftrace/values.h"

namespace tracefin::uftrace {

/// What all task files need to be understood.
struct Dictionary {
    bool bigEndian = false;
    /// A record with a time outside of this is damaged.
    TimeRange plausibleTimes;
    const Processes& processes;
    const Callees& callees;
    const ValueReader& values;
    const EventTypes& types;
};

/// TID.dat: the calls of one thread.
class TaskFile final : public Source {
public:
    TaskFile(const Folder& folder, std::string name, Pid thread, const Dictionary& dictionary);

    /// Where payloads may lie between the records, this has to walk the whole file.
    /// Returns a warning if it met damage.
    std::optional<std::string> findChunks(bool mayHavePayloads, size_t mostChunks, const Progress& progress);
    void read(StreamId stream, size_t index, Chunk& into) const override;

private:
    Pid m_thread;
    Dictionary m_dictionary;
};

} // namespace tracefin::uftrace
