#pragma once

#include "model/store/recording.h"

namespace tracefin::testing {

/// Writes a trace.dat as `tracefin-record --stream` would have sent it, from the description in docs/live.md.
/// The recording must be of a little-endian machine, and have one buffer.
class StreamReplay {
public:
    explicit StreamReplay(const std::string& path);

    /// From the first event to the last.
    TimeRange range() const { return m_range; }
    int64_t eventCount() const { return m_eventCount; }
    /// Starts again from the first event, which then happens at `start`. `speed` 2 halves every duration.
    void rewind(Timestamp start, double speed = 1);

    /// The greeting, the head and the tasks' names.
    std::string begin() const;
    /// The events before `time` that have not been sent yet, and the end of a round.
    std::string roundUpTo(Timestamp time);
    static std::string end();
    /// All of that, in rounds of this length.
    std::string whole(Duration round);

private:
    struct Reader {
        size_t nextChunk = 0;
        size_t nextEvent = 0;
        Chunk chunk;
    };

    std::string pagesUpTo(size_t stream, Timestamp time);

    std::string m_path;
    std::shared_ptr<Recording> m_recording;
    std::vector<Reader> m_readers;
    TimeRange m_range{kMaxTime, kMinTime};
    int64_t m_eventCount = 0;
    Timestamp m_start;
    double m_speed = 1;
};

} // namespace tracefin::testing
