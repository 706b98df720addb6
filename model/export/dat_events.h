#pragma once

#include "model/export/job.h"
#include "model/kernel/ring_buffer.h"

namespace tracefin::exporting {

/// Builds binary data in either byte order.
struct Binary {
    bool bigEndian = false;
    std::string bytes;

    void number(uint64_t value, size_t size)
    {
        bytes.resize(bytes.size() + size);
        set(bytes.size() - size, value, size);
    }
    void set(size_t offset, uint64_t value, size_t size)
    {
        const uint64_t ordered = bigEndian ? __builtin_bswap64(value << (64 - 8 * size)) : value;
        std::memcpy(&bytes[offset], &ordered, size);
    }
    void sized(std::string_view text, size_t size)
    {
        number(text.size(), size);
        bytes += text;
    }
    void terminated(std::string_view text) { bytes.append(text).append(1, '\0'); }
};

/// Gives events the binary form of a kernel's, and the texts that describe it.
class DatEvents {
public:
    virtual ~DatEvents() = default;

    virtual PageLayout layout() const = 0;
    /// With the common fields. It is valid until the next call.
    virtual Bytes payloadOf(const Event& event) = 0;
    virtual std::string systemOf(const EventType& type) const = 0;
    virtual std::string formatOf(const EventType& type) const = 0;
    // These two are asked for after the last payload.
    virtual std::string kallsyms() const { return {}; }
    virtual std::string printkFormats() const { return {}; }
};

/// A kernel's own events are copied as they are. Those of text and Perfetto are given a layout.
std::unique_ptr<DatEvents> datEventsOf(const Job& job);

} // namespace tracefin::exporting
