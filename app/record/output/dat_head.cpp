#include "output/dat_head.h"

#include "output/bytes.h"

#include <zstd.h>

#include <array>

namespace tracefin::record {
namespace {

constexpr uint16_t kPlain = 0;
constexpr uint16_t kCompressed = 1;
constexpr size_t kSectionHeaderSize = 16;

constexpr std::array<std::pair<DatId, std::string_view>, 9> kDescriptions = {{
    {DatId::Headers, "headers"},
    {DatId::FtraceFormats, "ftrace formats"},
    {DatId::EventFormats, "event formats"},
    {DatId::Symbols, "kallsyms"},
    {DatId::PrintkFormats, "printk formats"},
    {DatId::TaskNames, "task names"},
    {DatId::Strings, "strings"},
    {DatId::Options, "options"},
    {DatId::Buffer, "events"},
}};

// The contents of the strings section, up to the description of `last`.
std::string descriptionsBefore(std::optional<DatId> last)
{
    ByteWriter strings;
    for (const auto& [id, description] : kDescriptions) {
        if (id == last)
            break;
        strings.terminated(description);
    }
    return strings.take();
}

std::string sectionHeader(DatId id, uint16_t flags, uint64_t size)
{
    return ByteWriter()
        .u16(static_cast<uint16_t>(id))
        .u16(flags)
        .u32(descriptionsBefore(id).size())
        .u64(size)
        .take();
}

std::string section(DatId id, uint16_t flags, std::string_view content)
{
    return sectionHeader(id, flags, content.size()).append(content);
}

std::string option(DatId id, std::string_view content)
{
    return ByteWriter().u16(static_cast<uint16_t>(id)).sized32(content).take();
}

std::string textOption(DatId id, std::string_view text)
{
    return option(id, ByteWriter().terminated(text).take());
}

std::string offsetOption(DatId id, uint64_t offset)
{
    return option(id, ByteWriter().u64(offset).take());
}

std::string fileHeader(uint32_t pageSize, uint64_t optionsOffset)
{
    ByteWriter header;
    header.raw("\x17\x08\x44tracing").terminated("7");
    header.u8(std::endian::native == std::endian::big).u8(sizeof(long)).u32(pageSize);
    return header.terminated("zstd").terminated(ZSTD_versionString()).u64(optionsOffset).take();
}

} // namespace

DatHead::DatHead(const Machine& machine, const std::string& taskNames, size_t namesCapacity)
    : m_clock(machine.clock),
      m_pageSize(machine.page.size),
      m_namesCapacity(namesCapacity),
      m_metadata(fileHeader(m_pageSize, 0))
{
    for (const Section& each : machine.sections) {
        m_fixedOptions += offsetOption(each.id, m_metadata.size());
        m_metadata += section(each.id, kCompressed, each.content.stored());
    }
    m_fixedOptions += offsetOption(DatId::TaskNames, m_metadata.size());
    m_taskNamesOffset = m_metadata.size() + kSectionHeaderSize;
    std::string names = this->taskNames(taskNames);
    names.resize(sizeof(uint64_t) + namesCapacity);
    m_metadata += section(DatId::TaskNames, kPlain, names);
    m_metadata += section(DatId::Strings, kCompressed, Packer().pack(descriptionsBefore({})).stored());

    m_tableOffset = m_metadata.size();
    const std::string header = fileHeader(m_pageSize, m_tableOffset);
    std::ranges::copy(header, m_metadata.begin());

    m_fixedOptions += textOption(DatId::Clock, fmt::format("[{}]", machine.clock));
    m_fixedOptions += textOption(DatId::Uname, machine.uname);
    m_fixedOptions += textOption(DatId::Version, "tracefin-record " TRACEFIN_RECORD_VERSION);
    m_fixedOptions += option(DatId::CpuCount, ByteWriter().u32(machine.cpuCount).take());
}

std::string DatHead::taskNames(std::string_view names) const
{
    if (names.size() > m_namesCapacity)
        names = names.substr(0, names.substr(0, m_namesCapacity).rfind('\n') + 1);
    return ByteWriter().sized64(names).take();
}

std::string DatHead::table(const std::vector<CpuData>& cpus, uint64_t dataSize,
                           const Strings& statistics) const
{
    const auto options = [&](uint64_t dataSectionOffset) {
        // The buffer has no name, whatever instance recorded it: other tools then show it as the main one.
        ByteWriter buffer;
        buffer.u64(dataSectionOffset).terminated("").terminated(m_clock).u32(m_pageSize).u32(cpus.size());
        for (const CpuData& data : cpus)
            buffer.u32(data.cpu).u64(data.offset).u64(data.size);

        std::string all = m_fixedOptions;
        for (const std::string& text : statistics)
            all += textOption(DatId::CpuStatistics, text);
        all += option(DatId::Buffer, buffer.take());
        all += offsetOption(DatId::Options, 0);
        return section(DatId::Options, kPlain, all);
    };
    return options(m_tableOffset + options(0).size()) + sectionHeader(DatId::Buffer, kCompressed, dataSize);
}

} // namespace tracefin::record
