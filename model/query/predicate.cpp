#include "model/query/predicate.h"

#include "model/base/text.h"
#include "model/filter/comparison.h"
#include "model/kernel/task_state.h"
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
    return {
        .test = [test = operand.test](Candidate& candidate) { return !test(candidate); },
        .judgeBlock = [operand](const Candidate& candidate) { return opposite(operand.judge(candidate)); }};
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
            .judgeBlock =
                [all, decisive](const Candidate& candidate) {
                    Verdict result = opposite(decisive);
                    for (const Predicate& each : *all) {
                        const Verdict verdict = each.judge(candidate);
                        result = verdict == decisive || result == opposite(decisive) ? verdict : result;
                    }
                    return result;
                }};
}

Predicate perStream(const std::function<bool(const Candidate&)>& holds)
{
    return {.test = holds, .judgeBlock = [holds](const Candidate& candidate) {
                return holds(candidate) ? Verdict::All : Verdict::None;
            }};
}

Predicate within(TimeRange range)
{
    return {
        .test =
            [range](Candidate& candidate) { return range.contains(candidate.block.time(candidate.index)); },
        .judgeBlock =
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
            .judgeBlock =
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
            return constant(type.matches(expression.literal));
        case Kind::Text:
            return containing(m_document, expression.literal);
        case Kind::Time:
            return within(expression.range);
        case Kind::Compare:
            break;
        }
        const Field* field = type.find(expression.field);
        return field ? compareOwn(expression, type, *field) : compareCommon(expression, type);
    }

private:
    Predicate compareOwn(const Expression& expression, const EventType& type, const Field& field)
    {
        const Comparison comparison(expression);
        const Recording& recording = m_document.trace().recording();
        if (const Field* other = expression.isQuoted ? nullptr : type.find(expression.literal)) {
            return {.test = [=, &field](Candidate& candidate) {
                const Value left = field.value(candidate.event());
                const Value right = other->value(candidate.event());
                return comparison.holds(isLess(right, left), isLess(left, right), true);
            }};
        }
        if (field.kind == Field::Kind::Text)
            return {.test = [=, &field](Candidate& candidate) {
                return comparison.holds(field.text(candidate.event()));
            }};
        if (comparison.wantsText() && field.name == "prev_state") {
            return {
                .test = [=, &field, code = std::make_shared<TaskStateCode>(recording)](Candidate& candidate) {
                    return comparison.holds(code->letters(field.integer(candidate.event())));
                }};
        }
        if (field.kind == Field::Kind::Integer && !comparison.wantsText() && comparison.integer()) {
            return {.test = [=, &field, right = *comparison.integer(),
                             isSigned = field.isSigned || field.size < 8](Candidate& candidate) {
                const Event& event = candidate.event();
                return field.offset + field.size <= event.size &&
                       comparison.holds(field.integer(event), right, isSigned);
            }};
        }
        return {.test = [=, &field, &recording](Candidate& candidate) {
            const Event& event = candidate.event();
            // An address is compared with text by its symbol.
            const bool bySymbol = field.isAddress && comparison.wantsText() && field.text(event).empty();
            return bySymbol ? comparison.holds(recording.symbol(static_cast<uint64_t>(field.integer(event))))
                            : comparison.holdsOf(field.value(event));
        }};
    }

    Predicate compareCommon(const Expression& expression, const EventType& type) const
    {
        const Comparison comparison(expression);
        const std::string& name = expression.field;
        const auto number = [&](auto read) -> Predicate {
            if (!comparison.integer())
                return constant(false);
            return {.test = [=](Candidate& candidate) {
                return comparison.holds(read(candidate), *comparison.integer(), true);
            }};
        };
        if (name == "event")
            return constant(comparison.holds(type.name()));
        if (name == "common_cpu" || name == "cpu" || name == "CPU")
            return perStream([=](const Candidate& candidate) {
                return candidate.cpu && comparison.holdsOf(int64_t{raw(*candidate.cpu)});
            });
        if (name == "common_pid")
            return number([](Candidate& candidate) { return raw(candidate.block.pid(candidate.index)); });
        if (name == "ts_ns")
            return number([](Candidate& candidate) { return nanos(candidate.block.time(candidate.index)); });
        if (name == "common_flags")
            return number([](Candidate& candidate) { return candidate.event().flags; });
        if (name == "common_preempt_count")
            return number([](Candidate& candidate) { return candidate.event().preemptCount; });
        if (name != "comm" && name != "common_comm" && name != "COMM")
            return constant(false);
        return {.test = [=, &document = m_document](Candidate& candidate) {
            return comparison.holds(document.taskName(candidate.block.pid(candidate.index),
                                                      candidate.block.time(candidate.index)));
        }};
    }

    const Document& m_document;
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
