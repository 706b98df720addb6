#include "model/formats/tracedat/metadata.h"

#include "model/base/text.h"

#include <fmt/core.h>

namespace tracefin::tracedat {

uint32_t checkedPageSize(uint32_t size)
{
    if (!std::has_single_bit(size) || size < 128 || size > 16 << 20)
        throw Failure(fmt::format("it is damaged: its header gives a page size of {}, which is no power of "
                                  "two from 128 bytes to 16 MiB",
                                  size));
    return size;
}

void Metadata::readBlock(Id id, Cursor& cursor)
{
    if (id == Id::Headers) {
        readHeaders(cursor);
    } else if (id == Id::FtraceFormats) {
        readFormats("ftrace", cursor);
    } else if (id == Id::EventFormats) {
        for (auto systems = cursor.number<uint32_t>(); systems > 0; --systems)
            readFormats(cursor.terminated(), cursor);
    } else if (id == Id::PrintkFormats) {
        m_recording.addPrintkFormats(cursor.sized<uint32_t>());
    } else if (id == Id::CommandLines) {
        addTaskNames(cursor.sized<uint64_t>(), m_recording.tasks);
    }
}

void Metadata::readHeaders(Cursor& cursor)
{
    if (cursor.terminated() != "header_page")
        throw Failure("it is damaged: the description of its pages is missing");
    m_recording.layout.adopt(cursor.sized<uint64_t>());
    cursor.terminated();
    const std::string entryHeader = cursor.sized<uint64_t>();
    if (entryHeader.find("type_len") == std::string::npos && entryHeader.find(" 2 bits") != std::string::npos)
        throw Failure("it comes from a kernel older than 2.6.31, whose ring buffer Tracefin cannot read");
}

void Metadata::readFormats(const std::string& system, Cursor& cursor)
{
    for (auto count = cursor.number<uint32_t>(); count > 0; --count)
        m_recording.addFormat(system, cursor.sized<uint64_t>());
}

void addTaskNames(std::string_view lines, std::unordered_map<Pid, RecordedTask>& tasks)
{
    while (!lines.empty()) {
        std::string_view line = takeUntil(lines, '\n');
        if (const auto pid = parseInteger(takeUntil(line, ' ')); pid && line != "<...>")
            tasks.try_emplace(static_cast<Pid>(*pid), RecordedTask{std::string(line)});
    }
}

void Metadata::readOption(Id id, const std::string& body)
{
    Cursor cursor(body, m_recording.layout.bigEndian);
    const std::string_view text = body.c_str();
    try {
        switch (id) {
        case Id::Date:
        case Id::Offset:
            return m_recording.timeCorrection.addOffset(std::strtoll(body.c_str(), nullptr, 0),
                                                        id == Id::Date ? 1000 : 1);
        case Id::CpuStatistics:
            return readStatistics(text);
        case Id::TraceClock:
            return readClock(text);
        case Id::Uname:
            return readUname(text);
        case Id::CpuCount:
            // gpuvis put something else under this id.
            if (body.size() == 4)
                m_recording.cpuCount = std::clamp(cursor.number<int32_t>(), 0, kMostCpus);
            return;
        case Id::Version:
            return m_recording.facts.push_back({"Recorder", std::string(trimmed(text))});
        case Id::TraceId:
            m_recording.pairing.traceId = cursor.number<uint64_t>();
            return;
        case Id::TimeShift:
            m_recording.pairing.hostId = m_recording.timeCorrection.readGuestShift(cursor);
            return;
        case Id::LastBoot:
            m_recording.lastBoot = text;
            return;
        case Id::Guest:
            return readGuest(cursor);
        case Id::CyclesToNanoseconds:
            return m_recording.timeCorrection.readCycleRate(cursor);
        default:
            return;
        }
    } catch (const Failure&) {
        m_recording.warnings.push_back(
            fmt::format("Option {} is damaged and was skipped; times may be off.", raw(id)));
    }
}

void Metadata::readClock(std::string_view text)
{
    std::string_view chosen = text.find('[') == std::string_view::npos ? text : after(text, "[");
    if (m_recording.clock.empty())
        m_recording.clock = trimmed(takeUntil(chosen, ']'));
}

void Metadata::readStatistics(std::string_view text)
{
    if (std::string_view name = after(text, "Buffer: "); !name.empty())
        m_statisticsInstance = takeUntil(name, '\n');
    const auto count = [&](std::string_view key) {
        return std::clamp(leadingInteger(after(text, key)).value_or(0), int64_t{0}, int64_t{1} << 40);
    };
    if (const auto cpu = leadingInteger(after(text, "CPU:")))
        m_recording.reportedLosses[{m_statisticsInstance, static_cast<Cpu>(*cpu)}] =
            count("\noverrun:") + count("\ndropped events:");
}

void Metadata::readUname(std::string_view text)
{
    takeUntil(text, ' ');
    m_recording.facts.push_back({"Host", std::string(takeUntil(text, ' '))});
    m_recording.kernel = takeUntil(text, ' ');
    m_recording.machine = trimmed(text);
    m_recording.facts.push_back({"Machine", m_recording.machine});
}

void Metadata::readGuest(Cursor& cursor)
{
    m_recording.facts.push_back({"Guest", cursor.terminated()});
    auto& threads = m_recording.pairing.guests[cursor.number<uint64_t>()];
    for (auto count = cursor.number<uint32_t>(); count > 0; --count) {
        const Cpu cpu{cursor.number<int32_t>()};
        threads[cpu] = Pid{cursor.number<int32_t>()};
    }
}

} // namespace tracefin::tracedat
