#include "kernel/trace_buffer.h"

#include "kernel/libtracefs.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tracefin::record {
namespace {

constexpr std::string_view kInstancePrefix = "tracefin-record-";

// The lock ends with the descriptor, and so with the process, however that dies.
Fd lock(const std::string& path, int operation)
{
    Fd fd = openFile(path, O_RDONLY).value_or(Fd());
    return fd && flock(fd.get(), operation) == 0 ? std::move(fd) : Fd();
}

// In a folder that only this user can write and that a reboot empties, as it resets tracing.
std::string journalPath(const Tracefs& top)
{
    const char* own = geteuid() == 0 ? nullptr : getenv("XDG_RUNTIME_DIR");
    const char* folder = own ? own : access("/run", W_OK) == 0 ? "/run" : "/dev";
    struct stat status = {};
    stat(top.folder().c_str(), &status);
    return fmt::format("{}/tracefin-record-{}-{}.undo", folder, status.st_dev, status.st_ino);
}

} // namespace

Result<std::unique_ptr<TraceBuffer>> TraceBuffer::claim(const Tracefs& top, const std::string& tracer,
                                                        Reporter& reporter)
{
    if (access(top.path("tracing_on").c_str(), W_OK) < 0)
        return fail("no permission to change {}: {}. Run this as root (with sudo, or --host root@...).",
                    top.folder(), errnoText());

    // One run at a time, or another could take a new instance for a leftover.
    const Fd turn = lock(top.path("available_events"), LOCK_EX);
    auto buffer = std::make_unique<TraceBuffer>(top, reporter);
    buffer->tidy();
    if (!TRY(buffer->createInstance(tracer)))
        TRY(buffer->borrowTop());
    TRY(buffer->set("tracing_on", "0"));
    TRY(buffer->files().write("trace", ""));
    return buffer;
}

TraceBuffer::~TraceBuffer()
{
    // In this order, or the tracer would run on for a moment without its limits.
    removeInstance();
    if (m_undo)
        undo(*m_undo);
}

Result<> TraceBuffer::set(const std::string& file, const std::string& value)
{
    TRY(remember(file));
    return m_files.write(file, value);
}

Result<> TraceBuffer::setIfPresent(const std::string& file, const std::string& value)
{
    return m_files.has(file) ? set(file, value) : Result<>();
}

Result<> TraceBuffer::setAtTop(const std::string& file, const std::string& value)
{
    if (!m_undo)
        TRY(claimTop(fmt::format("this recording needs the kernel's one {}", file)));
    TRY(m_undo->remember(file));
    return m_top.write(file, value);
}

Result<> TraceBuffer::remember(const std::string& file)
{
    return m_instance.empty() && m_undo ? m_undo->remember(file) : Result<>();
}

std::string TraceBuffer::lastComplaint() const
{
    const std::unique_ptr<char, void (*)(void*)> text(
        tracefinLastError(m_top.folder().c_str(), m_instance.empty() ? nullptr : m_instance.c_str()), free);
    return text ? '\n' + join(split(text.get(), "\n"), "\n") : "";
}

void TraceBuffer::tidy()
{
    // The kernel refuses to remove an instance in which a file is open, as one is while its owner lives.
    for (const std::string& folder : expandGlob(m_top.path(fmt::format("instances/{}*", kInstancePrefix)))) {
        const std::string name = folder.substr(folder.rfind('/') + 1);
        if (tracefinRemoveInstance(m_top.folder().c_str(), name.c_str()) == 0)
            m_reporter.note(fmt::format("Removed the instance {}, which a killed recording left.", name));
    }
    const Fd unclaimed = lock(m_top.folder(), LOCK_EX | LOCK_NB);
    if (UndoLog leftover(m_top, journalPath(m_top)); unclaimed && !leftover.empty()) {
        undo(leftover);
        m_reporter.note("Put back the settings that a killed recording left changed.");
    }
}

Result<bool> TraceBuffer::createInstance(const std::string& tracer)
{
    if (!m_top.has("instances"))
        return false;
    // Containers share tracefs, but not their pids.
    std::string name = fmt::format("{}{}", kInstancePrefix, getpid());
    while (m_top.has("instances/" + name))
        name += '+';
    if (tracefinCreateInstance(m_top.folder().c_str(), name.c_str()) < 0)
        return fail("cannot create an instance in {}: {}", m_top.path("instances"), errnoText());
    m_instance = name;

    const Tracefs instance(m_top.path("instances/" + name));
    if (!tracer.empty() && !contains(instance.tracers(), tracer)) {
        removeInstance();
        return false;
    }
    // When this file is closed, by a kill too, the kernel stops recording and frees the buffer.
    m_files = instance;
    m_claim = TRY(openFile(m_files.path("free_buffer"), O_WRONLY));
    TRY(setIfPresent("options/disable_on_free", "1"));
    return true;
}

void TraceBuffer::removeInstance()
{
    if (m_instance.empty())
        return;
    m_claim.close();
    if (tracefinRemoveInstance(m_top.folder().c_str(), m_instance.c_str()) < 0 && errno != ENOENT)
        m_reporter.warning(
            fmt::format("cannot remove the instance {}: {}. The next recording will try again.", m_instance,
                        errnoText()));
    m_instance.clear();
}

Result<> TraceBuffer::claimTop(std::string_view need)
{
    m_topClaim = lock(m_top.folder(), LOCK_EX | LOCK_NB);
    if (!m_topClaim)
        return fail("{}, which another tracefin-record is using. Wait for it to end.", need);
    m_undo.emplace(m_top, journalPath(m_top));
    return {};
}

Result<> TraceBuffer::borrowTop()
{
    const std::string need = "this recording needs the kernel's top trace buffer";
    TRY(claimTop(need));
    if (!TRY(m_top.read("current_tracer")).starts_with("nop") || !split(TRY(m_top.read("set_event"))).empty())
        return fail("{}, where a tracer or events are already on. To give that trace up: "
                    "echo nop > {}; echo > {}",
                    need, m_top.path("current_tracer"), m_top.path("set_event"));
    return {};
}

void TraceBuffer::undo(UndoLog& log)
{
    for (const std::string& problem : log.undo())
        m_reporter.warning(problem);
}

} // namespace tracefin::record
