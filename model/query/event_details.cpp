#include "model/query/event_details.h"

#include "model/base/text.h"
#include "model/kernel/printed_reader.h"
#include "model/kernel/syscall_words.h"
#include "model/kernel/task_state.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

std::string addressText(const Recording& recording, int64_t value)
{
    const auto address = static_cast<uint64_t>(value);
    const std::string_view symbol = recording.symbol(address);
    return symbol.empty() ? fmt::format("{:#x}", address) : fmt::format("{} ({:#x})", symbol, address);
}

/// Empty until the plugins have run.
std::string stateLetters(const Document& document, const Event& event, const Field& field)
{
    const auto code = document.shared<TaskStateCode>();
    return code && field.isIn(event) ? code->letters(field.integer(event)) : "";
}

/// When a transfer starts, its receive buffer still holds whatever was there before.
bool isStale(const EventType& type, const Field& field, const Event& event)
{
    return type.name() == "spi_transfer_start" && field.name == "rx_buf" && !field.bytes(event).empty();
}

} // namespace

std::string infoText(const Document& document, const Event& event)
{
    const Recording& recording = document.trace().recording();
    std::string text = syscallInWords(recording, event);
    if (text.empty())
        recording.print(event, text);
    std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\t'; }, ' ');
    // Formats without the kernel's own text have only the number.
    if (const Field* state = recording.schema[event.type].find("prev_state")) {
        const std::string number = "prev_state=" + toText(state->value(event)) + ' ';
        const std::string letters = stateLetters(document, event, *state);
        if (const size_t at = text.find(number); at != std::string::npos && !letters.empty())
            text.replace(at, number.size(), "prev_state=" + letters + ' ');
    }
    if (const EventType& type = recording.schema[event.type]; isStale(type, type.field("rx_buf"), event)) {
        if (const size_t at = text.rfind(" rx="); at != std::string::npos)
            text.insert(at, " stale");
    }
    return std::string(trimmed(text));
}

std::string briefInfoText(const Document& document, const Event& event)
{
    const EventType& type = document.trace().schema()[event.type];
    const std::string state = stateLetters(document, event, type.field("prev_state"));
    if (type.name() != "sched_switch" || state.empty() || !type.field("prev_pid").isIn(event))
        return {};
    const auto task = [&](const std::string& side) {
        const auto text = [&](const char* name) { return toText(type.field(side + name).value(event)); };
        return fmt::format("{}:{} [{}]", text("_comm"), text("_pid"), text("_prio"));
    };
    return fmt::format("{} {} ==> {}", task("prev"), state, task("next"));
}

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
    if (std::string call = field.name == "args" ? syscallFieldInWords(recording, event, field) : "";
        !call.empty())
        return call;
    if (!numberIn(value) || std::holds_alternative<double>(value))
        return toText(value);
    if (const std::string words = field.name == "prev_state" ? stateLetters(document, event, field)
                                                             : syscallFieldInWords(recording, event, field);
        !words.empty())
        return field.name == "ret" ? words : fmt::format("{} ({})", words, toText(value));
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
            details.dumps.push_back(
                {field.name,
                 {field.bytes(event).begin(), field.bytes(event).end()},
                 {},
                 isStale(type, field, event)
                     ? "Stale: what the buffer held before. spi_transfer_stop has what was received."
                     : ""});
        else if (field.isIn(event))
            details.facts.push_back({field.name, fieldText(document, event, field)});
    }
    if (const auto printed = document.shared<PrintedReader>()) {
        for (const auto& [name, value] : printed->numbers(event, false)) {
            std::erase_if(details.facts, [&own = name](const Fact& fact) { return fact.name == own; });
            details.facts.push_back({name, toText(value)});
        }
    }
    return details;
}

} // namespace tracefin
