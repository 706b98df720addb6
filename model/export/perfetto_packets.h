#pragma once

#include "model/export/job.h"
#include "model/formats/perfetto/numbers.h"

#include <protozero/pbf_writer.hpp>

namespace tracefin::exporting {

using Message = protozero::pbf_writer;

inline void addText(Message& message, uint32_t field, std::string_view text)
{
    message.add_string(field, text.data(), text.size());
}

/// Writes the packets of one sequence.
class Packets {
public:
    explicit Packets(Job& job) : m_job(job) {}

    /// `fill` is given the packet.
    template <typename Fill>
    void add(const Fill& fill)
    {
        using perfetto::PacketField;
        m_bytes.clear();
        {
            Message trace(m_bytes);
            Message packet(trace, perfetto::kTracePacket);
            packet.add_uint32(PacketField::Sequence, 1);
            if (std::exchange(m_isFirst, false))
                packet.add_uint32(PacketField::Flags, PacketField::Cleared);
            fill(packet);
        }
        m_job.write(m_bytes);
    }

private:
    Job& m_job;
    std::string m_bytes;
    bool m_isFirst = true;
};

/// The selected events that have a CPU, as Perfetto's recorder would have written them.
void writeFtrace(Job& job, Packets& packets);

} // namespace tracefin::exporting
