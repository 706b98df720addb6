#pragma once

// Gives filters and rules the fields of printed messages, beside those that an Operand reads.

#include "model/base/text.h"
#include "model/filter/operand.h"
#include "model/kernel/printed_reader.h"

namespace tracefin {

/// Empty unless events of the type hold messages, and the name may stand for a field of one. A message's
/// `cpu` comes before the event's, as a tracepoint's own does. `reader` must outlive the result.
inline std::function<Value(const Event&)> printedField(const PrintedReader& reader,
                                                       const FieldContext& context, const EventType& type,
                                                       const std::string& name)
{
    if (!reader.prints(type.id()))
        return {};
    const auto printed = [&reader, name](const Event& event) { return reader.value(event, name); };
    if (type.find(name))
        return reader.isFunction(type.id()) ? printed : std::function<Value(const Event&)>();
    const auto common = Operand::find(context, type, name);
    if ((common && name != "cpu") || !reader.mayHave(name))
        return {};
    return [=](const Event& event) {
        Value value = printed(event);
        return common && !numberIn(value) ? common->value(event) : value;
    };
}

/// The test for `event:PATTERN`. Empty unless that names messages of the type as the other format does.
inline std::function<bool(const Event&)> printedEventTest(const PrintedReader& reader, const EventType& type,
                                                          const std::string& pattern)
{
    if (!reader.isOtherName(type.id(), pattern))
        return {};
    return [&reader, pattern](const Event& event) {
        return reader.isFunction(event.type) || matchesGlob(pattern, reader.sourceOf(event));
    };
}

} // namespace tracefin
