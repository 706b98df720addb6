#pragma once

#include "base/reporter.h"
#include "output/cpu_extent.h"
#include "output/dat_head.h"

namespace tracefin::record {

// Writes a trace.dat that is valid after every call, so that a kill, a full disk or a broken link leaves a
// file that any reader opens. While it grows it has holes (see CpuExtent); close() writes it again without
// them.
class DatFile : public Sink {
public:
    // Checks that `path` can be written, but leaves a file of that name alone until begin() renames it to
    // "path.old". `cpuLimit` bounds the bytes kept for each CPU.
    static Result<std::unique_ptr<DatFile>> create(const std::string& path, std::optional<uint64_t> cpuLimit);
    DatFile(std::string path, uint64_t cpuLimit, std::unique_ptr<DraftFile> file);

    Result<> begin(Machine machine) override;
    Result<> add(Chunk chunk) override;
    Result<> setTaskNames(const std::string& names) override;
    Result<> end(const Strings& statistics) override;

    // Finishes the file with whatever has arrived, even without end().
    void close(Reporter& reporter);

private:
    Result<> updateTable();
    Result<> compact();

    std::string m_path;
    uint64_t m_cpuLimit;
    std::unique_ptr<DraftFile> m_file;
    Machine m_machine;
    std::optional<DatHead> m_head;
    std::vector<CpuExtent> m_extents;
    uint64_t m_dataOffset = 0;
    std::string m_taskNames;
    Strings m_statistics;
    bool m_published = false;
};

} // namespace tracefin::record
