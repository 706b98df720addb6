#pragma once

// Binds a comparison such as `next_prio < 100` to one type of event. Filters and rules both use this, so that
// the same text means the same in both. docs/filters.md says what that is.

#include "model/filter/comparison.h"
#include "model/filter/operand.h"
#include "model/kernel/task_state.h"

namespace tracefin {

/// How much of an event a test reads. A filter spares itself the file, or whole blocks, where it can.
enum class Reads : uint8_t { Nothing, Stream, Index, Payload };

/// A test is a function from an Event to bool. It is handed to `adopt(Reads, test)` with its own type, so
/// that the caller's wrapper can inline it. No comparison holds of a field that the event, or its type,
/// lacks.
template <typename Adopt>
auto bindComparison(const Expression& expression, const FieldContext& context, const EventType& type,
                    const Adopt& adopt)
{
    using Source = Operand::Source;
    const Comparison comparison(expression);
    const Recording& recording = context.recording;
    const auto found = Operand::find(context, type, expression.field);
    if (!found || found->source() == Source::Event)
        return adopt(Reads::Nothing,
                     [holds = found && comparison.holds(type.name())](const Event&) { return holds; });

    const Operand& left = *found;
    const Field* field = left.field();
    const bool isInteger = comparison.integer() && !comparison.wantsText();
    const int64_t right = comparison.integer().value_or(0);
    const Reads reads =
        left.source() == Source::Pid || left.source() == Source::Time || left.source() == Source::Comm
            ? Reads::Index
            : Reads::Payload;
    if (const Field* other = expression.isQuoted ? nullptr : type.find(expression.literal)) {
        return adopt(Reads::Payload, [=](const Event& event) {
            const Value one = left.value(event);
            const Value two = other->value(event);
            return one.index() != 0 && two.index() != 0 &&
                   comparison.holds(isLess(two, one), isLess(one, two), true);
        });
    }
    if (left.source() == Source::Cpu) {
        return adopt(Reads::Stream, [=, &recording](const Event& event) {
            const auto cpu = recording.streams[slot(event.stream)].cpu;
            return cpu && comparison.holdsOf(int64_t{raw(*cpu)});
        });
    }
    if (left.source() == Source::Instance)
        return adopt(Reads::Stream,
                     [=](const Event& event) { return comparison.holdsOf(left.value(event)); });
    if (left.source() == Source::Comm)
        return adopt(reads, [=](const Event& event) { return comparison.holds(left.taskName(event)); });
    if (left.source() == Source::Pid && isInteger)
        return adopt(reads,
                     [=](const Event& event) { return comparison.holds(raw(event.pid), right, true); });
    if (!field && isInteger)
        return adopt(reads, [=](const Event& event) {
            return comparison.holds(static_cast<int64_t>(left.identity(event)), right, true);
        });
    if (field && field->kind == Field::Kind::Text) {
        return adopt(reads, [=](const Event& event) {
            const std::string_view text = field->text(event);
            return (!text.empty() || field->isIn(event)) && comparison.holds(text);
        });
    }
    if (field && field->name == "prev_state" && comparison.wantsText()) {
        return adopt(reads, [=, code = std::make_shared<TaskStateCode>(recording)](const Event& event) {
            return field->isIn(event) && comparison.holds(code->letters(field->integer(event)));
        });
    }
    if (field && field->kind == Field::Kind::Integer && isInteger) {
        return adopt(reads, [=, isSigned = field->isSigned || field->size < 8](const Event& event) {
            return field->offset + field->size <= event.size &&
                   comparison.holds(field->integer(event), right, isSigned);
        });
    }
    // An address is compared with text by its symbol.
    return adopt(reads, [=, &recording,
                         bySymbol = field && field->isAddress && comparison.wantsText()](const Event& event) {
        return bySymbol && field->isIn(event) && field->text(event).empty()
                   ? comparison.holds(recording.symbol(static_cast<uint64_t>(field->integer(event))))
                   : comparison.holdsOf(left.value(event));
    });
}

} // namespace tracefin
