#pragma once

// Reads a pipe, a growing file or the recorder on a thread of its own, so that the writer need not wait while
// a snapshot is analysed.
//
// It never drops bytes. When its queue is full it stops reading: a file then waits, and the kernel overwrites
// its oldest events and says how many.

#include "model/base/time.h"
#include "model/live/recorder_process.h"

#include <condition_variable>
#include <deque>
#include <thread>

namespace tracefin::live {

class Source {
public:
    struct Delivery {
        std::string bytes;
        /// The file was emptied before these bytes, so some may be missing.
        bool followsLoss = false;
        bool isLast = false;
        /// With the last: why the source has failed, if it has.
        std::string failure;
        std::vector<std::string> messages;
    };

    /// "-" is standard input. A regular file that has a name never ends. Throws Failure.
    explicit Source(std::string path);
    explicit Source(std::unique_ptr<RecorderProcess> recorder);

    /// At most `size` bytes of what has come. It does not wait.
    Delivery take(size_t size);
    /// Whether the writer has had to wait since the last call.
    bool takeWasHeldBack() { return m_wasHeldBack.exchange(false); }
    /// The source then delivers what it has, and ends. Any thread may call it.
    void stop() { m_isStopping = true; }

private:
    void run(const std::stop_token& abandoned);
    void readAll(const std::stop_token& abandoned);
    /// Call it at the end of a growing file.
    void followName();
    void push(Delivery delivery, const std::stop_token& abandoned);

    std::string m_path;
    std::unique_ptr<RecorderProcess> m_recorder;
    std::shared_ptr<File> m_file;
    bool m_grows = false;
    bool m_wasEmptied = false;
    std::atomic<bool> m_isStopping = false;
    std::atomic<bool> m_wasHeldBack = false;

    std::mutex m_mutex;
    std::condition_variable_any m_hasRoom;
    std::deque<Delivery> m_queue;
    size_t m_queuedBytes = 0;
    std::jthread m_thread;
};

} // namespace tracefin::live
