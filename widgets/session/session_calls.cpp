// The call filters, and the function that the tabs speak of.

#include "widgets/session/session.h"

#include "model/calls/call_text.h"
#include "model/calls/function_stats.h"

namespace tracefin {

void Session::setCallView(size_t trace, const CallView& view)
{
    const std::shared_ptr<const Document> document = traces()[trace].document;
    document->shared<Calls>()->setView(view);
    std::vector<ThreadId> threads;
    for (const ShownLane& lane : m_lanes) {
        if (lane.key.trace == trace && lane.key.thread)
            threads.push_back(*lane.key.thread);
    }
    // The plugin keeps the lanes, so the window's thread will find them made.
    m_filteringCalls.run(
        [document, threads](Progress& progress) {
            for (size_t index = 0; index < threads.size(); ++index) {
                progress.report(index, threads.size());
                document->threadLanes(threads[index]);
            }
            return true;
        },
        [this](bool) { reanalyse(); });
}

void Session::goToSlowestCall(size_t trace, FunctionId function)
{
    const auto calls = traces()[trace].document->shared<Calls>();
    m_seekingCall.run([calls, query = CallQuery{scope(trace), calls->view()}](
                          Progress& progress) { return functionStats(calls, query, progress); },
                      [this, trace, function = calls->functions[function].namesake](
                          const std::vector<FunctionStats>& table) {
                          const auto row = std::ranges::find(table, function, &FunctionStats::function);
                          if (row != table.end() && row->complete > 0)
                              goTo(trace, {row->slowest(), row->longestThread});
                          else
                              Q_EMIT noticed(tr("No call of it lies whole within the selection."));
                      });
}

void Session::chooseFunction(size_t trace, FunctionId function)
{
    m_selected.function = {trace, function};
    Q_EMIT functionChosen();
}

std::optional<std::pair<size_t, FunctionId>> Session::currentFunction() const
{
    const auto calls = isEmpty() ? nullptr : traces()[focus().trace].document->shared<Calls>();
    if (m_selected.function || !calls)
        return m_selected.function;
    const auto& lane = focus().lane;
    const auto place =
        focus().span && lane ? Place{focus().span->span.range(), lane->thread} : m_selected.visited;
    if (focus().span && lane && lane->id == kCallsLaneId) {
        const FunctionId function{focus().span->span.label};
        if (const Function& called = calls->functions[function];
            called.kind == Function::Own && focus().isPicked)
            return std::pair(focus().trace, function);
    }
    for (const ThreadCalls& thread : calls->threads) {
        if (!place || thread.thread != place->thread)
            continue;
        if (const auto own = ownFunctionsDuring(*calls, thread, place->range); !own.empty())
            return std::pair(focus().trace, own.front());
    }
    return std::nullopt;
}

} // namespace tracefin
