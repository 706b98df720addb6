#include "base/signals.h"
#include "kernel/setup.h"
#include "listing.h"
#include "output/dat_file.h"
#include "remote/ssh_link.h"
#include "remote/stream.h"
#include "session.h"

#include <sys/prctl.h>
#include <unistd.h>

namespace tracefin::record {
namespace {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongCommandLine = 2 };

Result<> print(std::string_view text)
{
    if (auto written = writeAll(STDOUT_FILENO, text); !written && errno != EPIPE)
        return fail("cannot write to standard output: {}", written.error());
    return {};
}

// Each of these returns the exit status. The board's recorder reports its own errors, and gives only that.
class Program {
public:
    Program(const Options& options, const Strings& arguments, Reporter& reporter)
        : m_options(options), m_arguments(arguments), m_reporter(reporter)
    {
    }

    Result<int> run()
    {
        m_signals = TRY(catchSignals());
        if (m_options.serve) {
            prctl(PR_SET_NAME, "tracefin-record");
            TRY(print(kStreamGreeting));
        }
        if (m_options.list)
            return isRemote() ? listThere() : listHere();
        if (!m_options.serve)
            return m_options.stream ? recordToViewer() : recordToFile();
        StreamWriter stream(STDOUT_FILENO);
        return recordHere(stream);
    }

private:
    bool isRemote() const { return !m_options.host.empty() && !m_options.serve; }

    Result<int> listHere() const
    {
        const Tracefs top = TRY(Tracefs::locate(m_options.tracefs));
        TRY(print(TRY(listOffers(top, m_options.json))));
        return kDone;
    }

    Result<int> listThere() const
    {
        const int status = TRY(SshLink(m_options, m_signals).run(m_arguments, print));
        if (status == SshLink::kLinkFailed)
            return fail("the link to {} broke", m_options.host);
        return status;
    }

    Result<int> recordToFile()
    {
        // With --stop-on-latency the limit is the ring's: the file must not drop the delay for what came
        // after.
        const auto file =
            TRY(DatFile::create(m_options.output, m_options.latency ? std::nullopt : m_options.cpuLimit));
        Result<int> status = isRemote() ? recordThere(*file) : recordHere(*file);
        file->close(m_reporter);
        return status;
    }

    Result<int> recordToViewer()
    {
        if (isatty(STDOUT_FILENO))
            return fail(
                "--stream writes binary data. Pipe it into `tracefin --follow -` or `tracefin watch -`.");
        LiveWriter stream(STDOUT_FILENO);
        return isRemote() ? recordThere(stream) : recordHere(stream);
    }

    Result<int> recordHere(Sink& sink)
    {
        TRY(record::recordHere(m_options, m_signals, sink, m_reporter));
        return kDone;
    }

    Result<int> recordThere(Sink& sink) const
    {
        StreamReader stream(sink);
        const auto consume = [&stream](std::string_view bytes) { return stream.feed(bytes); };
        const int status = TRY(SshLink(m_options, m_signals).run(m_arguments, consume));
        if (stream.ended())
            return kDone;
        if (status != kDone && status != SshLink::kLinkFailed)
            return status;
        return fail("the link to {} broke{}", m_options.host,
                    stream.begun() && !m_options.stream
                        ? fmt::format(". {} holds what had arrived.", m_options.output)
                        : "");
    }

    const Options& m_options;
    const Strings& m_arguments;
    Reporter& m_reporter;
    Fd m_signals;
};

Result<int> runGuarded(const Options& options, const Strings& arguments, Reporter& reporter)
{
    // An exception that nothing catches would skip the destructors that put tracing back.
    try {
        return Program(options, arguments, reporter).run();
    } catch (const std::exception& error) {
        return fail("the system is out of memory or threads: {}", error.what());
    }
}

int run(const Strings& arguments)
{
    const Result<Options> options = parseOptions(arguments);
    if (!options) {
        Reporter(ProgressStyle::Text).error(options.error() + ". See --help.");
        return kWrongCommandLine;
    }
    if (!options->reply.empty())
        return print(options->reply) ? kDone : kFailed;

    Reporter reporter(options->progress);
    const Result<int> status = runGuarded(*options, arguments, reporter);
    if (status)
        return *status;
    reporter.error(status.error());
    return status.error().starts_with(kFilterRefused) ? kWrongCommandLine : kFailed;
}

} // namespace
} // namespace tracefin::record

int main(int argc, char** argv)
{
    return tracefin::record::run({argv + 1, argv + argc});
}
