#include "model/kernel/print_expression.h"

#include "model/base/text.h"
#include "model/kernel/print_guard.h"
#include "model/kernel/softirq.h"

#include <event-parse.h>
#include <fmt/core.h>

namespace tracefin {
namespace {

constexpr uint64_t code(std::string_view symbol)
{
    return symbol.empty() ? 0
                          : static_cast<uint8_t>(symbol[0]) +
                                (symbol.size() > 1 ? 256U * static_cast<uint8_t>(symbol[1]) : 0);
}

std::string_view textOf(const char* text)
{
    return text ? text : "";
}

/// Older kernels leave some enumerators in their tables unresolved.
int64_t tableValue(const std::string& text)
{
    if (!text.empty() && isDigit(text[0]))
        return static_cast<int64_t>(std::strtoull(text.c_str(), nullptr, 0));
    for (size_t vector = 0; vector < kSoftirqNames.size(); ++vector) {
        if (text == std::string(kSoftirqNames[vector]) + "_SOFTIRQ")
            return static_cast<int64_t>(vector);
    }
    return text == "BLOCK_IOPOLL_SOFTIRQ" ? 5
           : text == "HRTIMER_NORESTART"  ? 0
           : text == "HRTIMER_RESTART"    ? 1
                                          : -1;
}

} // namespace

class PrintExpression::Compiler {
public:
    Compiler(const std::vector<Field>& fields, const AddressOf& addressOf)
        : m_fields(fields), m_addressOf(addressOf)
    {
    }

    bool failed() const { return m_failed; }

    PrintExpression compile(const tep_print_arg* argument)
    {
        if (!argument)
            return {};
        switch (argument->type) {
        case TEP_PRINT_NULL:
            return {};
        case TEP_PRINT_ATOM:
            return constant(std::string(textOf(argument->atom.atom)));
        case TEP_PRINT_FIELD:
            return field(Kind::Field, argument->field.name);
        case TEP_PRINT_STRING:
            return field(Kind::Field, argument->string.string);
        case TEP_PRINT_BITMASK:
            return field(Kind::Bitmask, argument->bitmask.bitmask);
        case TEP_PRINT_CPUMASK:
            return field(Kind::CpuList, argument->bitmask.bitmask);
        case TEP_PRINT_DYNAMIC_ARRAY:
        case TEP_PRINT_DYNAMIC_ARRAY_LEN:
            return field(argument->type == TEP_PRINT_DYNAMIC_ARRAY ? Kind::Field : Kind::Length,
                         argument->dynarray.field ? argument->dynarray.field->name : nullptr);
        case TEP_PRINT_TYPE:
            return cast(argument->typecast);
        case TEP_PRINT_OP:
            return operation(argument->op);
        case TEP_PRINT_FLAGS:
            return named(node(Kind::Flags, {argument->flags.field}, textOf(argument->flags.delim)),
                         argument->flags.flags);
        case TEP_PRINT_SYMBOL:
            return named(node(Kind::Symbolic, {argument->symbol.field}), argument->symbol.symbols);
        case TEP_PRINT_HEX:
        case TEP_PRINT_HEX_STR:
            return node(Kind::Hex, {argument->hex.field, argument->hex.size},
                        argument->type == TEP_PRINT_HEX ? " " : "");
        case TEP_PRINT_INT_ARRAY:
            return node(Kind::Array,
                        {argument->int_array.field, argument->int_array.count, argument->int_array.el_size});
        default:
            m_failed = true;
            return {};
        }
    }

private:
    PrintExpression node(Kind kind, std::initializer_list<const tep_print_arg*> operands,
                         std::string_view text = {})
    {
        PrintExpression result;
        result.m_kind = kind;
        result.m_text = text;
        for (const tep_print_arg* operand : operands)
            result.m_operands.push_back(compile(operand));
        return result;
    }

    PrintExpression constant(const std::string& text)
    {
        PrintExpression result = node(Kind::Constant, {}, text);
        // Strings come as constants too, but none of those is looked up for nothing: variables are lower-case
        // words.
        const bool isVariable = text.size() > 5 &&
                                text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos &&
                                (text == "jiffies" || text.find('_') != std::string::npos);
        result.m_number = isVariable ? m_addressOf(text) : std::strtoull(text.c_str(), nullptr, 0);
        return result;
    }

    PrintExpression field(Kind kind, const char* name)
    {
        const auto found = std::ranges::find(m_fields, textOf(name), &Field::name);
        m_failed |= found == m_fields.end();
        PrintExpression result = node(m_failed ? Kind::Constant : kind, {});
        result.m_field = m_failed ? nullptr : &*found;
        return result;
    }

    PrintExpression cast(const tep_print_arg_typecast& typecast)
    {
        const uint32_t size = sizeOfType(textOf(typecast.type), 8);
        if (size == 0 || size == 8)
            return compile(typecast.item);
        PrintExpression result = node(Kind::Mask, {typecast.item});
        result.m_number = (uint64_t{1} << 8 * size) - 1;
        return result;
    }

    PrintExpression operation(const tep_print_arg_op& op)
    {
        const std::string_view symbol = textOf(op.op);
        if (symbol == "?" && op.right && op.right->type == TEP_PRINT_OP)
            return node(Kind::Choice, {op.left, op.right->op.left, op.right->op.right});
        if (symbol == "[") {
            const tep_print_arg* array = op.left;
            while (array && array->type == TEP_PRINT_TYPE)
                array = array->typecast.item;
            PrintExpression result = node(Kind::Element, {array, op.right});
            m_failed |= result.m_operands[0].m_kind != Kind::Field;
            return result;
        }
        PrintExpression result = node(Kind::Operator, {op.left, op.right});
        result.m_number = code(symbol);
        // The kernel's macros expand to long constant expressions; work those out once.
        if (std::ranges::all_of(result.m_operands,
                                [](const auto& each) { return each.m_kind == Kind::Constant; }))
            return constant(std::to_string(result.calculate({})));
        return result;
    }

    static PrintExpression named(PrintExpression result, const tep_print_flag_sym* entry)
    {
        for (; entry; entry = entry->next)
            result.m_names.push_back(
                {tableValue(std::string(textOf(entry->value))), std::string(textOf(entry->str))});
        return result;
    }

    const std::vector<Field>& m_fields;
    const AddressOf& m_addressOf;
    bool m_failed = false;
};

std::optional<PrintExpression> PrintExpression::compile(const tep_print_arg* argument,
                                                        const std::vector<Field>& fields,
                                                        const AddressOf& addressOf)
{
    Compiler compiler(fields, addressOf);
    PrintExpression result = compiler.compile(argument);
    return compiler.failed() ? std::nullopt : std::optional(std::move(result));
}

uint64_t PrintExpression::number(const Event& event) const
{
    switch (m_kind) {
    case Kind::Constant:
        return m_number;
    case Kind::Field:
        return m_field->kind != Field::Kind::Integer ? 0
                                                     : static_cast<uint64_t>(m_field->integer(event)) &
                                                           ~uint64_t{0} >> (64 - 8 * m_field->size);
    case Kind::Length:
        return m_field->bytes(event).size();
    case Kind::Element: {
        const Field& array = *m_operands[0].m_field;
        const Bytes all = array.bytes(event);
        const uint64_t index = m_operands[1].number(event);
        if (index >= all.size() / array.elementSize)
            return 0;
        return static_cast<uint64_t>(
            loadSized(&all[index * array.elementSize], array.elementSize, false, array.bigEndian));
    }
    case Kind::Mask:
        return m_operands[0].number(event) & m_number;
    case Kind::Operator:
        return calculate(event);
    case Kind::Choice:
        return m_operands[m_operands[0].number(event) ? 1 : 2].number(event);
    default:
        return 0;
    }
}

uint64_t PrintExpression::calculate(const Event& event) const
{
    const uint64_t left = m_operands[0].number(event);
    const uint64_t right = m_operands[1].number(event);
    // clang-format off
    switch (m_number) {
    case code("!"):  return !right;
    case code("~"):  return ~right;
    case code("||"): return left || right;
    case code("&&"): return left && right;
    case code("|"):  return left | right;
    case code("&"):  return left & right;
    case code("^"):  return left ^ right;
    case code("=="): return left == right;
    case code("!="): return left != right;
    case code("<"):  return left < right;
    case code("<="): return left <= right;
    case code(">"):  return left > right;
    case code(">="): return left >= right;
    case code("<<"): return left << (right & 63);
    case code(">>"): return left >> (right & 63);
    case code("+"):  return left + right;
    case code("-"):  return left - right;
    case code("*"):  return left * right;
    case code("/"):  return right ? left / right : 0;
    case code("%"):  return right ? left % right : 0;
    default:         return 0;
    }
    // clang-format on
}

Bytes PrintExpression::bytes(const Event& event) const
{
    return m_field ? m_field->bytes(event) : Bytes();
}

void PrintExpression::appendText(const Event& event, std::string& out) const
{
    switch (m_kind) {
    case Kind::Constant:
        out += m_text;
        break;
    case Kind::Field:
        if (const std::string_view text = m_field->text(event);
            !text.empty() || m_field->kind != Field::Kind::Integer)
            out += text;
        else
            out += fmt::format("{:x}", number(event));
        break;
    case Kind::Choice:
        return m_operands[m_operands[0].number(event) ? 1 : 2].appendText(event, out);
    case Kind::Flags:
        return appendFlags(m_operands[0].number(event), out);
    case Kind::Symbolic: {
        const uint64_t value = m_operands[0].number(event);
        if (const auto found = std::ranges::find(m_names, static_cast<int64_t>(value), &Name::value);
            found != m_names.end())
            out += found->text;
        else
            out += fmt::format("{:#x}", value);
        break;
    }
    case Kind::Hex: {
        const Bytes all = m_operands[0].bytes(event);
        return appendHex(out, all.first(std::min<uint64_t>(all.size(), m_operands[1].number(event))), m_text);
    }
    case Kind::Array:
        return appendArray(event, out);
    case Kind::Bitmask:
        return appendBitmask(event, out);
    case Kind::CpuList:
        return appendCpuList(event, out);
    default:
        break;
    }
}

void PrintExpression::appendFlags(uint64_t bits, std::string& out) const
{
    const size_t start = out.size();
    for (const auto& [value, text] : m_names) {
        const auto mask = static_cast<uint64_t>(value);
        if (bits == 0 && value < 0 && out.size() == start && text != "(void *)0") {
            out += text;
        } else if (value > 0 && (bits & mask) == mask) {
            (out += out.size() > start ? m_text : "") += text;
            bits &= ~mask;
        }
    }
    if (bits != 0)
        out += fmt::format("{}{:#x}", out.size() > start ? m_text : "", bits);
}

void PrintExpression::appendArray(const Event& event, std::string& out) const
{
    const Bytes all = m_operands[0].bytes(event);
    const auto size = static_cast<uint32_t>(std::clamp<uint64_t>(m_operands[2].number(event), 1, 8));
    const uint64_t count = std::min<uint64_t>(m_operands[1].number(event), all.size() / size);
    out += '{';
    for (size_t index = 0; index < count; ++index) {
        const int64_t element = loadSized(&all[index * size], size, false, m_operands[0].m_field->bigEndian);
        out += fmt::format("{}{:#x}", index ? "," : "", static_cast<uint64_t>(element));
    }
    out += '}';
}

void PrintExpression::appendBitmask(const Event& event, std::string& out) const
{
    const Bytes all = bytes(event);
    for (size_t index = 0; index < all.size(); ++index) {
        out += index > 0 && (all.size() - index) % 4 == 0 ? "," : "";
        appendHex(out, all.subspan(m_field->bigEndian ? index : all.size() - 1 - index, 1), "");
    }
}

void PrintExpression::appendCpuList(const Event& event, std::string& out) const
{
    const Bytes all = bytes(event);
    const auto isSet = [&](size_t cpu) {
        return cpu / 8 < all.size() &&
               all[m_field->bigEndian ? all.size() - 1 - cpu / 8 : cpu / 8] >> cpu % 8 & 1;
    };
    const size_t start = out.size();
    for (size_t cpu = 0; cpu < 8 * all.size(); ++cpu) {
        if (!isSet(cpu))
            continue;
        if (cpu == 0 || !isSet(cpu - 1))
            out += (out.size() > start ? "," : "") + std::to_string(cpu);
        else if (!isSet(cpu + 1))
            out += '-' + std::to_string(cpu);
    }
}

void appendHex(std::string& out, Bytes bytes, std::string_view separator)
{
    constexpr std::string_view kDigits = "0123456789abcdef";
    for (const uint8_t& byte : bytes) {
        if (&byte != bytes.data())
            out += separator;
        out += kDigits[byte / 16U];
        out += kDigits[byte % 16U];
    }
}

} // namespace tracefin
