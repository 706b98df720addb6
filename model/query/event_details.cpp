#include "model/query/event_details.h"

#include "model/base/text.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

std::string addressText(const Recording& recording, int64_t value)
{
    const auto address = static_cast<uint64_t>(value);
    const std::string_view symbol = recording.symbol(address);
    return symbol.empty() ? fmt::format("{:#x}", address) : fmt::format("{} ({:#x})", symbol, address);
}

} // namespace

std::string fieldText(const Document& document, const Event& event, const Field& field)
{
    const Recording& recording = document.trace().recording();
    const Value value = field.value(event);
    if (const auto* list = std::get_if<NumberList>(&value); list && field.name == "caller") {
        std::string frames;
        for (const int64_t address : list->numbers)
            frames += address == 0 ? "" : addressText(recording, address) + '\n';
        return std::string(trimmed(frames));
    }
    if (!numberIn(value) || std::holds_alternative<double>(value))
        return toText(value);
    if (field.name == "prev_state") {
        std::string text;
        recording.print(event, text);
        std::string_view letters = after(text, "prev_state=");
        return letters.empty() ? toText(value)
                               : fmt::format("{} ({})", toText(value), takeUntil(letters, ' '));
    }
    // Kernel addresses are often declared as plain longs.
    const bool looksLikeAddress =
        !field.isSigned && static_cast<uint64_t>(field.integer(event)) >> 48 == 0xffff;
    return field.isAddress || looksLikeAddress ? addressText(recording, field.integer(event)) : toText(value);
}

Details detailsOf(const Document& document, const Event& event)
{
    const Recording& recording = document.trace().recording();
    const StreamInfo& stream = recording.streams[slot(event.stream)];
    const EventType& type = recording.schema[event.type];
    Details details{type.system().empty() ? type.name() : type.system() + ':' + type.name()};
    const auto thread = document.threads().find(event.pid, event.time, stream.cpu);
    details.facts.push_back(
        {"Task", thread ? document.threads()[*thread].label(event.time) : std::to_string(raw(event.pid))});
    if (stream.cpu) {
        const char* context = event.flags & Event::Nmi       ? ", in an NMI"
                              : event.flags & Event::HardIrq ? ", in an interrupt"
                              : event.flags & Event::SoftIrq ? ", in a softirq"
                                                             : "";
        details.facts.push_back({"CPU", std::to_string(raw(*stream.cpu)) + context});
    }
    if (!stream.instance.empty())
        details.facts.push_back({"Instance", stream.instance});
    for (const Field& field : type.fields()) {
        const Value value = field.value(event);
        if (const auto* list = std::get_if<NumberList>(&value);
            list && field.elementSize == 1 && !list->numbers.empty())
            details.dumps.push_back({field.name, {field.bytes(event).begin(), field.bytes(event).end()}});
        else if (field.isIn(event))
            details.facts.push_back({field.name, fieldText(document, event, field)});
    }
    return details;
}

} // namespace tracefin
