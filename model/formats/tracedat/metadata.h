#pragma once

#include "model/formats/tracedat/dat_recording.h"

namespace tracefin::tracedat {

/// Options, and in version 7 also the sections that they point to.
enum class Id : uint16_t {
    Done = 0,
    Date = 1,
    CpuStatistics = 2,
    Buffer = 3,
    TraceClock = 4,
    Uname = 5,
    Offset = 7,
    CpuCount = 8,
    Version = 9,
    TraceId = 11,
    TimeShift = 12,
    Guest = 13,
    CyclesToNanoseconds = 14,
    Headers = 16,
    FtraceFormats = 17,
    EventFormats = 18,
    Kallsyms = 19,
    PrintkFormats = 20,
    CommandLines = 21,
    BufferText = 22,
    LastBoot = 24,
};

/// Reads the blocks and options that both versions spell alike.
class Metadata {
public:
    explicit Metadata(DatRecording& recording) : m_recording(recording) {}

    /// One of the blocks from Headers to CommandLines, other than Kallsyms.
    void readBlock(Id id, Cursor& cursor);
    /// Passes over ids that it does not know, and warns of an option that is damaged.
    void readOption(Id id, const std::string& body);
    /// From the text of `trace_clock`, or a bare name.
    void readClock(std::string_view text);

private:
    void readHeaders(Cursor& cursor);
    void readFormats(const std::string& system, Cursor& cursor);
    void readStatistics(std::string_view text);
    void readUname(std::string_view text);
    void readGuest(Cursor& cursor);

    DatRecording& m_recording;
    /// Statistics follow a line that names their instance.
    std::string m_statisticsInstance;
};

/// From the text of `saved_cmdlines`.
void addTaskNames(std::string_view lines, std::unordered_map<Pid, RecordedTask>& tasks);

/// Throws Failure unless it is a power of two that a kernel could have used.
uint32_t checkedPageSize(uint32_t size);

/// Each starts after the file's header, and fills in the recording and the places of its CPUs' data.
void readVersion6(DatRecording& recording, Cursor& cursor);
void readVersion7(DatRecording& recording, Cursor& cursor);

} // namespace tracefin::tracedat
