#include "model/rules/condition.h"

#include "model/filter/field_binder.h"
#include "model/filter/printed_field.h"

#include <fmt/core.h>

namespace tracefin::rules {
namespace {

using Kind = Expression::Kind;

bool needsDocument(const Expression& expression)
{
    return expression.kind == Kind::Task || expression.kind == Kind::Text ||
           std::ranges::any_of(expression.operands, needsDocument);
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

Condition bindCondition(const Expression& expression, const Vocabulary& vocabulary, std::string& missing)
{
    const FieldContext& context = vocabulary.context;
    const EventType& type = vocabulary.type;
    std::vector<Condition> operands;
    operands.reserve(expression.operands.size());
    for (const Expression& operand : expression.operands)
        operands.push_back(bindCondition(operand, vocabulary, missing));
    switch (expression.kind) {
    case Kind::Compare:
        if (const Reader derived = vocabulary.derived(expression.field);
            derived && (expression.isQuoted || !type.find(expression.literal)))
            return [=, test = Comparison(expression)](const Event& event) {
                return test.holdsOf(derived(event));
            };
        if (!Operand::find(context, type, expression.field))
            missing = expression.field;
        return bindComparison(expression, context, type,
                              [](Reads, const auto& test) { return Condition(test); });
    case Kind::Not:
        return std::not_fn(operands.front());
    case Kind::Event:
        if (Condition test = vocabulary.printed
                                 ? printedEventTest(*vocabulary.printed, type, expression.literal)
                                 : nullptr)
            return test;
        return [holds = type.matches(expression.literal)](const Event&) { return holds; };
    case Kind::Cpus:
        return [&recording = context.recording, cpus = expression.cpus](const Event& event) {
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
