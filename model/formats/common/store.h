#pragma once

#include "model/formats/common/catalog.h"
#include "model/formats/common/run.h"

namespace tracefin::transcode {

/// What the writers of one Transcoder share. Thread-safe.
class Store {
public:
    explicit Store(bool numberTies) : numbersTies(numberTies) {}

    /// Writers go from piece to piece with their buffers, which saves touching fresh pages.
    std::unique_ptr<EventWriter> takeWriter()
    {
        const std::scoped_lock lock(m_mutex);
        if (m_idleWriters.empty())
            return std::make_unique<EventWriter>(*this);
        auto writer = std::move(m_idleWriters.back());
        m_idleWriters.pop_back();
        return writer;
    }
    void giveBack(std::unique_ptr<EventWriter> writer)
    {
        const std::scoped_lock lock(m_mutex);
        m_idleWriters.push_back(std::move(writer));
    }

    void addRun(size_t piece, Run run)
    {
        const std::scoped_lock lock(m_mutex);
        m_runs.emplace(piece, std::move(run));
    }
    /// In the order in which they count as written.
    std::vector<Run> takeRuns()
    {
        std::vector<Run> runs;
        runs.reserve(m_runs.size());
        for (auto& [piece, run] : m_runs)
            runs.push_back(std::move(run));
        return runs;
    }

    const bool numbersTies;
    const std::shared_ptr<Spill> spill = std::make_shared<Spill>();
    Catalog catalog;

private:
    std::mutex m_mutex;
    std::vector<std::unique_ptr<EventWriter>> m_idleWriters;
    std::multimap<size_t, Run> m_runs;
};

} // namespace tracefin::transcode
