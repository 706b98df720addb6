#pragma once

#include "base/reporter.h"
#include "kernel/undo_log.h"

#include <memory>

namespace tracefin::record {

// The kernel's buffer that one recording uses. Destroying it leaves tracing as it was found.
//
// Normally it is a private instance, which is simply removed. Where the kernel has no instances, or none
// that can run the tracer (function_graph before Linux 6.10), the top buffer is borrowed and changes are
// undone.
class TraceBuffer {
public:
    // Also tidies up after runs that were killed. The buffer starts out stopped and empty.
    static Result<std::unique_ptr<TraceBuffer>> claim(const Tracefs& top, const std::string& tracer,
                                                      Reporter& reporter);
    TraceBuffer(const Tracefs& top, Reporter& reporter) : m_top(top), m_files(top), m_reporter(reporter) {}
    ~TraceBuffer();

    const Tracefs& files() const { return m_files; }
    const Tracefs& top() const { return m_top; }
    Result<> set(const std::string& file, const std::string& value);
    // For the files that only some kernels have.
    Result<> setIfPresent(const std::string& file, const std::string& value);
    // For the settings that exist only at the top of tracefs, and hold for every instance. They are put back.
    Result<> setAtTop(const std::string& file, const std::string& value);
    // To be called before a change to `file` that does not go through set().
    Result<> remember(const std::string& file);
    // The kernel's own words on the last value that it refused, on lines of their own; or nothing.
    std::string lastComplaint() const;

private:
    void tidy();
    Result<bool> createInstance(const std::string& tracer);
    void removeInstance();
    Result<> claimTop(std::string_view need);
    Result<> borrowTop();
    void undo(UndoLog& log);

    Tracefs m_top;
    Tracefs m_files;
    Reporter& m_reporter;
    std::string m_instance;
    // These tell other runs that the owner of the instance, or of the top's settings, is alive.
    Fd m_claim;
    Fd m_topClaim;
    std::optional<UndoLog> m_undo;
};

} // namespace tracefin::record
