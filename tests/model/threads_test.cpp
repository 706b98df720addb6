// The loader, the scans and the readers of a loaded trace, side by side. This is what TSan runs.

#include "model/base/parallel.h"
#include "model/export/export.h"
#include "model/formats/chrome/chrome.h"
#include "model/formats/perfetto/perfetto.h"
#include "model/formats/text/text.h"
#include "model/open/extensions.h"
#include "plugins/plugins.h"
#include "tests/fuzz/tour.h"
#include "tests/support/documents.h"
#include "tests/support/testing.h"
#include "tests/support/uftrace_files.h"

#include <future>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

/// Above four, the loader has extra jobs.
constexpr size_t kThreads = 6;

/// In pieces that are small enough to keep every thread busy.
std::shared_ptr<Recording> recordingOf(const std::string& name, Progress& progress)
{
    constexpr size_t kPieceSize = 8 << 10;
    const auto input = [](const std::string& path) { return Input::of(path, File::open(path)); };
    if (name == "perfetto" || name == "chrome") {
        const std::string path = scratchFile(name);
        exportTrace(*openDocument(dataFile("dat/small.dat")), {},
                    name == "chrome" ? ExportFormat::Chrome : ExportFormat::Perfetto, path, progress);
        return (name == "chrome" ? openChrome : openPerfetto)(input(path), progress, kPieceSize);
    }
    if (name.ends_with(".txt.zst"))
        return openText(input(writeScratch("text", runProgram("zstd", {"-dc", dataFile(name)}).out)),
                        progress, kPieceSize);
    return openRecording(name.ends_with(".data") ? uftraceSample(name) : dataFile(name), progress);
}

std::shared_ptr<Document> loaded(std::shared_ptr<const Recording> recording, Progress& progress)
{
    return std::make_shared<Document>("trace", std::move(recording),
                                      withExtensions(builtInPlugins(), {}, [](const std::string&) {}),
                                      progress);
}

} // namespace

class ThreadsTest : public QObject {
    Q_OBJECT

    size_t m_cores = threadCount();

private slots:
    void cleanup() { setThreadCount(m_cores); }

    void manyThreadsSeeWhatOneSees_data()
    {
        QTest::addColumn<QString>("name");
        for (const char* name :
             {"dat/inversion.dat", "dat/instances.v6.dat", "dat/lost.dat", "spi/sabrelite-spi.dat",
              "text/small.txt.zst", "text/funcgraph.txt.zst", "threads.data", "perfetto", "chrome"})
            QTest::newRow(name) << name;
    }
    void manyThreadsSeeWhatOneSees()
    {
        QFETCH(QString, name);
        const std::vector<std::string> filters{"", "text:e", "next_prio < 120 || common_preempt_count > 1",
                                               "task:*1*"};
        Progress progress;
        setThreadCount(1);
        const auto alone = loaded(recordingOf(name.toStdString(), progress), progress);
        QVERIFY(alone->trace().eventCount() > 0);
        std::vector<std::string> expected;
        std::ranges::transform(filters, std::back_inserter(expected), std::bind_front(reportOf, alone));

        // Formats and symbols are parsed on first use, so the threads start on a trace that none has read.
        setThreadCount(kThreads);
        const auto document = loaded(recordingOf(name.toStdString(), progress), progress);
        std::vector<std::future<std::string>> reports;
        reports.reserve(filters.size());
        for (const std::string& filter : filters)
            reports.push_back(std::async(std::launch::async, reportOf, document, filter));
        auto other = std::async(std::launch::async, fuzzing::tour, document, 3);
        fuzzing::tour(document, 3);
        other.get();
        for (size_t index = 0; index < filters.size(); ++index)
            QVERIFY2(reports[index].get() == expected[index], filters[index].c_str());
    }

    void aLoadEndsWholeOrNotAtAllWhenCancelled()
    {
        setThreadCount(kThreads);
        Progress progress;
        const auto recording = recordingOf("dat/inversion.dat", progress);
        const int64_t whole = loaded(recording, progress)->trace().eventCount();
        Progress cancelled;
        auto load = std::async(std::launch::async, [&] {
            try {
                return loaded(recording, cancelled)->trace().eventCount();
            } catch (const Cancelled&) {
                return whole;
            }
        });
        while (cancelled.fraction() == 0 && load.wait_for(0s) != std::future_status::ready)
            std::this_thread::yield();
        cancelled.cancel();
        QCOMPARE(load.get(), whole);
        QCOMPARE(loaded(recording, progress)->trace().eventCount(), whole);
    }
};

TRACEFIN_SUITE(ThreadsTest)
#include "threads_test.moc"
