#pragma once

#include "model/transcode/catalog.h"
#include "model/transcode/run.h"

namespace tracefin::transcode {

/// Lends objects to one thread at a time. Their buffers outlive the loan, which saves touching fresh pages.
template <typename Item>
class Lender {
public:
    template <typename... Arguments>
    std::shared_ptr<Item> borrow(Arguments&&... arguments)
    {
        const std::scoped_lock lock(m_mutex);
        if (m_free.empty())
            m_free.push_back(m_all.emplace_back(std::make_unique<Item>(arguments...)).get());
        Item* item = m_free.back();
        m_free.pop_back();
        return {item, [this](Item* returned) {
                    const std::scoped_lock again(m_mutex);
                    m_free.push_back(returned);
                }};
    }

private:
    std::mutex m_mutex;
    std::vector<std::unique_ptr<Item>> m_all;
    std::vector<Item*> m_free;
};

/// What the writers of one Transcoder share. Thread-safe.
class Store {
public:
    explicit Store(bool numberTies) : numbersTies(numberTies) {}

    std::shared_ptr<EventWriter> borrowEventWriter() { return m_eventWriters.borrow(*this); }
    std::shared_ptr<RunWriter> borrowRunWriter() { return m_runWriters.borrow(*file, numbersTies); }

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
    const std::shared_ptr<File> file = File::temporary();
    Catalog catalog;

private:
    Lender<EventWriter> m_eventWriters;
    Lender<RunWriter> m_runWriters;
    std::mutex m_mutex;
    std::multimap<size_t, Run> m_runs;
};

} // namespace tracefin::transcode
