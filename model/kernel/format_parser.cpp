#include "model/kernel/format_parser.h"

#include "model/base/text.h"
#include "model/kernel/print_parser.h"

#include <event-parse.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <memory>
#include <mutex>

namespace tracefin {
namespace {

constexpr std::string_view kPrintFormat = "print fmt:";

/// The text before the print format, with only the lines that are well-formed.
std::string soundLayout(std::string_view format)
{
    static const RE2 fieldLine(
        R"(\s*field(?: special)?:\s?\w[\w *]*\w(?:\[[\w +*/()-]*\])?(?: \w+)?;\s*offset:\d{1,5};\s*size:\d{1,5};(?:\s*signed:[01];)?|\s*field:\s?[\w *]+ \w;\s*offset:\d{1,5};\s*size:\d{1,5};(?:\s*signed:[01];)?)");
    // Compilers leave these in a field's type, as in `char __attribute__((btf_type_tag("user"))) *`.
    static const RE2 attribute(R"(__attribute__\(\((?:[^()]|\([^()]*\))*\)\) ?)");
    std::string common;
    std::string own;
    for (std::string_view rest = format.substr(0, format.find(kPrintFormat)); !rest.empty();) {
        std::string line(takeUntil(rest, '\n'));
        RE2::GlobalReplace(&line, attribute, "");
        if (RE2::FullMatch(line, fieldLine))
            ((line.find(" common_") == std::string_view::npos ? own : common) += line) += '\n';
    }
    return fmt::format("name: event\nID: {}\nformat:\n{}\n{}\n",
                       leadingInteger(after(format, "\nID:")).value_or(0) & 0xffff, common, own);
}

Field convert(const tep_format_field& from, const PageLayout& layout)
{
    const std::string_view type = from.type;
    const auto has = [&](std::string_view part) { return type.find(part) != std::string_view::npos; };
    Field field{.name = from.name,
                .offset = static_cast<uint32_t>(from.offset),
                .size = static_cast<uint32_t>(from.size),
                .isSigned = (from.flags & TEP_FIELD_IS_SIGNED) != 0,
                .bigEndian = layout.bigEndian};
    if (has("__data_loc") || has("__rel_loc"))
        field.storage = has("__rel_loc") ? Field::Storage::LocatedRelative : Field::Storage::Located;
    else if (field.size == 0)
        field.storage = Field::Storage::ToEnd;

    if (field.storage == Field::Storage::Inline && !has("[") && field.size <= 8) {
        field.isAddress = has("*") || field.name.ends_with("_ip") || field.name == "ip" ||
                          field.name == "func" || field.name == "call_site";
        return field;
    }
    field.kind = has("char") && !has("unsigned") && !has("*") ? Field::Kind::Text : Field::Kind::Array;
    const uint32_t declared =
        from.arraylen > 0 && field.storage == Field::Storage::Inline ? field.size / from.arraylen : 0;
    const uint32_t element =
        declared > 0 ? declared : sizeOfType(type.substr(0, type.find('[')), layout.longSize);
    field.elementSize = element >= 1 && element <= 8 ? element : 1;
    // The flag describes the locating word, not the elements.
    field.isSigned &= !has("unsigned") && !has("u8") && !has("u16") && !has("u32") && !has("u64");
    return field;
}

} // namespace

std::vector<Field> parseFields(std::string_view format, const PageLayout& layout)
{
    const std::string text = soundLayout(format) + "print fmt: \"\"\n";
    // The library has process-wide state. Each parse has a handle of its own, so a failure spoils nothing
    // else.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    tep_set_loglevel(TEP_LOG_NONE);
    const std::unique_ptr<tep_handle, decltype(&tep_free)> handle(tep_alloc(), tep_free);
    if (!handle)
        throw std::bad_alloc();
    tep_set_long_size(handle.get(), static_cast<int>(layout.longSize));
    std::vector<Field> fields;
    if (tep_event* event = nullptr;
        tep_parse_format(handle.get(), &event, text.data(), text.size(), "events") == 0) {
        for (const tep_format_field* field = event->format.fields; field; field = field->next)
            fields.push_back(convert(*field, layout));
    }
    return fields;
}

} // namespace tracefin
