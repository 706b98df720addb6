#pragma once

#include "model/store/recording.h"

namespace tracefin::uftrace {

constexpr std::string_view kInfoMagic{"Ftrace!\0", 8};

/// The file `info`: a binary header, then lines of "key:value".
class Info {
public:
    enum Feature : uint64_t {
        Arguments = 1 << 3,
        Results = 1 << 4,
        RelativeSymbols = 1 << 5,
        Events = 1 << 7
    };

    /// Throws Failure.
    explicit Info(std::string content);

    uint32_t version = 0;
    bool bigEndian = false;
    uint32_t longSize = 8;

    bool has(Feature feature) const { return (m_features & feature) != 0; }
    /// What follows `key`, such as "exename:" or "osinfo:kernel=". Empty if no line starts with it.
    std::string_view operator[](std::string_view key) const;
    /// Whether any record may be followed by a payload, so that records cannot be found by counting.
    bool mayHavePayloads() const;
    /// What `uftrace info` shows.
    std::vector<Fact> facts(const std::unordered_map<Pid, RecordedTask>& tasks) const;

private:
    uint64_t m_features = 0;
    std::string m_lines;
};

} // namespace tracefin::uftrace
