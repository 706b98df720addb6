#pragma once

#include "output/sink.h"

namespace tracefin::record {

struct CpuData {
    uint32_t cpu = 0;
    uint64_t offset = 0;
    uint64_t size = 0; // without the count of chunks at `offset`, as trace-cmd records it
};

// The two parts of a version 7 trace.dat that come before the CPUs' data:
//
//     metadata: file header, formats, symbols, task names, strings
//     table:    the options with the place of each CPU's data, and the header of the section that holds it
//
// trace-cmd puts the table last. Here it has a fixed place ahead of the data, so it can be kept up to date.
class DatHead {
public:
    // The names' section is padded with zeros to `namesCapacity`.
    DatHead(const Machine& machine, const std::string& taskNames, size_t namesCapacity);

    // The caller writes it once, so it is handed over rather than kept.
    std::string takeMetadata() { return std::move(m_metadata); }

    uint64_t taskNamesOffset() const { return m_taskNamesOffset; }
    // What to write there: as many whole lines as fit.
    std::string taskNames(std::string_view names) const;

    uint64_t tableOffset() const { return m_tableOffset; }
    // Its length depends on the number of CPUs and on the statistics alone.
    std::string table(const std::vector<CpuData>& cpus, uint64_t dataSize,
                      const Strings& statistics = {}) const;

private:
    std::string m_clock;
    uint32_t m_pageSize;
    size_t m_namesCapacity;
    std::string m_metadata;
    std::string m_fixedOptions;
    uint64_t m_taskNamesOffset = 0;
    uint64_t m_tableOffset = 0;
};

} // namespace tracefin::record
