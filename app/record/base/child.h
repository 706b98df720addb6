#pragma once

#include "base/files.h"
#include "base/text.h"

#include <sys/types.h>

#include <functional>
#include <memory>

namespace tracefin::record {

// A program run without a shell. It has a pid from the start but waits for release(), so that tracing can
// be aimed at it first. It never outlives the recorder.
class Child {
public:
    // `prepare` runs in the new process, before the exec.
    static Result<std::unique_ptr<Child>> spawn(const Strings& arguments,
                                                const std::function<void()>& prepare);
    Child(pid_t pid, Fd gate) : m_pid(pid), m_gate(std::move(gate)) {}
    ~Child() { terminate(); }

    pid_t pid() const { return m_pid; }
    void release();
    // The status as a shell gives it, once the program has ended or within `patience`.
    std::optional<int> exitStatus(Duration patience = {});
    void terminate();

private:
    pid_t m_pid;
    Fd m_gate;
    std::optional<int> m_status;
};

} // namespace tracefin::record
