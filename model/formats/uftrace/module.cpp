#include "model/formats/uftrace/module.h"

#include "model/base/text.h"

#include <algorithm>
#include <charconv>

namespace tracefin::uftrace {

uint64_t leadingHex(std::string_view text)
{
    uint64_t number = 0;
    std::from_chars(text.begin(), text.end(), number, 16);
    return number;
}

Module::Module(const Folder& folder, std::string path)
    : m_folder(folder), m_path(std::move(path)), m_name(m_path.substr(m_path.rfind('/') + 1))
{
}

/// Modules of equal name get files like "libc.so-1f3a.sym", whose header has the path.
std::string Module::fileStem() const
{
    const auto& names = m_folder.names();
    for (auto name = names.lower_bound(m_name + '-'); name != names.end() && name->starts_with(m_name + '-');
         ++name) {
        if (name->ends_with(".sym") &&
            m_folder.text(*name).find("# path name: " + m_path + '\n') != std::string::npos)
            return name->substr(0, name->rfind('.'));
    }
    return m_name;
}

const Module::Contents& Module::contents() const
{
    std::call_once(m_read, [this] {
        const std::string stem = fileStem();
        m_contents.symbolText = m_folder.text(stem + ".sym");
        m_contents.parseSymbols();
        m_contents.parseDebugInfo(m_folder.text(stem + ".dbg"));
    });
    return m_contents;
}

// A line is "address type name", or since 0.14 "address size type name".
void Module::Contents::parseSymbols()
{
    for (std::string_view rest = symbolText; !rest.empty();) {
        std::string_view line = takeUntil(rest, '\n');
        if (line.starts_with('#'))
            continue;
        const uint64_t start = leadingHex(takeUntil(line, ' '));
        const uint64_t size = !line.empty() && isDigit(line[0]) ? leadingHex(takeUntil(line, ' ')) : 0;
        if (takeUntil(line, ' ').size() == 1 && !line.empty())
            symbols.push_back({start, start + size, line.data()[-2], takeUntil(line, '\t')});
    }
    std::ranges::stable_sort(
        symbols, {}, [](const Symbol& symbol) { return std::pair(symbol.start, symbol.type == '?'); });
    const auto repeats = std::ranges::unique(symbols, {}, &Symbol::start);
    symbols.erase(repeats.begin(), repeats.end());

    constexpr uint64_t kGuessedSize = 4096;
    for (size_t index = 0; index < symbols.size(); ++index) {
        if (Symbol& symbol = symbols[index]; symbol.end == symbol.start)
            symbol.end = index + 1 < symbols.size() ? symbols[index + 1].start : symbol.start + kGuessedSize;
    }
    // Before markers had a type of their own, they had only their names.
    std::erase_if(symbols, [](const Symbol& symbol) {
        return symbol.type == '?' || symbol.name == "__sym_end" || symbol.name == "__dynsym_end" ||
               symbol.name == "__func_end";
    });
}

void Module::Contents::parseDebugInfo(std::string_view text)
{
    DebugInfo unowned;
    DebugInfo* function = &unowned;
    while (!text.empty()) {
        std::string_view line = takeUntil(text, '\n');
        const std::string_view key = takeUntil(line, ' ');
        if (key == "F:") {
            function = &functions[leadingHex(line)];
        } else if (key == "L:") {
            const std::string_view number = takeUntil(line, ' ');
            function->source = std::string(line).append(":").append(number);
        } else if (key == "A:") {
            function->argumentSpecs = after(line, "@");
        } else if (key == "R:") {
            function->resultSpec = after(line, "@");
        } else if (key == "E:") {
            enums.add(line);
        }
    }
}

std::string Module::buildId() const
{
    std::string_view line = after(contents().symbolText, "# build-id: ");
    return std::string(takeUntil(line, '\n'));
}

bool Module::defines(std::string_view symbol) const
{
    return std::ranges::any_of(contents().symbols,
                               [&](const Symbol& own) { return own.type != 'P' && own.name == symbol; });
}

const Module::Symbol* Module::symbolAt(uint64_t offset) const
{
    const auto& symbols = contents().symbols;
    const auto next = std::ranges::upper_bound(symbols, offset, {}, &Symbol::start);
    return next != symbols.begin() && offset < next[-1].end ? &next[-1] : nullptr;
}

const Module::DebugInfo& Module::debugInfo(const Symbol& symbol) const
{
    static const DebugInfo none;
    const auto found = contents().functions.find(symbol.start);
    return found == contents().functions.end() ? none : found->second;
}

} // namespace tracefin::uftrace
