#include "kernel/metadata.h"

#include "output/bytes.h"

#include <fcntl.h>
#include <sys/utsname.h>

namespace tracefin::record {
namespace {

Result<std::string> formatList(const Strings& paths)
{
    ByteWriter list;
    list.u32(paths.size());
    for (const std::string& path : paths)
        list.sized64(TRY(readFile(path)));
    return list.take();
}

Result<std::string> eventFormats(const Tracefs& top, const EventSelection& events)
{
    std::map<std::string, Strings> systems;
    for (const auto& [event, filter] : events)
        systems[event.substr(0, event.find(':'))].push_back(top.path(eventFile(event, "format")));

    ByteWriter formats;
    formats.u32(systems.size());
    for (const auto& [system, paths] : systems)
        formats.terminated(system).raw(TRY(formatList(paths)));
    return formats.take();
}

// kallsyms can be larger than all else that the recorder holds, and its length, which must come first, is
// known last. But zstd frames may be joined, so each piece is packed alone and the length goes in front.
Packed symbols(Packer& packer, Reporter& reporter)
{
    constexpr size_t kPiece = size_t{256} * 1024;
    Packed text;
    if (const auto file = openFile("/proc/kallsyms", O_RDONLY)) {
        for (std::string piece; !(piece = readUpTo(*file, kPiece).value_or("")).empty();) {
            text.unpackedSize += static_cast<uint32_t>(piece.size());
            text.bytes += packer.pack(piece).bytes;
        }
    }
    if (text.unpackedSize == 0)
        reporter.warning("/proc/kallsyms cannot be read, so functions will show as addresses");
    const Packed length = packer.pack(ByteWriter().u32(text.unpackedSize).take());
    return {length.unpackedSize + text.unpackedSize, length.bytes + text.bytes};
}

std::string systemName()
{
    utsname name{};
    uname(&name);
    return fmt::format("{} {} {} {}", name.sysname, name.nodename, name.release, name.machine);
}

} // namespace

Result<PageLayout> parsePageLayout(std::string_view header)
{
    const auto of = [header](std::string_view field, std::string_view label) {
        const std::string_view line = header.substr(std::min(header.find(field), header.size()));
        return static_cast<uint32_t>(countAfter(line, label).value_or(0));
    };
    const PageLayout page{of(" data;", "offset:") + of(" data;", "size:"), of(" commit;", "size:")};
    if (!std::has_single_bit(page.size) || page.size < 1024 || (page.longSize != 4 && page.longSize != 8))
        return fail("events/header_page describes a kind of ring buffer that this recorder does not know");
    return page;
}

Result<Machine> describeMachine(const Tracefs& top, const Tracefs& buffer, const EventSelection& events,
                                Reporter& reporter)
{
    const std::string pageHeader = TRY(buffer.read("events/header_page"));
    ByteWriter headers;
    headers.terminated("header_page").sized64(pageHeader);
    headers.terminated("header_event").sized64(TRY(buffer.read("events/header_event")));

    Machine machine{TRY(parsePageLayout(pageHeader)), buffer.cpus().back() + 1, buffer.currentClock(),
                    systemName()};
    Packer packer;
    const auto add = [&](DatId id, const std::string& content) {
        machine.sections.push_back({id, packer.pack(content)});
    };
    add(DatId::Headers, headers.take());
    add(DatId::FtraceFormats, TRY(formatList(expandGlob(top.path("events/ftrace/*/format")))));
    add(DatId::EventFormats, TRY(eventFormats(top, events)));
    machine.sections.push_back({DatId::Symbols, symbols(packer, reporter)});
    add(DatId::PrintkFormats, ByteWriter().sized32(top.read("printk_formats").value_or("")).take());
    return machine;
}

} // namespace tracefin::record
