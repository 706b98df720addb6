// Traces that are large, or do not fit in memory.

#include "model/base/arena.h"
#include "model/base/file.h"
#include "model/base/file_backing.h"
#include "model/base/memory.h"
#include "model/open/open_document.h"
#include "tests/support/dat_builder.h"
#include "tests/support/testing.h"

using namespace tracefin;
using namespace tracefin::testing;

class MemoryTest : public QObject {
    Q_OBJECT

    std::string m_path;

    /// With room for about half of the trace's events.
    Outcome runInLittle(std::vector<std::string> arguments) const
    {
        qputenv("TRACEFIN_MEMORY", "102");
        const Outcome outcome = runInPlenty(std::move(arguments));
        qunsetenv("TRACEFIN_MEMORY");
        return outcome;
    }
    Outcome runInPlenty(std::vector<std::string> arguments) const
    {
        arguments.push_back(m_path);
        return runTracefin(arguments);
    }

private Q_SLOTS:
    void initTestCase() { m_path = writeScratch("steady.dat", DatBuilder::steady().build()); }

    void init() { runTracefin({"index", "--clear"}); }

    void opensWholeAndLeavesAnIndex()
    {
        const std::string tasks = runInPlenty({"table", "tasks"}).out;
        QCOMPARE(runInLittle({"table", "tasks", "--no-cache"}).out, tasks);
        for (const char* cached : {"\"cached\":false", "\"cached\":true"}) {
            const Outcome info = runInLittle({"info", "--json"});
            VERIFY_CONTAINS(info.out, cached);
            VERIFY_CONTAINS(info.out, "\"events\":300000");
            QCOMPARE(info.err, std::string());
        }
        const Outcome whole = runInLittle({"table", "tasks"});
        QCOMPARE(whole.out + whole.err, tasks);
    }

    void opensWholeWithoutRoomForAnIndex()
    {
        qputenv("TRACEFIN_CACHE_SIZE", "1");
        const Outcome count = runInLittle({"report", "--count"});
        qunsetenv("TRACEFIN_CACHE_SIZE");
        QCOMPARE(count.out, std::string("300000\n"));
        VERIFY_CONTAINS(count.err, "its index was not written");
    }

    void filesStandBehindLargeAllocations()
    {
        constexpr size_t kSize = 3 << 20;
        QVERIFY(!FileBacking::allocate(kSize));
        const FileBacking backing;
        QVERIFY(!FileBacking::allocate(100) && !FileBacking::allocate(size_t{1} << 60));
        void* memory = FileBacking::allocate(kSize);
        QVERIFY(memory);
        std::memset(memory, 1, kSize);
        Arena arena;
        std::memset(arena.allocate(kSize), 1, kSize);
        const auto filesMapped = [] {
            return std::ranges::count_if(linesOf(readFile("/proc/self/maps")), [](const std::string& line) {
                return contains(line, "rw-s") && contains(line, temporaryFolder() + "/tracefin-");
            });
        };
        QCOMPARE(filesMapped(), 2);
        QVERIFY(FileBacking::release(memory));
        QCOMPARE(filesMapped(), 1);
    }

    void saysSoIfFilesCannotHoldItEitherAndOffersWhatFits()
    {
        // No file can be written there.
        const auto run = [&](std::vector<std::string> words) {
            words.insert(words.begin(), {"TMPDIR=/proc", "TRACEFIN_MEMORY=102",
                                         QCoreApplication::applicationDirPath().toStdString() + "/tracefin"});
            words.push_back(m_path);
            return runProgram("env", words);
        };
        const Outcome refused = run({"report", "--count"});
        QCOMPARE(refused.status, 1);
        for (const char* part : {"steady.dat", "300,000 or so events", "104 MB", "102 MB", "TMPDIR", "--cpu"})
            VERIFY_CONTAINS(refused.err, part);
        const size_t offer = refused.err.rfind("--to ") + 5;
        const std::string to = refused.err.substr(offer, refused.err.rfind('.') - offer);
        QCOMPARE(run({"report", "--count", "--to", to}).out,
                 runInPlenty({"report", "--count", "--to", to}).out);
        VERIFY_CONTAINS(run({"explain"}).err, "tracefin export");
    }

    void theStartOfALargeFileIsShownFirst()
    {
        std::string json = "[";
        for (int index = 0; json.size() < 17 << 20; ++index)
            json += R"({"ph":"X","name":"step","pid":1,"tid":1,"dur":1,"ts":)" + std::to_string(2 * index) +
                    "},\n";
        const std::string chrome = writeScratch("large.json", json + "]");
        // Packets may follow each other in any number.
        const std::string packets = runInPlenty({"export", "--as", "perfetto", "-o", "-"}).out;
        std::string perfetto;
        while (!packets.empty() && perfetto.size() < 17 << 20)
            perfetto += packets;
        QCOMPARE(runProgram("zstd", {"-1", chrome}).status, 0);

        for (const std::string& path :
             {chrome, chrome + ".zst", writeScratch("large.pftrace", perfetto), m_path}) {
            std::vector<std::shared_ptr<Document>> starts;
            Progress progress;
            const auto whole = openDocument(
                {.path = path, .showPreview = [&](const auto& start) { starts.push_back(start); }}, progress);
            QCOMPARE(starts.size(), path == m_path ? 0 : 1);
            for (const auto& start : starts) {
                QVERIFY(start->trace().eventCount() > 1000 &&
                        2 * start->trace().eventCount() < whole->trace().eventCount());
                QCOMPARE(start->trace().range().start, whole->trace().range().start);
                QCOMPARE(start->warnings(), std::vector<std::string>());
            }
        }
    }

    void aPartHasWhatTheWholeHasThere()
    {
        for (const auto& words : std::vector<std::vector<std::string>>{
                 {"report", "--from", "+40s", "--to", "+41.5s"},
                 {"report", "--from", "100.5"},
                 {"report", "--cpu", "2", "--filter", "next_pid == 102"},
                 {"table", "wakeups", "--from", "+20s", "--to", "+21s", "--format", "csv"}}) {
            const Outcome part = runInLittle(words);
            VERIFY_CONTAINS(part.err, "Only a part is loaded");
            QVERIFY(!contains(part.err, "lost") && linesOf(part.out).size() > 500);
            QVERIFY2(part.out == runInPlenty(words).out, words[2].c_str());
        }
    }

    void whatIsNotLoadedMakesNoSpike()
    {
        for (const auto& [flag, value] : {std::pair{"--cpu", "1"}, {"--from", "+90s"}, {"--to", "+10s"}}) {
            const Outcome spikes = runInLittle({"table", "spikes", flag, value, "--format", "jsonl"});
            QCOMPARE(spikes.status, 0);
            QCOMPARE(spikes.out, std::string());
        }
    }

    void refusesMoreThanThereIs()
    {
        QVERIFY_THROWS_NO_EXCEPTION(claimMemory(40 << 20));
        QVERIFY_THROWS_EXCEPTION(std::bad_alloc, claimMemory(size_t{1} << 50));
    }
};

TRACEFIN_SUITE(MemoryTest)
#include "memory_test.moc"
