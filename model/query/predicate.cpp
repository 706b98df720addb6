#include "model/query/predicate.h"

#include "model/base/text.h"
#include "model/filter/field_binder.h"
#include "model/filter/printed_field.h"
#include "model/query/row_text.h"

namespace tracefin {
namespace {

using Kind = Expression::Kind;
using Verdict = Predicate::Verdict;

Predicate constant(bool holds)
{
    return {holds ? Verdict::All : Verdict::None, [holds](Candidate&) { return holds; }};
}

Verdict opposite(Verdict verdict)
{
    return verdict == Verdict::Some ? verdict : verdict == Verdict::All ? Verdict::None : Verdict::All;
}

Predicate negation(const Predicate& operand)
{
    if (operand.fixed != Verdict::Some)
        return constant(operand.fixed == Verdict::None);
    return {.test = [test = operand.test](Candidate& candidate) { return !test(candidate); },
            .testBlock =
                [operand](const Candidate& candidate) { return opposite(operand.verdictOn(candidate)); }};
}

/// *Or* if `decisive` is All, *and* if it is None.
Predicate junction(std::vector<Predicate> operands, Verdict decisive)
{
    const bool stopsAt = decisive == Verdict::All;
    if (std::ranges::count(operands, decisive, &Predicate::fixed) > 0)
        return constant(stopsAt);
    std::erase_if(operands, [](const Predicate& each) { return each.fixed != Verdict::Some; });
    if (operands.size() <= 1)
        return operands.empty() ? constant(!stopsAt) : operands.front();
    const auto all = std::make_shared<const std::vector<Predicate>>(std::move(operands));
    return {.test =
                [all, stopsAt](Candidate& candidate) {
                    return std::ranges::any_of(*all, [&](const Predicate& each) {
                               return each.test(candidate) == stopsAt;
                           }) == stopsAt;
                },
            .testBlock =
                [all, decisive](const Candidate& candidate) {
                    Verdict result = opposite(decisive);
                    for (const Predicate& each : *all) {
                        const Verdict verdict = each.verdictOn(candidate);
                        result = verdict == decisive || result == opposite(decisive) ? verdict : result;
                    }
                    return result;
                }};
}

Predicate perStream(const std::function<bool(const Candidate&)>& holds)
{
    return {.test = holds, .testBlock = [holds](const Candidate& candidate) {
                return holds(candidate) ? Verdict::All : Verdict::None;
            }};
}

Predicate within(TimeRange range)
{
    return {
        .test =
            [range](Candidate& candidate) { return range.contains(candidate.block.time(candidate.index)); },
        .testBlock =
            [range](const Candidate& candidate) {
                const TimeRange span{candidate.block.first, candidate.block.last + 1ns};
                return !span.overlaps(range)           ? Verdict::None
                       : span.clippedTo(range) == span ? Verdict::All
                                                       : Verdict::Some;
            }};
}

/// Pids, each for the time in which it belonged to a wanted thread.
class TaskSet {
public:
    TaskSet(const ThreadTable& threads, const std::string& name)
    {
        for (const ThreadId id : threads.matching(name)) {
            m_tenures[threads[id].pid].push_back({threads.tenure(id), threads[id].idleOf});
            m_likely[slot(threads[id].pid) % m_likely.size()] = true;
        }
    }

    bool mayHave(Pid pid) const { return m_likely[slot(pid) % m_likely.size()]; }
    bool has(Pid pid, const Candidate& candidate) const
    {
        const auto found = mayHave(pid) ? m_tenures.find(pid) : m_tenures.end();
        return found != m_tenures.end() && std::ranges::any_of(found->second, [&](const Tenure& tenure) {
                   return tenure.range.contains(candidate.block.time(candidate.index)) &&
                          (!tenure.cpu || tenure.cpu == candidate.cpu);
               });
    }

private:
    struct Tenure {
        TimeRange range;
        std::optional<Cpu> cpu;
    };
    std::unordered_map<Pid, std::vector<Tenure>> m_tenures;
    std::array<bool, 4096> m_likely{};
};

Predicate involving(const std::shared_ptr<const TaskSet>& tasks)
{
    return {.test =
                [tasks](Candidate& candidate) {
                    return tasks->has(candidate.block.pid(candidate.index), candidate) ||
                           tasks->has(candidate.block.namedPid(candidate.index), candidate);
                },
            .testBlock =
                [tasks](const Candidate& candidate) {
                    return std::ranges::any_of(candidate.block.pids(),
                                               [&](Pid pid) { return tasks->mayHave(pid); })
                               ? Verdict::Some
                               : Verdict::None;
                }};
}

/// Lower-case text matches either case.
Predicate containing(const Document& document, const std::string& needle)
{
    const auto isUpper = [](char c) { return c >= 'A' && c <= 'Z'; };
    return {.test = [&document, needle, isUpper,
                     folds = std::ranges::none_of(needle, isUpper)](Candidate& candidate) {
        thread_local std::string text;
        text.clear();
        appendSearchText(document, candidate.event(), text);
        constexpr size_t kStride = 16; // A loop of fixed length becomes vector code.
        text.resize((text.size() + kStride - 1) / kStride * kStride);
        for (char *run = text.data(), *end = run + (folds ? text.size() : 0); run != end; run += kStride) {
            for (size_t at = 0; at < kStride; ++at)
                run[at] = static_cast<char>(run[at] | (isUpper(run[at]) ? 0x20 : 0));
        }
        return text.find(needle) != std::string::npos;
    }};
}

/// Gives a test no more of the event than it reads.
Predicate predicateOf(Reads reads, const auto& test)
{
    if (reads == Reads::Nothing)
        return constant(test(Event()));
    if (reads == Reads::Stream)
        return perStream(
            [test](const Candidate& candidate) { return test(Event{.stream = candidate.stream}); });
    if (reads == Reads::Payload)
        return {.test = [test](Candidate& candidate) { return test(candidate.event()); }};
    return {.test = [test](Candidate& candidate) {
        return test(Event{.time = candidate.block.time(candidate.index),
                          .pid = candidate.block.pid(candidate.index)});
    }};
}

class Binder {
public:
    explicit Binder(const Document& document) : m_document(document) {}

    Predicate bind(const Expression& expression, const EventType& type)
    {
        std::vector<Predicate> operands;
        operands.reserve(expression.operands.size());
        for (const Expression& operand : expression.operands)
            operands.push_back(bind(operand, type));
        switch (expression.kind) {
        case Kind::All:
        case Kind::Any:
            return junction(std::move(operands), expression.kind == Kind::Any ? Verdict::All : Verdict::None);
        case Kind::Not:
            return negation(operands.front());
        case Kind::Task:
            if (!m_tasks.contains(expression.literal))
                m_tasks[expression.literal] =
                    std::make_shared<TaskSet>(m_document.threads(), expression.literal);
            return involving(m_tasks[expression.literal]);
        case Kind::Cpus:
            return perStream([cpus = expression.cpus](const Candidate& candidate) {
                return candidate.cpu && cpus.contains(*candidate.cpu);
            });
        case Kind::Event:
            if (const auto test =
                    m_printed ? printedEventTest(*m_printed, type, expression.literal) : nullptr)
                return predicateOf(Reads::Payload, test);
            return constant(type.matches(expression.literal));
        case Kind::Text:
            return containing(m_document, expression.literal);
        case Kind::Time:
            return within(expression.range);
        case Kind::Compare:
            break;
        }
        if (const auto field =
                m_printed ? printedField(*m_printed, m_context, type, expression.field) : nullptr;
            field && (expression.isQuoted || !type.find(expression.literal)))
            return predicateOf(Reads::Payload, [field, test = Comparison(expression)](const Event& event) {
                return test.holdsOf(field(event));
            });
        return bindComparison(expression, m_context, type,
                              [](Reads reads, const auto& test) { return predicateOf(reads, test); });
    }

private:
    const Document& m_document;
    FieldContext m_context{m_document.trace().recording(), std::bind_front(&Document::taskName, &m_document)};
    std::shared_ptr<const PrintedReader> m_printed = m_document.shared<PrintedReader>();
    std::map<std::string, std::shared_ptr<const TaskSet>> m_tasks;
};

} // namespace

const Event& Candidate::event()
{
    if (!m_isRead) [[unlikely]] {
        m_trace.recording().read(stream, block.chunk, m_scratch);
        m_isRead = true;
    }
    const size_t place = block.indexInChunk + index;
    if (place < m_scratch.events.size() && m_scratch.events[place].type == block.type(index)) [[likely]]
        return m_scratch.events[place];
    return m_substitute = Trace::eventIn(m_scratch, stream, block, index);
}

std::vector<Predicate> bindToTypes(const Expression& expression, const Document& document)
{
    Binder binder(document);
    std::vector<Predicate> predicates;
    for (const auto& [type, count] : document.trace().typeCounts()) {
        predicates.resize(slot(type) + 1);
        predicates.back() = binder.bind(expression, document.trace().schema()[type]);
    }
    return predicates;
}

} // namespace tracefin
