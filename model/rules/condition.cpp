#include "model/rules/condition.h"

#include "model/filter/comparison.h"
#include "model/filter/operand.h"
#include "model/kernel/task_state.h"

#include <fmt/core.h>

namespace tracefin::rules {
namespace {

using Kind = Expression::Kind;

bool needsDocument(const Expression& expression)
{
    return expression.kind == Kind::Task || expression.kind == Kind::Text ||
           std::ranges::any_of(expression.operands, needsDocument);
}

Condition bindComparison(const Expression& expression, const Recording& recording, const EventType& type)
{
    const Operand left(recording, type, expression.field);
    const Comparison comparison(expression);
    const Field* field = left.field();
    if (!expression.isQuoted && type.find(expression.literal)) {
        return [=, right = Operand(recording, type, expression.literal)](const Event& event) {
            const Value one = left.value(event);
            const Value other = right.value(event);
            return comparison.holds(isLess(other, one), isLess(one, other), true);
        };
    }
    if (field && field->name == "prev_state" && comparison.wantsText()) {
        return [=, code = std::make_shared<TaskStateCode>(recording)](const Event& event) {
            return comparison.holds(code->letters(field->integer(event)));
        };
    }
    if (field && field->kind == Field::Kind::Text)
        return [=](const Event& event) { return comparison.holds(field->text(event)); };
    if (field && field->kind == Field::Kind::Integer && !comparison.wantsText() && comparison.integer()) {
        return [=, right = *comparison.integer()](const Event& event) {
            return comparison.holds(field->integer(event), right, field->isSigned || field->size < 8);
        };
    }
    return [=, &recording, wantsText = comparison.wantsText()](const Event& event) {
        if (wantsText && field && field->isAddress && field->text(event).empty())
            return comparison.holds(recording.symbol(left.identity(event)));
        const Value value = left.value(event);
        // perf leaves out fields that are 0.
        return value.index() == 0 ? comparison.holdsOf(int64_t{0}) : comparison.holdsOf(value);
    };
}

} // namespace

Result<Expression> parseCondition(const std::string& text)
{
    const auto filter = Filter::parse(text);
    if (!filter)
        return tl::unexpected(fmt::format("in the filter, at character {}: {}", filter.error().position + 1,
                                          filter.error().message));
    if (needsDocument(filter->expression()))
        return tl::unexpected<std::string>(
            "the filter of a rule compares fields, as in common_comm == \"cyclictest\"");
    return filter->expression();
}

Condition bindCondition(const Expression& expression, const Recording& recording, const EventType& type)
{
    std::vector<Condition> operands;
    operands.reserve(expression.operands.size());
    for (const Expression& operand : expression.operands)
        operands.push_back(bindCondition(operand, recording, type));
    switch (expression.kind) {
    case Kind::Compare:
        return bindComparison(expression, recording, type);
    case Kind::Not:
        return std::not_fn(operands.front());
    case Kind::Event:
        return [holds = type.matches(expression.literal)](const Event&) { return holds; };
    case Kind::Cpus:
        return [&recording, cpus = expression.cpus](const Event& event) {
            return cpus.contains(recording.streams[slot(event.stream)].cpu.value_or(Cpu{-1}));
        };
    default:
        if (operands.size() == 1)
            return operands.front();
        return [operands, any = expression.kind == Kind::Any](const Event& event) {
            return std::ranges::any_of(operands, [&](const Condition& each) { return each(event) == any; }) ==
                   any;
        };
    }
}

} // namespace tracefin::rules
