#include "model/rules/text_template.h"

#include "model/base/text.h"
#include "model/kernel/syscall_names.h"

#include <fmt/core.h>

#include <array>

namespace tracefin::rules {
namespace {

using Style = TemplatePiece::Style;
constexpr std::array<std::string_view, 4> kStyles{"", "x", "dev", "syscall"};

/// What the stars of a glob such as "syscalls:sys_enter_*" stand for in a name.
std::string_view starredPart(std::string_view name, std::string_view pattern)
{
    pattern.remove_prefix(pattern.find_first_of(":/") + 1);
    const size_t first = pattern.find('*');
    if (first == std::string_view::npos)
        return name;
    if (name.starts_with(pattern.substr(0, first)))
        name.remove_prefix(first);
    if (const auto suffix = pattern.substr(pattern.rfind('*') + 1); name.ends_with(suffix))
        name.remove_suffix(suffix.size());
    return name;
}

} // namespace

Result<std::vector<TemplatePiece>> parseTemplate(std::string_view text)
{
    std::vector<TemplatePiece> pieces(1);
    while (!text.empty()) {
        if (const bool isDoubled = text.starts_with("{{") || text.starts_with("}}");
            isDoubled || text[0] != '{') {
            pieces.back().text += text[0];
            text.remove_prefix(isDoubled ? 2 : 1);
            continue;
        }
        if (text.find('}') == std::string_view::npos)
            return tl::unexpected<std::string>("a { is not closed; write {{ for the character itself");
        std::string_view inside = takeUntil(text, '}').substr(1);
        pieces.back().field = takeUntil(inside, ':');
        const auto* style = std::ranges::find(kStyles, inside);
        if (pieces.back().field.empty() || style == kStyles.end())
            return tl::unexpected<std::string>(
                "a field is written {name}, {name:x}, {name:dev} or {name:syscall}");
        pieces.back().style = static_cast<Style>(style - kStyles.begin());
        pieces.emplace_back();
    }
    return pieces;
}

std::string literalTemplate(std::string_view text)
{
    std::string doubled;
    for (const char c : text)
        doubled.append(c == '{' || c == '}' ? 2 : 1, c);
    return doubled;
}

TextTemplate::TextTemplate(std::string_view text, const Vocabulary& vocabulary, std::string_view pattern)
    : m_recording(&vocabulary.context.recording)
{
    const EventType& type = vocabulary.type;
    const auto pieces = parseTemplate(text).value();
    for (const TemplatePiece& piece : pieces) {
        m_end += piece.text;
        if (piece.field == "*")
            m_end += starredPart(type.name(), pattern);
        else if (piece.field == "event" && !vocabulary.picksSources)
            m_end += type.name();
        else if (!piece.field.empty())
            m_slots.push_back({std::exchange(m_end, {}), Term(vocabulary, piece.field), piece.style});
        if (piece.style == Style::Syscall)
            m_syscalls = syscallNames(*m_recording);
    }
    m_seed = mixed(std::hash<std::string_view>()(pattern), slot(type.id()));
}

std::string TextTemplate::text(const Event& event) const
{
    std::string all;
    for (const Slot& each : m_slots)
        all += each.before + fill(each, event);
    return all + m_end;
}

std::string TextTemplate::fill(const Slot& slot, const Event& event) const
{
    constexpr unsigned kMinorBits = 20;
    const Value value = slot.term.value(event);
    if (value.index() == 0)
        return "?";
    if (!numberIn(value) || std::holds_alternative<double>(value))
        return std::string(trimmed(toText(value)));
    const uint64_t number = slot.term.identity(event);
    switch (slot.style) {
    case Style::Hex:
        return fmt::format("{:x}", number);
    case Style::Device:
        return fmt::format("{},{}", number >> kMinorBits, number % (1 << kMinorBits));
    case Style::Syscall: {
        const auto name = m_syscalls.find(static_cast<int64_t>(number));
        return name == m_syscalls.end() ? "syscall " + std::to_string(static_cast<int64_t>(number))
                                        : std::string(name->second);
    }
    case Style::Plain:
        break;
    }
    if (!slot.term.isAddress())
        return toText(value);
    const std::string_view symbol = m_recording->symbol(number);
    return symbol.empty() ? fmt::format("{:#x}", number) : std::string(symbol);
}

} // namespace tracefin::rules
