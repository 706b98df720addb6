#pragma once

#include "base/text.h"
#include "output/packing.h"

namespace tracefin::record {

// Numbered as in trace-cmd.dat.v7(5), where a section and the option that points to it share a number.
enum class DatId : uint16_t {
    Options = 0,
    CpuStatistics = 2,
    Buffer = 3,
    Clock = 4,
    Uname = 5,
    CpuCount = 8,
    Version = 9,
    Strings = 15,
    Headers = 16,
    FtraceFormats = 17,
    EventFormats = 18,
    Symbols = 19,
    PrintkFormats = 20,
    TaskNames = 21,
};

struct Section {
    DatId id;
    Packed content;
};

// What a reader needs to know of the traced machine.
struct Machine {
    PageLayout page;
    uint32_t cpuCount = 0;
    std::string clock;
    std::string uname;
    std::vector<Section> sections;
};

struct Chunk {
    uint32_t cpu = 0;
    Duration start{};
    Packed pages;
};

// Where a recording goes: a file, the link to a desktop, or a ring in front of either.
// The calls come one at a time: begin(), any number of the next three, and end().
class Sink {
public:
    virtual ~Sink() = default;

    virtual Result<> begin(Machine machine) = 0;
    virtual Result<> add(Chunk chunk) = 0;
    // Lines of "pid name", which replace the earlier ones.
    virtual Result<> setTaskNames(const std::string& names) = 0;
    // Only with --stream: every CPU's buffer has been emptied since the last such call.
    virtual Result<> endRound() { return {}; }
    // The kernel's statistics, a text for each CPU.
    virtual Result<> end(const Strings& statistics) = 0;
};

} // namespace tracefin::record
