#pragma once

#include "model/formats/perfetto/survey.h"

namespace tracefin::perfetto {

/// Writes the stack samples of one piece, as the reader of perf.data does.
class SampleReader {
public:
    SampleReader(StackTable& stacks, EventWriter& out, Troubles& troubles)
        : m_stacks(stacks), m_out(out), m_troubles(troubles)
    {
    }

    void read(Text message, Timestamp time, const PacketContext& context);

private:
    uint32_t stackOf(uint64_t id, const PacketContext& context);

    StackTable& m_stacks;
    EventWriter& m_out;
    Troubles& m_troubles;
    /// By where the texts lie that a frame is made of, since an id may be given a new meaning.
    std::map<std::array<const char*, 3>, uint32_t> m_frames;
    std::vector<uint64_t> m_frameIds;
};

} // namespace tracefin::perfetto
