#include "model/export/dat_events.h"

#include "model/base/text.h"
#include "model/kernel/kernel_recording.h"

#include <fmt/core.h>

namespace tracefin::exporting {
namespace {

/// kallsyms is most of a small trace.dat, so only the symbols that some word of a payload points into are
/// kept.
class CopiedEvents final : public DatEvents {
public:
    explicit CopiedEvents(const KernelRecording& recording)
        : m_recording(recording),
          m_kallsyms(recording.kallsyms ? attempt("", recording.kallsyms).value_or("") : "")
    {
        for (std::string_view rest = m_kallsyms; !rest.empty();) {
            const std::string_view line = takeUntil(rest, '\n');
            // Absolute and per-CPU symbols lie near 0, where any small number would point into them.
            if (const auto address = static_cast<uint64_t>(
                    parseInteger("0x" + std::string(line.substr(0, line.find(' ')))).value_or(0));
                address >= kLowestAddress)
                m_symbols.push_back({address, line});
        }
        std::ranges::stable_sort(m_symbols, {}, &Symbol::address);
    }

    PageLayout layout() const override { return m_recording.layout; }
    std::string systemOf(const EventType& type) const override { return type.system(); }
    std::string formatOf(const EventType& type) const override
    {
        return std::string(m_recording.formatText(type.id()));
    }
    std::string printkFormats() const override { return m_recording.printkFormats(); }

    Bytes payloadOf(const Event& event) override
    {
        const PageLayout& layout = m_recording.layout;
        for (size_t offset = 8; offset + layout.longSize <= event.size && !m_symbols.empty(); offset += 4) {
            const auto word = static_cast<uint64_t>(
                loadSized(event.payload + offset, layout.longSize, false, layout.bigEndian));
            if (word >= m_symbols.front().address)
                keep(word);
        }
        return {event.payload, event.size};
    }

    std::string kallsyms() const override
    {
        std::string text;
        for (const Symbol& symbol : m_symbols) {
            if (symbol.isKept)
                text.append(symbol.line).append(1, '\n');
        }
        return text;
    }

private:
    static constexpr uint64_t kLowestAddress = 1 << 20;
    struct Symbol {
        uint64_t address;
        std::string_view line;
        bool isKept = false;
    };

    /// With its other names, and with the next symbol, which says where it ends.
    void keep(uint64_t address)
    {
        const auto next = std::ranges::upper_bound(m_symbols, address, {}, &Symbol::address);
        if (next != m_symbols.end())
            next->isKept = true;
        for (auto symbol = next; symbol != m_symbols.begin() && symbol[-1].address == next[-1].address;
             --symbol)
            symbol[-1].isKept = true;
    }

    const KernelRecording& m_recording;
    std::string m_kallsyms;
    std::vector<Symbol> m_symbols;
};

std::string identifier(std::string_view name)
{
    std::string word = name.empty() || isDigit(name.front()) ? "_" : "";
    std::ranges::replace_copy_if(name, std::back_inserter(word), std::not_fn(isWordCharacter), '_');
    return word;
}

class RebuiltEvents final : public DatEvents {
public:
    explicit RebuiltEvents(const Job& job) : m_schema(job.trace().schema()), m_states(job.trace().recording())
    {
        for (const StreamId stream : job.selectedStreams(true))
            job.forEachEvent(stream, [this](const Event& event, const Gap*) { widenShapes(event); });
    }

    PageLayout layout() const override { return {}; }

    /// trace-cmd has printers of its own for the system "ftrace", which count on the kernel's layouts.
    std::string systemOf(const EventType& type) const override
    {
        if (type.system().empty())
            return type.find("vector") ? "irq_vectors" : "events";
        return type.system() == "ftrace" ? "events" : identifier(type.system());
    }

    Bytes payloadOf(const Event& event) override
    {
        const std::vector<Shape>& shapes = m_shapes.at(event.type);
        m_payload.bytes.clear();
        m_payload.number(idOf(event.type), 2);
        m_payload.number(event.flags, 1);
        m_payload.number(event.preemptCount, 1);
        m_payload.number(static_cast<uint32_t>(event.pid), 4);
        for (const Shape shape : shapes)
            m_payload.bytes.append(kSpellings[slot(shape)].size, '\0');

        size_t offset = kCommonSize;
        for (auto shape = shapes.begin(); const Field& field : m_schema[event.type].fields()) {
            put(*shape, offset, field, event);
            offset += kSpellings[slot(*shape++)].size;
        }
        return asBytes(m_payload.bytes);
    }

    std::string formatOf(const EventType& type) const override
    {
        std::string text = fmt::format("name: {}\nID: {}\nformat:\n{}\n", identifier(type.name()),
                                       idOf(type.id()), kCommonFields);
        std::string format;
        std::string arguments;
        size_t offset = kCommonSize;
        for (auto shape = m_shapes.at(type.id()).begin(); const Field& field : type.fields()) {
            const std::string name = identifier(field.name);
            const Spelling& spelling = kSpellings[slot(*shape)];
            if (*shape++ == Shape::Absent)
                continue;
            text += fmt::format("\tfield:{};\toffset:{};\tsize:{};\tsigned:{:d};\n",
                                fmt::format(fmt::runtime(spelling.declaration), name), offset, spelling.size,
                                shape[-1] == Shape::Signed);
            offset += spelling.size;
            format += (format.empty() ? "" : " ") + (name == "buf" ? "" : name + '=') + spelling.conversion;
            arguments += ", " + fmt::format(fmt::runtime(spelling.argument), name);
        }
        return fmt::format("{}\nprint fmt: \"{}\"{}\n", text, format, arguments);
    }

private:
    /// Where a field's values differ, the later shape wins.
    enum class Shape : uint8_t { Absent, Unsigned, Signed, Address, Words, Bytes, Comm, Text };
    struct Spelling {
        size_t size;
        const char* declaration;
        const char* conversion;
        const char* argument;
    };
    static constexpr std::array<Spelling, 8> kSpellings{{
        {0, "", "", ""},
        {8, "u64 {}", "%llu", "REC->{}"},
        {8, "s64 {}", "%lld", "REC->{}"},
        {8, "u64 {}", "0x%llx", "REC->{}"},
        {4, "__data_loc u64[] {}", "%s",
         "__print_hex(__get_dynamic_array({0}), __get_dynamic_array_len({0}))"},
        {4, "__data_loc u8[] {}", "%s",
         "__print_hex(__get_dynamic_array({0}), __get_dynamic_array_len({0}))"},
        {16, "char {}[16]", "%s", "REC->{}"},
        {4, "__data_loc char[] {}", "%s", "__get_str({})"},
    }};
    static constexpr size_t kCommonSize = 8;
    static constexpr size_t kMostPayload = 4000;
    static constexpr const char* kCommonFields =
        "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
        "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
        "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
        "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n";

    static uint64_t idOf(TypeId type) { return uint64_t{raw(type)} + 1; }

    static Shape shapeOf(const Field& field, const Value& value)
    {
        if (std::holds_alternative<std::monostate>(value))
            return Shape::Absent;
        if (std::holds_alternative<NumberList>(value))
            return field.elementSize == 1 ? Shape::Bytes : Shape::Words;
        if (std::holds_alternative<std::string>(value) || std::holds_alternative<double>(value))
            return field.name.ends_with("comm") ? Shape::Comm : Shape::Text; // As other tools expect it.
        return field.isAddress                          ? Shape::Address
               : std::holds_alternative<int64_t>(value) ? Shape::Signed
                                                        : Shape::Unsigned;
    }

    void widenShapes(const Event& event)
    {
        const std::vector<Field>& fields = m_schema[event.type].fields();
        std::vector<Shape>& shapes = m_shapes.try_emplace(event.type, fields.size()).first->second;
        for (size_t index = 0; index < fields.size(); ++index)
            shapes[index] = std::max(shapes[index], shapeOf(fields[index], fields[index].value(event)));
    }

    void put(Shape shape, size_t offset, const Field& field, const Event& event)
    {
        if (shape == Shape::Absent)
            return;
        const Value value = m_states.valueOf(field, event);
        if (shape <= Shape::Address) {
            const auto* number = std::get_if<int64_t>(&value);
            return m_payload.set(offset, static_cast<uint64_t>(number ? *number : field.integer(event)),
                                 sizeof(uint64_t));
        }
        std::string content = shape >= Shape::Comm ? toText(value) : std::string(asText(field.bytes(event)));
        if (shape == Shape::Comm) {
            content.copy(&m_payload.bytes[offset], kSpellings[slot(shape)].size - 1);
            return;
        }
        content.resize(
            std::min(content.size(), kMostPayload - std::min(kMostPayload, m_payload.bytes.size())));
        content.append(shape == Shape::Text ? 1 : 0, '\0');
        m_payload.set(offset, content.size() << 16 | m_payload.bytes.size(), sizeof(uint32_t));
        m_payload.bytes += content;
    }

    const Schema& m_schema;
    StateNormaliser m_states;
    std::map<TypeId, std::vector<Shape>> m_shapes;
    Binary m_payload;
};

} // namespace

std::unique_ptr<DatEvents> datEventsOf(const Job& job)
{
    // uftrace has events of its own beside the kernel's, and no formats for them.
    const auto* kernel = dynamic_cast<const KernelRecording*>(&job.trace().recording());
    const auto hasFormat = [&](const EventType* type) { return !kernel->formatText(type->id()).empty(); };
    if (kernel && std::ranges::all_of(kernel->schema.types(), hasFormat))
        return std::make_unique<CopiedEvents>(*kernel);
    return std::make_unique<RebuiltEvents>(job);
}

} // namespace tracefin::exporting
