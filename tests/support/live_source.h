#pragma once

#include "model/base/file.h"
#include "tests/support/testing.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tracefin::testing {

/// A named pipe to follow. It ends when this is closed.
class LivePipe {
public:
    LivePipe() : path(scratchFile("pipe"))
    {
        unlink(path.c_str());
        mkfifo(path.c_str(), 0600);
        m_file = std::make_unique<File>(open(path.c_str(), O_RDWR | O_CLOEXEC));
    }

    void send(std::string_view bytes) { m_file->append(bytes); }
    void close() { m_file.reset(); }

    std::string path;

private:
    std::unique_ptr<File> m_file;
};

/// The kernel's text of one CPU, on which the real-time task ctl-50 is woken every 2 ms and runs for 100 µs.
/// It starts at 100 s.
class ControlLoop {
public:
    /// So many milliseconds in which all goes well.
    std::string steady(int milliseconds)
    {
        std::string text;
        for (const int64_t end = m_now + int64_t{milliseconds} * 1000; m_now < end;) {
            text += wake("swapper/0", 0, 0);
            text += change("swapper/0", 0, 120, "R", "ctl", 50, 19, 10);
            text += finishCycle();
        }
        return text;
    }

    /// ctl is woken while a more urgent task runs, and waits for it. It is at `lastSpike`, in nanoseconds.
    std::string spike(int milliseconds, const std::string& hog = "hog", int pid = 60)
    {
        std::string text = beginSpike(hog, pid);
        return text + endSpike(milliseconds, hog, pid);
    }
    std::string beginSpike(const std::string& hog = "hog", int pid = 60)
    {
        const std::string text = change("swapper/0", 0, 120, "R", hog, pid, 0, 0);
        lastSpike = (m_now + 1) * 1000;
        return text + wake(hog, pid, 1);
    }
    std::string endSpike(int milliseconds, const std::string& hog = "hog", int pid = 60)
    {
        const std::string text = change(hog, pid, 0, "S", "ctl", 50, 19, int64_t{milliseconds} * 1000);
        return text + finishCycle();
    }
    /// An event of the hog's, so many milliseconds later.
    std::string marker(int milliseconds)
    {
        return line("hog", 60, int64_t{milliseconds} * 1000, "tracing_mark_write: busy");
    }

    int64_t lastSpike = 0;

private:
    std::string line(const std::string& task, int pid, int64_t wait, const std::string& event)
    {
        m_now += wait;
        return fmt::format("  {}-{} [000] d..2. {}.{:06}: {}\n", pid == 0 ? "<idle>" : task, pid,
                           m_now / 1'000'000, m_now % 1'000'000, event);
    }
    std::string wake(const std::string& task, int pid, int64_t wait)
    {
        return line(task, pid, wait, "sched_waking: comm=ctl pid=50 prio=19 target_cpu=000");
    }
    std::string change(const std::string& from, int pid, int priority, const char* state,
                       const std::string& to, int nextPid, int nextPriority, int64_t wait)
    {
        return line(from, pid, wait,
                    fmt::format("sched_switch: prev_comm={} prev_pid={} prev_prio={} prev_state={} ==> "
                                "next_comm={} next_pid={} next_prio={}",
                                from, pid, priority, state, to, nextPid, nextPriority));
    }
    std::string finishCycle()
    {
        const std::string text = change("ctl", 50, 19, "S", "swapper/0", 0, 120, 100);
        m_now += 2000 - m_now % 2000;
        return text;
    }

    /// In microseconds.
    int64_t m_now = 100'000'000;
};

} // namespace tracefin::testing
