#include "tests/support/dat_builder.h"

#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>

namespace tracefin::testing {
namespace {

using namespace std::string_literals;

constexpr std::array<std::string_view, 8> kEvents{"sched_switch",      "sched_waking",     "sched_wakeup",
                                                  "irq_handler_entry", "irq_handler_exit", "softirq_entry",
                                                  "softirq_exit",      "softirq_raise"};

std::string commOf(int32_t pid, uint32_t cpu, int32_t namesakes)
{
    std::string comm = pid == 0 ? fmt::format("swapper/{}", cpu) : fmt::format("t{}", pid - pid % namesakes);
    comm.resize(16);
    return comm;
}

std::string formatOf(size_t index, const std::vector<std::pair<std::string, uint32_t>>& fields,
                     const std::string& print)
{
    std::string text = fmt::format("name: {}\nID: {}\nformat:\n", kEvents[index], index + 1);
    std::vector<std::pair<std::string, uint32_t>> all{{"unsigned short common_type", 2},
                                                      {"unsigned char common_flags", 1},
                                                      {"unsigned char common_preempt_count", 1},
                                                      {"int common_pid", 4}};
    all.insert(all.end(), fields.begin(), fields.end());
    uint32_t offset = 0;
    for (const auto& [declaration, size] : all) {
        text += fmt::format("\tfield:{};\toffset:{};\tsize:{};\tsigned:{};\n{}", declaration, offset, size,
                            declaration.starts_with("unsigned") ? 0 : 1, offset == 4 ? "\n" : "");
        offset += size;
    }
    return text + "\nprint fmt: " + print + '\n';
}

void alignTo(std::string& file, size_t size)
{
    file.resize((file.size() + size - 1) / size * size);
}

} // namespace

std::string DatBuilder::number(uint64_t value, uint32_t size) const
{
    std::string bytes;
    for (uint32_t index = 0; index < size; ++index)
        bytes += static_cast<char>(value >> 8 * (bigEndian ? size - 1 - index : index));
    return bytes;
}

void DatBuilder::addEvent(const std::string& event, uint32_t cpu, uint64_t time, int32_t pid, uint8_t flags,
                          const std::string& fields)
{
    const auto id = static_cast<uint64_t>(std::ranges::find(kEvents, event) - kEvents.begin()) + 1;
    const std::string payload =
        number(id, 2) + number(flags, 1) + '\0' + number(static_cast<uint32_t>(pid), 4) + fields;
    auto& pages = m_pages[cpu];
    if (pages.empty() || pages.back().entries.size() + payload.size() + 40 > pageSize)
        pages.emplace_back();
    Page& page = pages.back();
    if (page.entries.empty())
        page.start = page.now = time;
    const auto header = [&](uint64_t kind, uint64_t delta) {
        return number(bigEndian ? kind << 27 | delta : delta << 5 | kind, 4);
    };
    constexpr uint64_t kDeltaMask = (1 << 27) - 1;
    const uint64_t delta = time - page.now;
    if (delta > kDeltaMask)
        page.entries += header(30, delta & kDeltaMask) + number(delta >> 27, 4);
    page.entries += header(payload.size() / 4, delta > kDeltaMask ? 0 : delta) + payload;
    page.now = time;
}

DatBuilder DatBuilder::steady()
{
    DatBuilder builder;
    builder.cpuCount = 4;
    for (uint64_t turn = 0; turn < 100'000; ++turn) {
        const uint64_t time = 1'000'000'000 + turn * 1'000'000;
        const auto cpu = static_cast<uint32_t>(turn % builder.cpuCount);
        const Task task{static_cast<int32_t>(100 + cpu)};
        // From another CPU, so that a delay needs the events of two.
        builder.addWakeup("sched_waking", (cpu + 1) % builder.cpuCount, time, 0, task, cpu);
        builder.addSwitch(cpu, time + 10'000, {}, 0, task);
        builder.addSwitch(cpu, time + 1'010'000, task, 1, {});
    }
    return builder;
}

void DatBuilder::addSwitch(uint32_t cpu, uint64_t time, Task previous, int64_t state, Task next)
{
    const auto task = [&](Task each) {
        return commOf(each.pid, cpu, namesakes) + number(static_cast<uint32_t>(each.pid), 4) +
               number(static_cast<uint32_t>(each.priority), 4);
    };
    addEvent("sched_switch", cpu, time, previous.pid, 0,
             task(previous) + number(static_cast<uint64_t>(state), longSize) + task(next));
}

void DatBuilder::addWakeup(const std::string& event, uint32_t cpu, uint64_t time, int32_t waker, Task woken,
                           uint32_t target, uint8_t flags)
{
    addEvent(event, cpu, time, waker, flags,
             commOf(woken.pid, cpu, namesakes) + number(static_cast<uint32_t>(woken.pid), 4) +
                 number(static_cast<uint32_t>(woken.priority), 4) + number(target, 4));
}

void DatBuilder::addInterrupt(const std::string& event, uint32_t cpu, uint64_t time, int32_t pid,
                              int32_t line)
{
    addEvent(event, cpu, time, pid, 0,
             number(static_cast<uint32_t>(line), 4) + (event == "irq_handler_entry" ? "dev\0"s : ""));
}

void DatBuilder::addLoss(uint32_t cpu, uint64_t count)
{
    m_pages[cpu].push_back({.lost = count});
}

std::string DatBuilder::pagesOf(uint32_t cpu) const
{
    std::string bytes;
    for (const Page& page : m_pages.contains(cpu) ? m_pages.at(cpu) : std::vector<Page>()) {
        bytes += number(page.start, 8) + number(page.entries.size() | (page.lost ? 3U << 30 : 0), longSize) +
                 page.entries + number(page.lost, longSize);
        alignTo(bytes, pageSize);
    }
    return bytes;
}

std::vector<std::string> DatBuilder::metadataBlocks() const
{
    const auto sized = [&](const std::string& text) { return number(text.size(), 8) + text; };
    const std::string page = fmt::format("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n\tfield: "
                                         "local_t commit;\toffset:8;\tsize:{};\tsigned:1;\n"
                                         "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n\tfield: "
                                         "char data;\toffset:{};\tsize:{};\tsigned:1;\n",
                                         longSize, 8 + longSize, pageSize - 8 - longSize);
    std::string formats = sized(formatOf(
        0,
        {{"char prev_comm[16]", 16},
         {"pid_t prev_pid", 4},
         {"int prev_prio", 4},
         {"long prev_state", longSize},
         {"char next_comm[16]", 16},
         {"pid_t next_pid", 4},
         {"int next_prio", 4}},
        R"("prev_pid=%d prev_state=%s next_pid=%d", REC->prev_pid, __print_flags(REC->prev_state, "|", )" +
            stateLetters + "), REC->next_pid"));
    for (const size_t index : {1U, 2U})
        formats += sized(
            formatOf(index, {{"char comm[16]", 16}, {"pid_t pid", 4}, {"int prio", 4}, {"int target_cpu", 4}},
                     R"("comm=%s target_cpu=%03d", REC->comm, REC->target_cpu)"));
    formats += sized(formatOf(3, {{"int irq", 4}, {"char name[4]", 4}}, R"("irq=%d", REC->irq)")) +
               sized(formatOf(4, {{"int irq", 4}}, R"("irq=%d", REC->irq)"));
    for (const size_t index : {5U, 6U, 7U})
        formats += sized(formatOf(index, {{"unsigned int vec", 4}}, R"("vec=%u", REC->vec)"));
    return {"header_page\0"s + sized(page) + "header_event\0"s + sized("\ttype_len    :    5 bits\n"),
            number(0, 4),
            number(1, 4) + "sched\0"s + number(kEvents.size(), 4) + formats,
            number(0, 4),
            number(0, 4),
            sized("")};
}

std::string DatBuilder::packed(const std::string& bytes) const
{
    std::string out(2 * bytes.size() + 100, '\0');
    uLongf size = out.size();
    if (compression == "zstd")
        size = ZSTD_compress(out.data(), out.size(), bytes.data(), bytes.size(), 1);
    else
        compress(reinterpret_cast<Bytef*>(out.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()),
                 bytes.size());
    return number(size, 4) + number(bytes.size(), 4) + out.substr(0, size);
}

std::string DatBuilder::build() const
{
    std::string start = fmt::format("\x17\x08\x44tracing{}", version) + '\0' + number(bigEndian, 1) +
                        number(longSize, 1) + number(pageSize, 4);
    return version == 6 ? buildVersion6(std::move(start)) : buildVersion7(std::move(start));
}

std::string DatBuilder::buildVersion6(std::string file) const
{
    for (const std::string& block : metadataBlocks())
        file += block;
    file += number(cpuCount, 4) + "options  \0"s;
    for (const auto& [id, body] : options)
        file += number(id, 2) + number(body.size(), 4) + body;
    file += number(0, 2) + "flyrecord\0"s;
    const size_t table = file.size();
    file.resize(table + size_t{16} * cpuCount);
    for (uint32_t cpu = 0; cpu < cpuCount; ++cpu) {
        alignTo(file, pageSize);
        file.replace(table + size_t{16} * cpu, 16, number(file.size(), 8) + number(pagesOf(cpu).size(), 8));
        file += pagesOf(cpu);
    }
    return file;
}

std::string DatBuilder::buildVersion7(std::string file) const
{
    const bool packs = compression != "none";
    const auto header = [&](uint64_t id, bool isPacked, uint64_t size) {
        return number(id, 2) + number(isPacked, 2) + number(0, 4) + number(size, 8);
    };
    const auto option = [&](uint64_t id, const std::string& body) {
        return number(id, 2) + number(body.size(), 4) + body;
    };
    file += compression + "\0\0"s + number(0, 8);
    const size_t link = file.size() - 8;
    std::string list = option(8, number(cpuCount, 4));
    uint64_t id = 16;
    for (const std::string& block : metadataBlocks()) {
        list += option(id, number(file.size(), 8));
        const std::string content = packs ? packed(block) : block;
        file += header(id++, packs, content.size()) + content;
    }
    for (const auto& [other, body] : options)
        list += option(other, body);

    const size_t buffer = file.size();
    std::string table = number(buffer, 8) + "\0local\0"s + number(pageSize, 4) + number(m_pages.size(), 4);
    file += header(3, packs, 0);
    for (const auto& [cpu, unused] : m_pages) {
        const std::string pages = pagesOf(cpu);
        std::string data = packs ? number((pages.size() / pageSize + 1) / 2, 4) : pages;
        for (size_t at = 0; packs && at < pages.size(); at += size_t{2} * pageSize)
            data += packed(pages.substr(at, size_t{2} * pageSize));
        alignTo(file, pageSize);
        table += number(cpu, 4) + number(file.size(), 8) + number(data.size(), 8);
        file += data;
    }
    file.replace(buffer, 16, header(3, packs, file.size() - buffer - 16));
    file.replace(link, 8, number(file.size(), 8));
    list += option(3, table) + option(0, number(0, 8));
    return file + header(0, false, list.size()) + list;
}

} // namespace tracefin::testing
