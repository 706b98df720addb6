// With more than four cores, the analysis that gets merged events is what all the others wait for. These jobs
// take the merge and the analysis's own packing off its core, at the price of one more round of delay.

#include "model/load/subscriber.h"

namespace tracefin {

void Subscriber::beginSpareJobs()
{
    std::swap(m_due, m_ahead);
    m_ahead.notes.clear();
    m_ahead.decodedChunks.clear();
    if (m_noteAnalysis)
        m_noteAnalysis->setAside();
}

void Subscriber::mergeAhead(const Round& previous)
{
    if (!mergesAhead())
        return;
    enqueue(previous);
    if (!m_traceStart)
        return;
    merge(takeDueRuns(m_ahead.decodedChunks), [this](std::span<const Note> notes) {
        m_ahead.notes.insert(m_ahead.notes.end(), notes.begin(), notes.end());
    });
}

void Subscriber::catchUp()
{
    if (m_hasCoresToSpare && m_noteAnalysis && m_traceStart)
        m_noteAnalysis->catchUp();
}

} // namespace tracefin
