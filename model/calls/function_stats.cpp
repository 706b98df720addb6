#include "model/calls/function_stats.h"

#include "model/base/parallel.h"
#include "model/calls/call_cursor.h"
#include "model/calls/tree_views.h"

namespace tracefin {
namespace {

/// Sums up the calls of any number of threads, one after the other.
class Tally {
public:
    explicit Tally(const Functions& functions)
        : m_namesakes(functions.namesakes()), m_stats(functions.size()), m_runningUntil(functions.size())
    {
    }

    const std::vector<FunctionStats>& stats() const { return m_stats; }

    void add(const ThreadCalls& thread, TimeRange range, const CallRules& rules, const Progress& progress)
    {
        ++m_pass;
        // By level, the counted call that the callees take their time from.
        FunctionStats nobody;
        std::vector<FunctionStats*> callers(thread.levels.size() + 2, &nobody);
        std::vector<Timestamp> starts(callers.size(), kMinTime);

        CallCursor cursor(thread, {range.start, kMaxTime}, rules, thread.offCpuIsCall());
        size_t seen = 0;
        for (Call call; cursor.next(call);) {
            if (++seen % kCheckEvery == 0)
                progress.check();
            if (!call.isShown && rules.isPartOfCaller(call.function())) {
                callers[call.level + 1] = callers[call.level];
                starts[call.level + 1] = starts[call.level];
                continue;
            }
            addUp(callers[call.level]->self, -call.span.duration);
            if (call.span.start >= range.end) {
                if (starts[call.level] < range.start || call.level == 0)
                    break;
                cursor.skipCallees(call);
                continue;
            }
            // uftrace charges what a longjmp has cut short to the setjmp.
            if (call.is(CallBits::Landing))
                call.span = {starts[call.level + 1], call.span.start - starts[call.level + 1],
                             call.span.label, call.span.detail};
            const bool counts =
                call.isShown && call.span.start >= range.start && !call.is(CallBits::Abandoned);
            callers[call.level + 1] = counts ? &count(call, thread.thread) : &nobody;
            starts[call.level + 1] = call.span.start;
        }
    }

private:
    static constexpr size_t kCheckEvery = 1 << 16;

    FunctionStats& count(const Call& call, ThreadId thread)
    {
        const Span& span = call.span;
        const size_t row = slot(m_namesakes[span.label]);
        FunctionStats& stats = m_stats[row];
        const std::pair end(m_pass, span.end());
        stats.addCall(span, thread, m_runningUntil[row] < end, !call.is(CallBits::Incomplete));
        m_runningUntil[row] = std::max(m_runningUntil[row], end);
        return stats;
    }

    const std::vector<FunctionId>& m_namesakes;
    std::vector<FunctionStats> m_stats;
    /// When each name's outermost call ends, and in which pass that was.
    std::vector<std::pair<size_t, Timestamp>> m_runningUntil;
    size_t m_pass = 0;
};

bool asksForEverything(const Calls& calls, const CallQuery& query)
{
    return query.view.filter.isEmpty() && std::ranges::all_of(calls.threads, [&](const ThreadCalls& thread) {
               return query.scope.has(thread.thread) &&
                      thread.range().clippedTo(query.scope.range) == thread.range();
           });
}

std::vector<FunctionStats> statsFromTotals(const Calls& calls)
{
    std::vector<FunctionStats> all(calls.functions.size());
    for (size_t id = 0; id < calls.totals.size(); ++id)
        all[slot(calls.functions.namesakes()[id])].add(calls.totals[id]);
    for (const ThreadCalls& thread : calls.threads) {
        for (const Annotation& annotation : thread.annotations) {
            all[annotation.span.label].addCall(annotation.span, thread.thread, true, true);
            addUp(all[slot(calls.functions[annotation.caller].namesake)].self, -annotation.span.duration);
        }
    }
    return all;
}

std::vector<FunctionStats> statsOfCalls(const Calls& calls, const CallQuery& query, const Progress& progress)
{
    if (!calls.totals.empty() && asksForEverything(calls, query))
        return statsFromTotals(calls);
    // As in uftrace, hiding events hides the rows of time off the CPU, but that time still is nobody's own.
    CallFilter filter = query.view.filter;
    filter.noEvents = false;
    const CallRules rules(calls.functions, filter);
    std::vector<FunctionStats> all(calls.functions.size());
    std::mutex merging;
    std::atomic<size_t> taken = 0;
    parallelFor(std::min(threadCount(), calls.threads.size()), [&](size_t) {
        Tally tally(calls.functions);
        for (size_t index = taken++; index < calls.threads.size(); index = taken++) {
            if (query.scope.has(calls.threads[index].thread))
                tally.add(calls.threads[index], query.scope.range, rules, progress);
        }
        const std::scoped_lock lock(merging);
        for (size_t id = 0; id < all.size(); ++id)
            all[id].add(tally.stats()[id]);
    });
    return all;
}

std::vector<FunctionStats> statsOfSamples(const CallTree& tree)
{
    std::vector<FunctionStats> all(tree.calls->functions.size());
    forEachNode(tree, [&](const CallTree::Node& node, bool isRecursive) {
        const CallTree::Amount total = isRecursive ? CallTree::Amount() : node.total;
        all[slot(node.function)].add({.calls = total.count,
                                      .total = Duration(total.weight),
                                      .self = Duration(node.self.weight),
                                      .selfSamples = node.self.count});
    });
    return all;
}

} // namespace

void FunctionStats::add(const FunctionStats& other)
{
    calls += other.calls;
    addUp(total, other.total);
    addUp(self, other.self);
    complete += other.complete;
    addUp(sum, other.sum);
    selfSamples += other.selfSamples;
    shortest = std::min(shortest, other.shortest);
    offerLongest(other.longestStart, other.longest, other.longestThread);
}

void FunctionStats::offerLongest(Timestamp start, Duration duration, ThreadId thread)
{
    // Of equals the earliest, so that the order of merging does not matter.
    if (std::tie(duration, longestStart, longestThread) > std::tie(longest, start, thread))
        std::tie(longest, longestStart, longestThread) = std::tie(duration, start, thread);
}

std::vector<FunctionStats> functionStats(std::shared_ptr<const Calls> calls, const CallQuery& query,
                                         const Progress& progress)
{
    std::vector<FunctionStats> all = calls->samplesOf(query.view.source)
                                         ? statsOfSamples(callTree(calls, query, progress))
                                         : statsOfCalls(*calls, query, progress);
    for (uint32_t id = 0; id < all.size(); ++id)
        all[id].function = FunctionId{id};
    std::erase_if(all, [&](const FunctionStats& stats) {
        const Function::Kind kind = calls->functions[stats.function].kind;
        return stats.calls == 0 || kind == Function::None || kind == Function::Task ||
               (kind == Function::OffCpu && query.view.filter.noEvents);
    });
    std::ranges::sort(all, {}, [&](const FunctionStats& stats) {
        return std::pair(-stats.total, std::string_view(calls->functions[stats.function].name));
    });
    return all;
}

void forEachCall(const Calls& calls, const CallQuery& query, std::optional<FunctionId> function,
                 const TableSource::SampleSink& visit)
{
    const CallRules rules(calls.functions, query.view.filter);
    for (const ThreadCalls& thread : calls.threads) {
        if (!query.scope.has(thread.thread))
            continue;
        CallCursor cursor(thread, query.scope.range, rules, thread.offCpuIsCall());
        for (Call call; cursor.next(call);) {
            const bool isWanted = function ? calls.functions.namesakes()[call.span.label] == function
                                           : call.function() != FunctionId::Event;
            if (isWanted && call.isShown && !call.is(CallBits::Incomplete) &&
                call.span.start >= query.scope.range.start)
                visit({call.span.range(), thread.thread});
        }
    }
}

} // namespace tracefin
