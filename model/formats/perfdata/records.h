#pragma once

// The layout of perf's records, as perf_event_open(2) and perf's description of its file give it.

#include "model/base/bytes.h"
#include "model/base/ids.h"
#include "model/base/time.h"

#include <unordered_map>
#include <vector>

namespace tracefin::perfdata {

enum class RecordType : uint32_t {
    Mmap = 1,
    Lost = 2,
    Comm = 3,
    Exit = 4,
    Throttle = 5,
    Fork = 7,
    Sample = 9,
    Mmap2 = 10,
    LostSamples = 13,
    Switch = 14,
    CpuSwitch = 15,
    KernelSymbol = 17,
    DeferredChain = 22,
    // From here on they are perf's own, and have no trailer.
    Attribute = 64,
    TracingData = 66,
    BuildId = 67,
    HardwareTrace = 71,
    EventUpdate = 78,
    Feature = 80,
    Compressed = 81,
    AlignedCompressed = 83,
};

enum class CpuMode : uint8_t { Unknown, Kernel, User, Hypervisor, GuestKernel, GuestUser };

/// Reads a record's body. Past the end it gives zeros, and is then `isShort`.
class Reader {
public:
    Reader(Bytes bytes, bool bigEndian) : m_rest(bytes), m_bigEndian(bigEndian) {}

    Bytes take(uint64_t size)
    {
        m_isShort |= size > m_rest.size();
        const Bytes taken = m_rest.first(m_isShort ? 0 : size);
        m_rest = m_rest.subspan(taken.size());
        return taken;
    }
    Bytes takeWords(uint64_t count) { return take(8 * std::min<uint64_t>(count, UINT32_MAX)); }
    template <typename Number = uint64_t>
    Number number()
    {
        const Bytes bytes = take(sizeof(Number));
        return bytes.empty() ? Number{} : load<Number>(bytes.data(), m_bigEndian);
    }
    Pid pid() { return Pid{number<int32_t>()}; }
    /// All that is left, up to a terminator.
    std::string_view text() const { return asText(m_rest).substr(0, asText(m_rest).find('\0')); }

    Bytes rest() const { return m_rest; }
    bool isShort() const { return m_isShort; }

private:
    Bytes m_rest;
    bool m_bigEndian;
    bool m_isShort = false;
};

struct Record {
    static constexpr size_t kHeadSize = 8;
    /// The meaning of these bits of `misc` goes by the type.
    enum Flag : uint16_t {
        IsData = 1 << 13,
        IsExec = 1 << 13,
        IsSwitchOut = 1 << 13,
        IsPreempted = 1 << 14,
        HasBuildId = 1 << 14,
        HasBuildIdSize = 1 << 15,
        WasFiltered = 1 << 15,
    };

    RecordType type{};
    uint16_t misc = 0;
    Bytes body;
    bool bigEndian = false;

    /// Empty unless `bytes` begin with a whole record.
    static std::optional<Record> at(Bytes bytes, bool bigEndian)
    {
        const size_t size = bytes.size() < kHeadSize ? 0 : load<uint16_t>(&bytes[6], bigEndian);
        if (size < kHeadSize || size > bytes.size())
            return std::nullopt;
        return Record{RecordType{load<uint32_t>(bytes.data(), bigEndian)},
                      load<uint16_t>(&bytes[4], bigEndian), bytes.subspan(kHeadSize, size - kHeadSize),
                      bigEndian};
    }

    size_t size() const { return kHeadSize + body.size(); }
    bool has(Flag flag) const { return (misc & flag) != 0; }
    CpuMode mode() const { return static_cast<CpuMode>(misc & 7); }
    Reader reader() const { return {body, bigEndian}; }
};

/// How one event was set up: struct perf_event_attr. Members newer than these are passed over.
struct Attribute {
    enum Part : uint64_t {
        Ip = 1 << 0,
        Tid = 1 << 1,
        Time = 1 << 2,
        Address = 1 << 3,
        Counters = 1 << 4,
        Chain = 1 << 5,
        Id = 1 << 6,
        Processor = 1 << 7,
        Period = 1 << 8,
        StreamId = 1 << 9,
        Raw = 1 << 10,
        Branches = 1 << 11,
        UserRegisters = 1 << 12,
        UserStack = 1 << 13,
        Identifier = 1 << 16,
    };

    static Attribute parse(Bytes bytes, bool bigEndian);

    bool has(Part part) const { return (parts & part) != 0; }
    bool isTracepoint() const;
    /// For a file that does not name its events.
    std::string usualName() const;

    uint32_t type = 0;
    uint64_t config = 0;
    /// 1 if it was sampled at a frequency.
    uint64_t period = 1;
    uint64_t parts = 0;
    uint64_t counterFormat = 0;
    uint64_t branchFormat = 0;
    uint64_t registerMask = 0;
    bool isInherited = false;
    /// Records other than samples end with who wrote them, and when.
    bool hasTrailer = false;
    std::optional<int32_t> clock;
    std::string name;
};

/// Who wrote a record, where and when.
struct Origin {
    Pid process{-1};
    Pid thread{-1};
    uint64_t time = 0;
    std::optional<Cpu> cpu;
};

struct Sample : Origin {
    struct Counter {
        uint64_t id = 0;
        uint64_t value = 0;
    };

    const Attribute* attribute = nullptr;
    uint64_t ip = 0;
    uint64_t address = 0;
    uint64_t period = 1;
    std::vector<Counter> counters;
    /// These three are 64-bit words in the file's byte order.
    Bytes chain;
    /// Only if they are the processor's record of calls: from, to and flags for each.
    Bytes calls;
    Bytes registers;
    bool is32Bit = false;
    Bytes stack;
    Bytes payload;
};

/// The events of a file. The ids in its records say which one each is of.
class Attributes {
public:
    /// Throws Failure if there are too many.
    void add(Attribute attribute, Bytes ids, bool bigEndian);
    std::vector<Attribute>& all() { return m_all; }
    const std::vector<Attribute>& all() const { return m_all; }
    std::optional<size_t> indexOf(uint64_t id) const;

    /// False if it is damaged, or of no known event.
    bool parse(const Record& record, Sample& into) const;
    /// For the kernel's other records.
    Origin originOf(const Record& record) const;

private:
    const Attribute* attributeOf(const Record& record) const;

    std::vector<Attribute> m_all;
    std::unordered_map<uint64_t, size_t> m_indices;
};

} // namespace tracefin::perfdata
