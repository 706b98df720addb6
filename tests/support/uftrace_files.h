#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tracefin::testing {

/// A path within tests/data/calls/uftrace.tar.gz, which is unpacked on first use.
std::string uftraceSample(const std::string& name);

/// Writes a recording as uftrace would have, for what no real one has. Its functions are "f0" to "f15".
class UftraceWriter {
public:
    enum Kind : uint64_t { Entry, Exit, Lost };
    struct Record {
        Kind kind = Entry;
        /// From the start of the program.
        uint64_t time = 0;
        uint64_t depth = 0;
        /// For Lost, how many.
        uint64_t function = 0;
    };
    static constexpr uint64_t kStart = 100'000'000'000;
    static constexpr int kFirstPid = 700;

    bool bigEndian = false;
    /// By thread.
    std::vector<std::vector<Record>> records;

    /// Returns the path.
    std::string write(const std::string& name) const;

private:
    std::string bytesOf(uint64_t number, size_t size) const;
};

} // namespace tracefin::testing
