#pragma once

// The columns before an event's text. A task's name may hold anything, so each parser finds the time and
// works its way left from there.

#include "model/base/ids.h"
#include "model/formats/text/memo.h"

namespace tracefin::text {

struct LineHead {
    Text instance;
    Text task;
    Pid pid{};
    std::optional<Pid> process;
    std::optional<Cpu> cpu;
    uint8_t flags = 0;
    uint8_t preemptCount = 0;
    Timestamp time;
    /// What the time column holds.
    enum class Clock : uint8_t { Seconds, Relative, Counts, None } clock = Clock::Seconds;
    /// It has the time that perf gives its totals, which `time` cannot hold.
    bool isTotal = false;
    /// The remainder of the line.
    Text rest;
};

// The functions below expect a fresh head. Its columns are overwritten, not cleared.

/// By the columns before the time.
using HeadMemo = Memo<LineHead, 55>;

/// The kernel's and trace-cmd's, in the ordinary and in the latency format. With a memo, the names in `head`
/// are valid until its next use.
bool parseFtraceHead(Text line, LineHead& head, HeadMemo* memo = nullptr);
/// `rest` starts with the period, if there is one, or else the event's name.
bool parsePerfScriptHead(Text line, LineHead& head);

/// Whether a name is as long as the latency format or function_graph cut names to.
constexpr bool mayBeCutShort(Text name)
{
    return name.size() == 7 || name.size() == 8;
}

/// Reads "d.h1." and its longer and shorter forms.
bool parseFlags(Text letters, LineHead& head);
/// Reads "name-123".
bool parseTask(Text column, LineHead& head);

} // namespace tracefin::text
