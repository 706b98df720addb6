#include "model/kernel/kernel_recording.h"

#include "model/base/failure.h"
#include "model/base/text.h"
#include "model/kernel/event_printer.h"
#include "model/kernel/format_parser.h"

namespace tracefin {

struct KernelRecording::Description {
    std::string name;
    std::string text;
    std::once_flag compiled;
    std::unique_ptr<EventPrinter> printer;
};

KernelRecording::KernelRecording() = default;
KernelRecording::~KernelRecording() = default;

void KernelRecording::addFormat(std::string system, std::string text)
{
    std::string_view fromName = after(text, "name:");
    const std::string name(trimmed(takeUntil(fromName, '\n')));
    const auto number = leadingInteger(after(text, "\nID:"));
    if (name.empty() || !number || *number < 0 || *number >= raw(kGapType) ||
        schema.has(static_cast<TypeId>(*number)))
        return;
    if (schema.types().empty())
        layout.adopt(text);
    if (name == "sched_switch")
        switchPrintFormat = after(text, "print fmt:");

    const auto id = static_cast<TypeId>(*number);
    m_descriptions.resize(std::max(m_descriptions.size(), slot(id) + 1));
    Description& description = *(m_descriptions[slot(id)] = std::make_unique<Description>());
    description.name = name;
    description.text = std::move(text);
    schema.add(id, std::move(system), name, [this, &description] { return fieldsOf(description); });
}

std::vector<Field> KernelRecording::fieldsOf(const Description& description) const
{
    std::vector<Field> fields = parseFields(description.text, layout);
    for (Field& field : fields) {
        if (field.kind == Field::Kind::Integer &&
            description.text.find("char * " + field.name + ';') != std::string::npos)
            field.pointee = [this](uint64_t address) { return printkString(address); };
        // Declared with 8 entries, it holds as many as the stack is deep.
        if (description.name == "kernel_stack" && field.name == "caller") {
            field.storage = Field::Storage::ToEnd;
            field.kind = Field::Kind::Array;
            field.elementSize = layout.longSize;
        }
    }
    return fields;
}

std::string_view KernelRecording::formatText(TypeId type) const
{
    const bool isDescribed = slot(type) < m_descriptions.size() && m_descriptions[slot(type)];
    return isDescribed ? m_descriptions[slot(type)]->text : std::string_view();
}

void KernelRecording::addPrintkFormats(std::string_view text)
{
    m_printkFormats += text;
    while (!text.empty()) {
        std::string_view line = takeUntil(text, '\n');
        const auto address = parseInteger(trimmed(takeUntil(line, ':')));
        line = trimmed(line);
        if (!address || line.size() < 2)
            continue;
        line = line.substr(1, line.size() - 2);
        line.remove_suffix(line.ends_with("\\n") ? 2 : 0);
        m_printkStrings.try_emplace(static_cast<uint64_t>(*address), line);
    }
}

std::string KernelRecording::takePrintkFormats()
{
    m_printkStrings.clear();
    return std::exchange(m_printkFormats, {});
}

std::string_view KernelRecording::printkString(uint64_t address) const
{
    const auto found = m_printkStrings.find(address);
    return found == m_printkStrings.end() ? std::string_view() : found->second;
}

const KernelSymbols& KernelRecording::symbols() const
{
    std::call_once(m_symbolsRead, [this] {
        // The file may have become unreadable since it was opened.
        m_symbols = std::make_unique<KernelSymbols>(kallsyms ? attempt("", kallsyms).value_or("") : "");
    });
    return *m_symbols;
}

void KernelRecording::print(const Event& event, std::string& out) const
{
    if (!schema.has(event.type))
        return;
    Description& description = *m_descriptions[slot(event.type)];
    std::call_once(description.compiled, [&] {
        description.printer = std::make_unique<EventPrinter>(*this, schema[event.type], description.text);
    });
    const size_t start = out.size();
    description.printer->print(event, out);
    if (out.size() > start && out.back() == '\n')
        out.pop_back();
}

} // namespace tracefin
