#include "model/symbols/symbolizer.h"

#include "model/base/failure.h"
#include "model/base/text.h"
#include "model/symbols/kallsyms.h"

#include <fmt/core.h>

namespace tracefin::symbols {
namespace {

using Kind = RecordedObject::Kind;

/// Lines of "START SIZE name", with the numbers in hexadecimal.
SymbolList parseGenerated(std::string_view text)
{
    const auto takeNumber = [](std::string_view& line) {
        const std::string digits(takeUntil(line, ' '));
        return static_cast<uint64_t>(std::strtoull(digits.c_str(), nullptr, 16));
    };
    std::vector<Symbol> symbols;
    while (!text.empty()) {
        std::string_view line = trimmed(takeUntil(text, '\n'));
        const uint64_t start = takeNumber(line);
        const uint64_t size = takeNumber(line);
        if (!line.empty())
            symbols.push_back({start, start + size, line});
    }
    return SymbolList(std::move(symbols));
}

} // namespace

Symbolizer::Symbolizer(const SymbolSources& sources, std::string kallsyms, const RecordedSystem& system)
    : m_system(system), m_finder(sources, system), m_givenKallsyms(std::move(kallsyms))
{
    if (std::error_code ignored;
        !sources.sysroot.empty() && !is_directory(std::filesystem::path(sources.sysroot), ignored))
        throw Failure("the sysroot " + printable(sources.sysroot) + " is no folder.");
    if (!sources.vmlinux.empty() && !ElfFile::open(sources.vmlinux))
        throw Failure("the vmlinux " + printable(sources.vmlinux) + " is missing, or no ELF file.");
    if (!sources.kallsyms.empty() && kallsymsOfBoot(m_givenKallsyms, {}).empty())
        throw Failure("the kallsyms " + printable(sources.kallsyms) +
                      " has no addresses. Copy /proc/kallsyms as root.");
}

Symbolizer::Object& Symbolizer::objectOf(const RecordedObject& recorded)
{
    const auto [entry, isNew] = m_objects.try_emplace(recorded);
    Object& object = entry->second;
    if (isNew && recorded.kind == Kind::Generated) {
        object.generatedText = m_finder.generatedSymbols(recorded.process);
        object.generated = parseGenerated(object.generatedText);
    } else if (isNew) {
        object.files = m_finder.filesOf(recorded);
    }
    return object;
}

Symbolizer::Object& Symbolizer::kernel()
{
    return objectOf({Kind::Kernel, "[kernel.kallsyms]", m_system.kernelBuildId});
}

const std::string& Symbolizer::kallsyms()
{
    if (m_kallsyms)
        return *m_kallsyms;
    ElfFile* const vmlinux = kernel().files.fullest();
    if (vmlinux && m_system.anchorAddress == 0)
        m_kernelShift = 0;
    else if (const auto anchor = vmlinux ? vmlinux->addressOf(m_system.anchorName) : std::nullopt)
        m_kernelShift = m_system.anchorAddress - *anchor;
    m_kallsyms = kallsymsOfBoot(m_givenKallsyms.empty() ? m_finder.kallsyms() : m_givenKallsyms, m_system);
    if (m_kallsyms->empty() && vmlinux && m_kernelShift)
        m_kallsyms = kallsymsOf(*vmlinux, *m_kernelShift);
    return *m_kallsyms;
}

std::vector<StackFrame> Symbolizer::framesIn(Object& object, std::optional<uint64_t> address)
{
    if (!address)
        return {};
    if (!object.debugInfo)
        object.debugInfo.emplace(object.files.fullest()->dwarf());
    std::vector<StackFrame> frames = object.debugInfo->framesAt(*address);
    if (const Symbol* symbol = object.files.fullest()->functions().find(*address)) {
        frames.resize(std::max<size_t>(frames.size(), 1));
        frames.back().function = demangled(symbol->name);
    }
    return frames.empty() || frames.back().function.empty() ? std::vector<StackFrame>() : frames;
}

std::vector<StackFrame> Symbolizer::kernelFrames(const Mapping& mapping, uint64_t address, bool isReturn)
{
    if (!m_kernelSymbols) {
        m_kernelSymbols.emplace(kallsyms());
        m_kernelCodeEnd =
            std::max(m_kernelSymbols->addressOf("_etext"), m_kernelSymbols->addressOf("_einittext"));
    }
    const RecordedObject& recorded = m_system.objects[mapping.object];
    const KernelSymbols::Symbol symbol = m_kernelSymbols->find(address);
    // A kernel's stack also has the addresses at which interrupts came, often the very start of a function.
    const uint64_t place = address - (isReturn && symbol.address != address ? 1 : 0);
    std::vector<StackFrame> frames;
    if (recorded.kind == Kind::Kernel && m_kernelShift)
        frames = framesIn(kernel(), place - *m_kernelShift);
    else if (Object& module = objectOf(recorded); recorded.kind == Kind::Module && module.files.fullest())
        frames = framesIn(module, module.files.fullest()->addressOf(mapping, place));
    // kallsyms has no sizes, so its last name would stand for all that follows.
    const bool isPastCode = recorded.kind == Kind::Kernel && mapping.start != 0 && m_kernelCodeEnd != 0 &&
                            address >= m_kernelCodeEnd;
    if (frames.empty() && !symbol.name.empty() && symbol.address >= mapping.start && !isPastCode)
        frames.push_back({demangled(symbol.name)});
    return frames;
}

std::vector<StackFrame> Symbolizer::framesAt(const Mapping& mapping, uint64_t address, bool isReturn)
{
    const RecordedObject& recorded = m_system.objects[mapping.object];
    if (recorded.kind == Kind::KernelFunction)
        return {{.function = recorded.path, .object = "[kernel.kallsyms]", .isKernel = true}};
    Object& object = objectOf(recorded);
    const uint64_t place = address - (isReturn ? 1 : 0);
    std::vector<StackFrame> frames;
    if (recorded.isInKernel())
        frames = kernelFrames(mapping, address, isReturn);
    else if (object.files.layout())
        frames = framesIn(object, object.files.layout()->addressOf(mapping, place));
    else if (const Symbol* symbol = object.generated.find(place))
        frames.push_back({std::string(symbol->name)});

    if (frames.empty()) {
        ++object.unnamedCount;
        return {StackFrame::unnamed(recorded.path, mapping.offsetOf(address), recorded.isInKernel())};
    }
    for (StackFrame& frame : frames) {
        frame.object = recorded.path;
        frame.isKernel = recorded.isInKernel();
    }
    return frames;
}

std::optional<UnwindRule> Symbolizer::unwindRuleAt(const Mapping& mapping, uint64_t address)
{
    const Object& object = objectOf(m_system.objects[mapping.object]);
    const auto place =
        object.files.layout() ? object.files.layout()->addressOf(mapping, address) : std::nullopt;
    if (!place)
        return std::nullopt;
    auto rule = UnwindRule::at(object.files.layout()->exceptionFrames(), *place);
    return rule ? rule : UnwindRule::at(object.files.fullest()->debugFrames(), *place);
}

/// A kallsyms has no build id. But perf ends the kernel's mapping at one of two symbols, unless it is so old
/// that it ends it at the edge of a page.
bool Symbolizer::doubtsKallsyms() const
{
    constexpr uint64_t kPage = 4096;
    const uint64_t end = m_system.kernelEnd;
    if (!m_kernelSymbols || m_kernelShift || m_system.anchorAddress == 0 || (end + 1) % kPage <= 1)
        return false;
    const uint64_t codeEnd = m_kernelSymbols->addressOf("_etext");
    return codeEnd != 0 && codeEnd != end && m_kernelSymbols->addressOf("_edata") != end;
}

std::vector<MissingSymbols> Symbolizer::missing() const
{
    using Reason = MissingSymbols::Reason;
    std::multimap<size_t, MissingSymbols, std::greater<>> ranked;
    for (const auto& [recorded, object] : m_objects) {
        // Even with all symbols, some addresses lie between functions, as those of the PLT do.
        const bool hasSymbols = (object.files.fullest() && !object.files.fullest()->isStripped()) ||
                                !object.generated.all().empty() ||
                                (recorded.kind == Kind::Kernel && m_kallsyms && !m_kallsyms->empty());
        if (object.unnamedCount == 0 || hasSymbols)
            continue;
        const std::string& rejected = object.files.rejected;
        ranked.emplace(object.unnamedCount,
                       MissingSymbols{recorded.kind == Kind::Generated
                                          ? fmt::format("/tmp/perf-{}.map", raw(recorded.process))
                                          : recorded.path,
                                      recorded.buildId,
                                      object.files.fullest() ? Reason::Stripped
                                      : rejected.empty()     ? Reason::NotFound
                                                             : Reason::OtherBuild,
                                      object.files.fullest() ? object.files.fullest()->path() : rejected,
                                      recorded.isInKernel()});
    }
    std::vector<MissingSymbols> list;
    for (auto& [count, each] : ranked)
        list.push_back(std::move(each));
    return list;
}

} // namespace tracefin::symbols
