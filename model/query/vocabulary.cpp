#include "model/query/vocabulary.h"

#include "model/base/text.h"
#include "model/filter/comparison.h"
#include "model/filter/operand.h"
#include "model/kernel/printed_reader.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

using Kind = Expression::Kind;

void forEachLeaf(const Expression& expression, const std::function<void(const Expression&)>& visit)
{
    if (expression.operands.empty())
        visit(expression);
    for (const Expression& operand : expression.operands)
        forEachLeaf(operand, visit);
}

} // namespace

std::vector<std::string> fieldNames(const Trace& trace)
{
    const std::vector<std::string> common = Operand::commonNames();
    std::set<std::string> names(common.begin(), common.end());
    for (const auto& [type, count] : trace.typeCounts()) {
        for (const Field& field : trace.schema()[type].fields())
            names.insert(field.name);
    }
    return {names.begin(), names.end()};
}

std::vector<std::string> eventNames(const Trace& trace)
{
    std::set<std::string> names;
    for (const auto& [type, count] : trace.typeCounts())
        names.insert(trace.schema()[type].name());
    return {names.begin(), names.end()};
}

std::vector<std::string> taskNames(const ThreadTable& threads)
{
    std::set<std::string_view> names;
    for (const ThreadId id : threads.ids())
        names.insert(threads[id].name());
    return {names.begin(), names.end()};
}

FilterResult<void> checkFields(const Expression& expression, const std::vector<const Document*>& documents)
{
    FilterResult<void> result;
    forEachLeaf(expression, [&](const Expression& leaf) {
        if (leaf.kind != Kind::Compare || !result || leaf.field == "CPU" || leaf.field == "COMM")
            return;
        std::vector<std::string> known;
        for (const Document* document : documents)
            std::ranges::move(fieldNames(document->trace()), std::back_inserter(known));
        if (std::ranges::count(known, leaf.field) > 0)
            return;
        // An event that was enabled but never fired is no mistake in the filter.
        for (const Document* document : documents) {
            if (std::ranges::any_of(document->trace().schema().types(),
                                    [&](const EventType* type) { return type->find(leaf.field); }))
                return;
        }
        for (const Document* document : documents) {
            if (const auto printed = document->shared<PrintedReader>())
                std::ranges::copy(printed->survey().names, std::back_inserter(known));
        }
        if (std::ranges::count(known, leaf.field) > 0)
            return;
        result = tl::unexpected(unknownField(leaf, known, "No event has a field"));
    });
    return result;
}

std::vector<FilterError> unmatchedNames(const Expression& expression,
                                        const std::vector<const Document*>& documents)
{
    std::vector<FilterError> errors;
    forEachLeaf(expression, [&](const Expression& leaf) {
        if (leaf.kind != Kind::Task && leaf.kind != Kind::Event)
            return;
        std::vector<std::string> known;
        for (const Document* document : documents) {
            const Trace& trace = document->trace();
            const auto printed = document->shared<PrintedReader>();
            const bool found = leaf.kind == Kind::Task
                                   ? !document->threads().matching(leaf.literal).empty()
                                   : std::ranges::any_of(trace.typeCounts(), [&](const auto& entry) {
                                         return trace.schema()[entry.first].matches(leaf.literal) ||
                                                (printed && printed->isOtherName(entry.first, leaf.literal));
                                     });
            if (found)
                return;
            std::ranges::move(leaf.kind == Kind::Task ? taskNames(document->threads()) : eventNames(trace),
                              std::back_inserter(known));
        }
        const auto nearest = parseInteger(leaf.literal) ? std::nullopt : nearestWord(leaf.literal, known);
        errors.push_back(
            {fmt::format("The trace has no {} \"{}\".{}", leaf.kind == Kind::Task ? "task" : "event",
                         leaf.literal, nearest ? " Did you mean \"" + printable(*nearest) + "\"?" : ""),
             leaf.position, leaf.literal.size() + (leaf.isQuoted ? 2 : 0),
             nearest ? shorthand("", *nearest).substr(1) : ""});
    });
    return errors;
}

} // namespace tracefin
