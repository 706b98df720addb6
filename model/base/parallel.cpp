#include "model/base/parallel.h"

#include "model/base/text.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace tracefin {
namespace {

constexpr int64_t kMostThreads = 256;

struct Job {
    const std::function<void(size_t)>& work;
    const size_t count;
    std::atomic<size_t> next = 0;
    size_t helpers = 0;
    std::exception_ptr failure;
};

class Pool {
public:
    Pool()
    {
        cpu_set_t allowed;
        const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
        const char* wanted = std::getenv("TRACEFIN_THREADS");
        resize(static_cast<size_t>(
            std::clamp(parseInteger(wanted ? wanted : "").value_or(cores), int64_t{1}, kMostThreads)));
    }

    size_t size() const { return m_helpers.size() + 1; }

    void resize(size_t threads)
    {
        m_helpers.clear();
        while (size() < threads)
            m_helpers.emplace_back([this](const std::stop_token& stop) { help(stop); });
    }

    void run(Job& job)
    {
        std::unique_lock lock(m_mutex);
        m_open.push_back(&job);
        m_jobOpened.notify_all();
        drain(job, lock);
        m_helperLeft.wait(lock, [&] { return job.helpers == 0; });
    }

private:
    void help(const std::stop_token& stop)
    {
        std::unique_lock lock(m_mutex);
        while (m_jobOpened.wait(lock, stop, [&] { return !m_open.empty(); })) {
            Job& job = *m_open.back();
            ++job.helpers;
            drain(job, lock);
            --job.helpers;
            m_helperLeft.notify_all();
        }
    }

    void drain(Job& job, std::unique_lock<std::mutex>& lock)
    {
        std::exception_ptr failure;
        lock.unlock();
        try {
            for (size_t index = job.next++; index < job.count; index = job.next++)
                job.work(index);
        } catch (...) {
            failure = std::current_exception();
            job.next = job.count;
        }
        lock.lock();
        if (!job.failure)
            job.failure = failure;
        std::erase(m_open, &job);
    }

    std::mutex m_mutex;
    std::condition_variable_any m_jobOpened;
    std::condition_variable m_helperLeft;
    std::vector<Job*> m_open;
    std::vector<std::jthread> m_helpers;
};

Pool& pool()
{
    static Pool instance;
    return instance;
}

} // namespace

void parallelFor(size_t count, const std::function<void(size_t)>& work)
{
    if (count == 1)
        return work(0);
    Job job{work, count};
    pool().run(job);
    if (job.failure)
        std::rethrow_exception(job.failure);
}

size_t threadCount()
{
    return pool().size();
}

void setThreadCount(size_t count)
{
    pool().resize(count);
}

} // namespace tracefin
