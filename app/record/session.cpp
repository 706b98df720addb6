#include "session.h"

#include "base/child.h"
#include "base/signals.h"
#include "collector.h"
#include "counters/poller.h"
#include "kernel/metadata.h"
#include "kernel/setup.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace tracefin::record {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Duration kProgressInterval = 1s;
constexpr Duration kAftermath = 200ms;

std::string describeEnd(const Options& options)
{
    Strings ends;
    if (options.latency && options.stopsOnSample)
        ends.push_back(fmt::format("{} measures over {}", options.tracer, formatDuration(*options.latency)));
    else if (options.latency)
        ends.push_back(fmt::format("{} waits over {}",
                                   options.tasks.empty() ? "a task" : join(options.tasks, " or "),
                                   formatDuration(*options.latency)));
    if (!options.command.empty())
        ends.push_back(options.command.front() + " ends");
    if (options.duration)
        ends.push_back(formatDuration(*options.duration) + " have passed");
    // The board's side always stops at the end of its input, whoever is at the other end.
    const bool isRunByProgram =
        options.serve ? options.progress == ProgressStyle::Json : options.stopOnEndOfInput;
    if (ends.empty())
        ends.emplace_back(isRunByProgram ? "stopped" : "Ctrl+C");
    return join(ends, " or ");
}

class Session {
public:
    Session(const Options& options, Tracefs top, Sink& sink, Reporter& reporter)
        : m_options(options), m_top(std::move(top)), m_sink(&sink), m_reporter(reporter), m_poller(reporter)
    {
    }

    Result<> prepare();
    Result<> record(const Fd& signals);

private:
    Result<> spawnCommand();
    Result<> configure();
    Result<> start();
    Result<> waitForEnd(const Fd& signals);
    Result<> finish();
    Progress progress() const;
    std::string taskNames() const { return m_top.read("saved_cmdlines").value_or(""); }

    const Options& m_options;
    Tracefs m_top;
    Sink* m_sink;
    Reporter& m_reporter;
    EventSelection m_events;
    uint64_t m_bufferKb = 0;
    Clock::time_point m_start;
    // Destroyed from the last up: whatever has a file of the buffer open must go before it does.
    std::unique_ptr<Child> m_command;
    std::unique_ptr<TraceBuffer> m_buffer;
    std::unique_ptr<FlightRecorder> m_flight;
    std::unique_ptr<Collector> m_collector;
    Poller m_poller;
};

// All that can be refused comes before the sink begins, which is when an earlier file is replaced.
Result<> Session::prepare()
{
    m_events = TRY(selectEvents(m_options.events, TRY(m_top.events())));
    TRY(checkTracer(m_top, m_options.tracer));
    TRY(m_poller.add(m_options.polls));
    TRY(spawnCommand());

    m_buffer = TRY(TraceBuffer::claim(m_top, m_options.tracer, m_reporter));
    m_bufferKb = TRY(setBufferSize(*m_buffer, m_options.bufferKb));
    TRY(setClock(*m_buffer, m_options.clock));
    Machine machine = TRY(describeMachine(m_top, m_buffer->files(), m_events, m_reporter));
    if (m_options.latency) {
        SchedDecoder decoder = TRY(SchedDecoder::create(m_top, m_events, machine.page,
                                                        m_options.stopsOnSample ? m_options.tracer : ""));
        m_flight = TRY(FlightRecorder::create(m_options, machine, std::move(decoder), *m_sink, m_reporter));
        m_sink = &m_flight->ring();
    }
    TRY(configure());
    m_collector = TRY(Collector::open({m_buffer->files(), machine.page, m_bufferKb, m_options.cpuLimit,
                                       m_sink, m_flight.get(), m_options.stream}));
    return m_sink->begin(std::move(machine));
}

Result<> Session::spawnCommand()
{
    if (m_options.command.empty())
        return {};
    // The command must neither take the input that stops the recording, nor write into the stream.
    m_command = TRY(Child::spawn(m_options.command, [this] {
        if (m_options.stopOnEndOfInput)
            dup2(openFile("/dev/null", O_RDONLY).value_or(Fd()).get(), STDIN_FILENO);
        if (m_options.serve || m_options.stream)
            dup2(STDERR_FILENO, STDOUT_FILENO);
    }));
    return {};
}

Result<> Session::configure()
{
    std::vector<int> pids = m_options.pids;
    if (m_options.onlyCommand)
        pids.push_back(m_command->pid());
    TRY(restrictToTasks(*m_buffer, pids, m_options.followChildren));
    TRY(enableEvents(*m_buffer, m_events, m_reporter));
    if (m_options.sleepStacks)
        enableSleepStacks(*m_buffer, m_reporter);
    return enableTracer(*m_buffer, m_options);
}

Result<> Session::record(const Fd& signals)
{
    const Result<> recorded = start().and_then([&] { return waitForEnd(signals); });
    const Result<> finished = finish();
    return recorded ? finished : recorded;
}

Result<> Session::start()
{
    m_start = Clock::now();
    m_collector->start();
    if (m_options.tracer.starts_with("function"))
        TRY(hideOwnThreadsFromTracer(*m_buffer));
    TRY(m_buffer->set("tracing_on", "1"));
    m_start = Clock::now();
    if (m_poller.counterCount())
        m_poller.start(TRY(openFile(m_buffer->files().path("trace_marker"), O_WRONLY)),
                       m_options.pollInterval);
    m_reporter.started(m_events.size(), m_options.tracer, m_poller.counterCount(), describeEnd(m_options));
    if (m_command)
        m_command->release();
    return {};
}

Result<> Session::waitForEnd(const Fd& signals)
{
    std::array<pollfd, 3> sources = {{{signals.get(), POLLIN},
                                      {m_collector->alarm(), POLLIN},
                                      {m_options.stopOnEndOfInput ? STDIN_FILENO : -1, POLLIN}}};
    const auto& [signalled, alarm, input] = sources;
    const Clock::time_point end =
        m_options.duration ? m_start + *m_options.duration : Clock::time_point::max();

    for (Clock::time_point report = m_start + kProgressInterval; Clock::now() < end;) {
        if (Clock::now() >= report) {
            m_reporter.progress(progress());
            TRY(m_collector->offerTaskNames(taskNames()));
            report = Clock::now() + kProgressInterval;
        }
        const auto wait = std::chrono::ceil<std::chrono::milliseconds>(std::min(report, end) - Clock::now());
        poll(sources.data(), sources.size(), std::max(static_cast<int>(wait.count()), 0));

        if (alarm.revents && m_flight)
            std::this_thread::sleep_for(kAftermath);
        if (alarm.revents || (signalled.revents && takeStopSignal(signals)) ||
            (input.revents && takeEndOfInput()))
            break;
        if (const auto status = m_command ? m_command->exitStatus() : std::nullopt) {
            if (*status != 0)
                m_reporter.warning(
                    fmt::format("{} ended with status {}", m_options.command.front(), *status));
            break;
        }
    }
    return {};
}

Result<> Session::finish()
{
    m_poller.stop();
    const Result<> stopped = m_buffer->set("tracing_on", "0");
    const Duration length = Clock::now() - m_start;
    const Result<> collected = m_collector->finish();
    const Result<> named = m_sink->setTaskNames(taskNames());
    TRY(stopped);
    TRY(collected);
    TRY(named);
    TRY(m_sink->end(m_collector->statistics()));

    Progress total = m_collector->progress();
    total.elapsed = length;
    const uint64_t enoughKb = m_collector->enoughBufferKb();
    m_reporter.stopped(total, m_bufferKb, enoughKb);
    if (total.lost)
        m_reporter.warning(
            fmt::format("{} events were lost. Try -b {}, or fewer events.", total.lost, enoughKb));
    if (m_flight && !m_flight->triggered())
        m_reporter.note(fmt::format("No delay was above {}. The file holds the last moments.",
                                    formatDuration(*m_options.latency)));
    return {};
}

Progress Session::progress() const
{
    Progress progress = m_collector->progress();
    progress.elapsed = Clock::now() - m_start;
    return progress;
}

} // namespace

Result<> recordHere(const Options& options, const Fd& signals, Sink& sink, Reporter& reporter)
{
    Session session(options, TRY(Tracefs::locate(options.tracefs)), sink, reporter);
    TRY(session.prepare());
    return session.record(signals);
}

} // namespace tracefin::record
