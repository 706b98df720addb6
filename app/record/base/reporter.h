#pragma once

#include "base/text.h"

#include <mutex>

namespace tracefin::record {

enum class ProgressStyle { None, Live, Text, Json };

struct Progress {
    Duration elapsed{};
    uint64_t events = 0;
    uint64_t lost = 0;
    uint64_t bytes = 0;
};

struct Delay {
    int pid = 0;
    std::string comm;
    Duration start{};
    Duration length{};
    std::string subject; // what was late, if that was no task
};

// Everything the recorder says on standard error, as sentences or as one JSON object a line.
// Any thread may call it.
class Reporter {
public:
    explicit Reporter(ProgressStyle style, int fd = 2) : m_style(style), m_fd(fd) {}

    void started(size_t eventTypes, const std::string& tracer, size_t counters, const std::string& until);
    void progress(const Progress& progress);
    void triggered(const Delay& delay);
    void stopped(const Progress& total, uint64_t bufferKb, uint64_t enoughKb);
    void saved(const std::string& path, uint64_t bytes);
    void note(const std::string& text);
    void warning(const std::string& text);
    void error(const std::string& text);

private:
    struct Message;
    void say(Message message);

    ProgressStyle m_style;
    int m_fd;
    std::mutex m_mutex;
};

} // namespace tracefin::record
