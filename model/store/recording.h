#pragma once

// What a reader gives to the rest of Tracefin: a file, seen as streams of chunks.
//
// A stream is what one writer produced, usually the ring buffer of one CPU. It must be in time order; nothing
// is assumed about the order between streams. A chunk is a run of a stream's events, such as a few pages of
// that buffer. Each must decode without the ones before it, and give the same events every time, because
// chunks are read on every core during the load, and again whenever a payload is needed.

#include "model/store/schema.h"

#include <map>
#include <unordered_map>

namespace tracefin {

constexpr size_t kMostStreams = 0xffff;
constexpr int32_t kMostCpus = 8192;

/// A time-ordered run of events: one CPU of one buffer instance, or one thread.
struct StreamInfo {
    std::optional<Cpu> cpu;
    /// Empty for the top buffer.
    std::string instance;
    size_t chunkCount = 0;
    /// The total that the kernel counted, which covers gaps that have no count of their own.
    int64_t reportedLoss = 0;
    /// The file ends before the stream does.
    bool cutShort = false;
};

struct RecordedTask {
    std::string name;
    std::optional<Pid> process;
    /// When it was in a list of the machine's threads. Without that, this is the pid's last holder.
    std::optional<Timestamp> listedAt;
};

/// Something to show to a person. Code must not look one up by its name, which may be reworded.
struct Fact {
    std::string name;
    std::string value;
};

/// What ties a virtual machine's recording to its host's.
struct Pairing {
    uint64_t traceId = 0;
    /// Of a guest: the host whose clock its times have been moved to.
    std::optional<uint64_t> hostId;
    /// Of a host: for each guest's trace id, the thread that runs each virtual CPU.
    std::map<uint64_t, std::map<Cpu, Pid>> guests;
};

/// An opened file of any format, as the rest of Tracefin sees it. A reader fills in the members and supplies
/// the two functions; all of it is then used from many threads, read-only.
class Recording {
public:
    virtual ~Recording() = default;

    /// Damage is reported in the chunk, not thrown.
    virtual void read(StreamId stream, size_t index, Chunk& into) const = 0;
    /// Appends the event's text, as in the "info" column. The default is "name=value" for each field.
    virtual void print(const Event& event, std::string& out) const;
    /// The function that holds an address; empty if that is not known.
    virtual std::string_view symbol(uint64_t /*address*/) const { return {}; }

    std::string format;
    /// The release, such as "6.1.0-59-amd64", if it is known.
    std::string kernel;
    std::string clock;
    /// False for clocks that count cycles or events.
    bool clockIsNanoseconds = true;
    /// Of the machine; some may have no events.
    int32_t cpuCount = 0;
    std::vector<Fact> facts;
    std::vector<std::string> warnings;
    Pairing pairing;

    Schema schema;
    /// The `print fmt` of sched_switch, which says what the bits of `prev_state` mean.
    std::string switchPrintFormat;
    /// Events of equal time and tie come in the order of this list.
    std::vector<StreamInfo> streams;
    std::unordered_map<Pid, RecordedTask> tasks;
    /// Those whose pids were listed again later, in another process.
    std::vector<std::pair<Pid, RecordedTask>> earlierTasks;
    /// The gaps are not the kernel's doing, and the warnings give their cause.
    bool explainsGaps = false;
    /// If not empty, a summary counts only these as events, as the format's own tools do.
    std::vector<TypeId> countedTypes;
    /// As `uname -m` prints it, if it is known. It says what the numbers of system calls mean.
    std::string machine;
    /// The path of the executable, if this is a recording of one program.
    std::string program;
};

} // namespace tracefin
