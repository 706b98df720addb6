#include "output/dat_file.h"

#include <sys/stat.h>

#include <cstdio>

namespace tracefin::record {
namespace {

// Enough for the kernel's cache of names many times over. The closed file holds them all in any case.
constexpr size_t kNamesCapacity = size_t{32} * 1024;
constexpr uint64_t kLeastPagesKept = 8;

CpuData placeOf(size_t cpu, Extent contents)
{
    return {static_cast<uint32_t>(cpu), contents.offset,
            contents.size ? contents.size - sizeof(uint32_t) : 0};
}

} // namespace

Result<std::unique_ptr<DatFile>> DatFile::create(const std::string& path, std::optional<uint64_t> cpuLimit)
{
    struct stat status = {};
    if (path == "-" || (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)))
        return fail("cannot write {}: it is not a regular file. Name one with -o.", path);
    return std::make_unique<DatFile>(path, cpuLimit.value_or(UINT64_MAX), TRY(DraftFile::create(path)));
}

DatFile::DatFile(std::string path, uint64_t cpuLimit, std::unique_ptr<DraftFile> file)
    : m_path(std::move(path)), m_cpuLimit(cpuLimit), m_file(std::move(file))
{
}

Result<> DatFile::begin(Machine machine)
{
    m_machine = std::move(machine);
    m_head.emplace(m_machine, "", kNamesCapacity);
    for (uint32_t cpu = 0; cpu < m_machine.cpuCount; ++cpu)
        m_extents.emplace_back(*m_file, m_machine.page,
                               std::max(m_cpuLimit, kLeastPagesKept * m_machine.page.size));
    m_dataOffset = m_head->tableOffset() + m_head->table(std::vector<CpuData>(m_extents.size()), 0).size();

    TRY(m_file->write(0, m_head->takeMetadata()));
    TRY(m_file->reserve(m_dataOffset - m_file->size()));
    TRY(updateTable());
    if (rename(m_path.c_str(), (m_path + ".old").c_str()) < 0 && errno != ENOENT)
        return fail("cannot keep the earlier {0} as {0}.old: {1}", m_path, errnoText());
    TRY(m_file->publish());
    m_published = true;
    return {};
}

Result<> DatFile::add(Chunk chunk)
{
    return m_extents.at(chunk.cpu).append(chunk.pages, [this] { return updateTable(); });
}

Result<> DatFile::setTaskNames(const std::string& names)
{
    m_taskNames = names;
    return m_file->write(m_head->taskNamesOffset(), m_head->taskNames(names));
}

Result<> DatFile::end(const Strings& statistics)
{
    m_statistics = statistics;
    return {};
}

void DatFile::close(Reporter& reporter)
{
    if (!m_published)
        return;
    for (CpuExtent& extent : m_extents)
        extent.abandonMove();
    if (!compact()) {
        reporter.warning(fmt::format("there is no room to write {} again without its holes. "
                                     "It is valid, and takes less space than its length suggests.",
                                     m_path));
        if (auto kept = updateTable().and_then([this] { return m_file->sync(); }); !kept)
            reporter.warning(kept.error());
    }
    reporter.saved(m_path, m_file->size());
}

Result<> DatFile::updateTable()
{
    std::vector<CpuData> cpus;
    cpus.reserve(m_extents.size());
    for (const CpuExtent& extent : m_extents)
        cpus.push_back(placeOf(cpus.size(), extent.contents()));
    return m_file->write(m_head->tableOffset(), m_head->table(cpus, m_file->size() - m_dataOffset));
}

Result<> DatFile::compact()
{
    std::vector<CpuData> cpus;
    for (size_t cpu = 0; cpu < m_extents.size(); ++cpu)
        if (m_extents[cpu].contents().size)
            cpus.push_back(placeOf(cpu, m_extents[cpu].contents()));

    auto tight = TRY(DraftFile::create(m_path));
    DatHead head(m_machine, m_taskNames, m_taskNames.size());
    TRY(tight->write(0, head.takeMetadata()));
    TRY(tight->reserve(head.table(cpus, 0, m_statistics).size()));
    const uint64_t dataOffset = tight->size();
    for (CpuData& data : cpus) {
        data.offset = tight->size();
        TRY(tight->copy(*m_file, m_extents[data.cpu].contents(), data.offset));
    }
    TRY(tight->write(head.tableOffset(), head.table(cpus, tight->size() - dataOffset, m_statistics)));
    TRY(tight->sync());
    TRY(tight->publish());
    m_extents.clear();
    m_file = std::move(tight);
    return {};
}

} // namespace tracefin::record
