#include "model/calls/call_tree.h"

#include "model/base/parallel.h"
#include "model/base/text.h"
#include "model/calls/call_cursor.h"
#include "model/calls/paths.h"
#include "model/document/document.h"

namespace tracefin {
namespace {

constexpr size_t kCallsPerPiece = 1 << 16;

/// A stretch of one thread. A call that spans several is counted in the first.
struct Piece {
    const ThreadCalls* thread;
    TimeRange range;
    bool isFirst;

    static CallTree::Amount wholeOf(const Span& call)
    {
        return {nanos(call.duration), (call.detail & CallBits::NoEntry) == 0};
    }
    CallTree::Amount shareOf(const Span& call) const
    {
        const bool counts = (isFirst || call.start >= range.start) && (call.detail & CallBits::NoEntry) == 0;
        return {nanos(call.range().clippedTo(range).length()), counts};
    }
};

std::vector<Piece> piecesOf(const Calls& calls, const CallQuery& query)
{
    // Each cursor has to search the whole thread for -C.
    const size_t callsPerPiece = query.view.filter.callersOf.empty() ? kCallsPerPiece : SIZE_MAX;
    std::vector<Piece> pieces;
    for (const ThreadCalls& thread : calls.threads) {
        const TimeRange range = thread.range().clippedTo(query.scope.range);
        if (!query.scope.has(thread.thread) || range.empty())
            continue;
        const int64_t count =
            std::min(static_cast<int64_t>(thread.size() / callsPerPiece + 1), nanos(range.length()));
        const Duration step = range.length() / count;
        for (int64_t index = 0; index < count; ++index) {
            const Timestamp start = range.start + index * step;
            pieces.push_back({&thread, {start, index + 1 < count ? start + step : range.end}, index == 0});
        }
    }
    return pieces;
}

/// Each call weighs as much as it spent on the CPU, or off it.
void addPartOfCalls(const Piece& piece, const CallRules& rules, CallTime time, const Functions& functions,
                    Paths& paths)
{
    std::vector<uint32_t> callers(piece.thread->levels.size() + 2);
    CallCursor cursor(*piece.thread, piece.range, rules, false);
    for (Call call; cursor.next(call);) {
        if (!call.isShown)
            continue;
        const TimeRange range = call.span.range().clippedTo(piece.range);
        const Duration offCpu = piece.thread->timeIn(FunctionId::Sleep, range) +
                                piece.thread->timeIn(FunctionId::Preemption, range);
        if (time == CallTime::OffCpu && offCpu == 0ns) {
            cursor.skipCallees(call);
            continue;
        }
        callers[call.depth + 1] =
            paths.add(callers[call.depth], functions.namesakes()[call.span.label],
                      {nanos(time == CallTime::OffCpu ? offCpu : range.length() - offCpu),
                       piece.shareOf(call.span).count},
                      call.span.start);
    }
}

void addCalls(const Piece& piece, const CallRules& rules, const Functions& functions, Paths& paths)
{
    const FunctionId* const namesakes = functions.namesakes().data();
    std::vector<uint32_t> callers(piece.thread->levels.size() + 2);
    CallCursor cursor(*piece.thread, piece.range, rules, piece.thread->offCpuIsCall());
    for (Call call; cursor.next(call);) {
        if (!call.isShown || call.function() == FunctionId::Event)
            continue;
        callers[call.depth + 1] = paths.add(callers[call.depth], namesakes[call.span.label],
                                            piece.shareOf(call.span), call.span.start);
    }
}

/// Each list of them ends with some that never end.
struct Caller {
    Timestamp end = Timestamp::max();
    uint32_t path = 0;
};

/// The same for all calls, a level at a time. That is three times as fast: nothing in it has to be predicted,
/// and no look-up waits for the one before.
class LevelWalk {
public:
    LevelWalk(const Piece& piece, const Functions& functions, Paths& paths)
        : m_piece(piece), m_namesakes(functions.namesakes().data()), m_paths(paths)
    {
    }

    void addCalls(bool withAnnotations)
    {
        const auto& all = m_piece.thread->annotations;
        const auto first = std::ranges::partition_point(
            all, [&](const Annotation& each) { return each.span.end() <= m_piece.range.start; });
        const auto last = std::ranges::partition_point(
            all, [&](const Annotation& each) { return each.span.start < m_piece.range.end; });
        std::vector<Annotation> annotations(first, withAnnotations ? std::max(first, last) : first);
        std::ranges::stable_sort(annotations, {}, &Annotation::level);

        auto annotation = annotations.begin();
        for (uint32_t level = 0; level == 0 || m_callers.size() > kLookedAtOnce; ++level) {
            for (; annotation != annotations.end() && annotation->level == level; ++annotation) {
                if (annotation->span.label != raw(FunctionId::Event))
                    add(annotation->span,
                        std::ranges::upper_bound(m_callers, annotation->span.start, {}, &Caller::end)->path);
            }
            if (level < m_piece.thread->levels.size())
                addLevel(*m_piece.thread->levels[level]);
            m_callees.resize(m_callees.size() + kLookedAtOnce, Caller());
            std::swap(m_callers, m_callees);
            m_callees.clear();
        }
    }

private:
    static constexpr size_t kLookedAtOnce = 8;

    /// Counts instead of searching, since how many have ended cannot be predicted.
    static const Caller* callerAt(const Caller* from, Timestamp time)
    {
        for (size_t ended = kLookedAtOnce; ended == kLookedAtOnce; from += ended) {
            ended = 0;
#pragma GCC unroll 8
            for (size_t index = 0; index < kLookedAtOnce; ++index)
                ended += from[index].end <= time;
        }
        return from;
    }

    uint32_t add(const Span& call, uint32_t caller)
    {
        return m_paths.add(caller, m_namesakes[call.label], m_piece.shareOf(call), call.start);
    }

    void addLevel(const SpanList& spans)
    {
        const TimeRange range = m_piece.range;
        const Caller* caller = m_callers.data();
        for (size_t page = spans.pageFrom(range.start); page < spans.pageCount(); ++page) {
            const auto all = spans.unpack(page, m_page);
            const std::span calls(
                std::ranges::partition_point(
                    all,
                    [&](const Span& call) { return call.start < range.start && call.end() <= range.start; }),
                std::ranges::partition_point(all, [&](const Span& call) { return call.start < range.end; }));
            if (!calls.empty())
                caller = addPage(calls, caller);
            if (all.back().start >= range.end)
                return;
        }
    }

    /// Returns the last one's caller.
    const Caller* addPage(std::span<const Span> calls, const Caller* caller)
    {
        m_callees.resize(m_callees.size() + calls.size());
        const auto callees = std::span(m_callees).last(calls.size());
        for (size_t index = 0; index < calls.size(); ++index) {
            caller = callerAt(caller, calls[index].start);
            callees[index] = {calls[index].end(), caller->path};
            m_paths.prefetch(caller->path);
        }
        for (size_t index = 0; index < calls.size(); ++index)
            callees[index].path = m_paths.find(callees[index].path, m_namesakes[calls[index].label]);
        const bool isInside =
            calls.front().start >= m_piece.range.start && calls.back().end() <= m_piece.range.end;
        for (size_t index = 0; index < calls.size(); ++index) {
            const Span& call = calls[index];
            m_paths.credit(callees[index].path, isInside ? Piece::wholeOf(call) : m_piece.shareOf(call),
                           call.start);
        }
        return caller;
    }

    const Piece& m_piece;
    const FunctionId* m_namesakes;
    Paths& m_paths;
    RawVector<Caller> m_callers = RawVector<Caller>(kLookedAtOnce, Caller());
    RawVector<Caller> m_callees;
    SpanList::Unpacked m_page;
};

Paths pathsOfCalls(const Calls& calls, const CallQuery& query, const Progress& progress)
{
    const CallRules rules(calls.functions, query.view.filter);
    const std::vector<Piece> pieces = piecesOf(calls, query);
    std::vector<Paths> parts(std::clamp<size_t>(pieces.size(), 1, threadCount()));
    std::atomic<size_t> taken = 0;
    parallelFor(parts.size(), [&](size_t worker) {
        Paths paths(pieces.size() * kCallsPerPiece);
        for (size_t index = taken++; index < pieces.size(); index = taken++) {
            progress.check();
            const ThreadCalls& thread = *pieces[index].thread;
            if (query.view.time != CallTime::All)
                addPartOfCalls(pieces[index], rules, query.view.time, calls.functions, paths);
            else if (rules.showsAll() && !thread.hasTies && thread.levels.size() < CallFilter::kUsualDepth)
                LevelWalk(pieces[index], calls.functions, paths)
                    .addCalls(thread.offCpuIsCall() && !rules.filter().noEvents);
            else
                addCalls(pieces[index], rules, calls.functions, paths);
        }
        parts[worker] = std::move(paths);
    });
    for (size_t index = 1; index < parts.size(); ++index)
        parts[0].add(parts[index]);
    return std::move(parts[0]);
}

/// The functions of a stack that show, outermost first. The task's name stays in front of them.
std::vector<FunctionId> shownFrames(const Calls& calls, uint32_t stack, const CallRules& rules)
{
    std::vector<FunctionId> frames;
    for (; stack != 0; stack = calls.stacks[stack].caller)
        frames.push_back(calls.stacks[stack].function);
    if (!rules.filter().callersOf.empty())
        frames.erase(frames.begin(),
                     std::ranges::find_if(frames, [&](FunctionId each) { return rules.isTarget(each); }));
    std::ranges::reverse(frames);

    std::vector<FunctionId> shown;
    CallRules::State state = rules.outermost();
    for (const FunctionId function : frames) {
        if (calls.functions[function].kind == Function::Task || rules.enter(function, state))
            shown.push_back(function);
    }
    return state.isSelected ? shown : std::vector<FunctionId>();
}

Paths pathsOfSamples(const Calls& calls, const SampleSet& set, const CallQuery& query,
                     const Progress& progress)
{
    struct Sum {
        CallTree::Amount amount;
        Timestamp first = kMaxTime;
    };
    std::vector<Sum> byStack(calls.stacks.size());
    forEachSampleIn(calls, set, query, [&](const StackSample& sample) {
        Sum& sum = byStack[sample.stack];
        sum.amount += {sample.weight, set.weight == SampleSet::Weight::Count ? sample.weight : 1};
        sum.first = std::min(sum.first, sample.time);
    });
    const CallRules rules(calls.functions, query.view.filter);
    Paths paths;
    for (uint32_t stack = 0; stack < byStack.size(); ++stack) {
        const auto [weight, count] = byStack[stack].amount;
        if (count == 0)
            continue;
        progress.check();
        const std::vector<FunctionId> frames = shownFrames(calls, stack, rules);
        for (uint32_t caller = 0; const FunctionId& function : frames) {
            caller = paths.add(caller, calls.functions[function].namesake,
                               {weight, &function == &frames.back() ? count : 0}, byStack[stack].first);
        }
    }
    return paths;
}

} // namespace

CallTree::Measure CallTree::usualMeasure() const
{
    return !samples || samples->weight >= SampleSet::Weight::Period ? Measure::Weight : Measure::Count;
}

CallTree::Measure CallTree::foldedMeasure() const
{
    return !samples || samples->weight == SampleSet::Weight::Duration ? Measure::Weight : Measure::Count;
}

double percentOf(int64_t part, int64_t whole)
{
    return std::round(10'000 * share(Duration(part), Duration(whole))) / 100;
}

std::string CallTree::describe(int64_t amount, Measure measure) const
{
    if (measure == Measure::Count)
        return counted(amount, samples ? "sample" : "call");
    return weighsTime() ? formatDuration(Duration(amount)) : withCommas(amount) + ' ' + samples->name;
}

CallTree callTree(std::shared_ptr<const Calls> calls, const CallQuery& query, const Progress& progress)
{
    const SampleSet* samples = calls->samplesOf(query.view.source);
    const Paths paths =
        samples ? pathsOfSamples(*calls, *samples, query, progress) : pathsOfCalls(*calls, query, progress);
    auto nodes = paths.nodes(calls->functions);
    return {std::move(calls), samples, std::move(nodes)};
}

std::shared_ptr<const Calls> callsOf(Document& document, Progress& progress)
{
    document.analyseFor(kFunctionsTable, progress);
    return document.shared<Calls>();
}

} // namespace tracefin
