#include "model/base/text.h"
#include "model/kernel/task_state.h"
#include "tests/support/dat_builder.h"
#include "tests/support/documents.h"
#include "tests/support/testing.h"
#include "tests/support/trace_cmd.h"

#include <fmt/format.h>

#include <filesystem>
#include <random>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

std::shared_ptr<Document> openBytes(const std::string& bytes)
{
    return openDocument(writeScratch("generated.dat", bytes));
}

std::vector<int64_t> timesOf(const std::shared_ptr<const Document>& document)
{
    const EventList events = eventsOf(document);
    std::vector<int64_t> times;
    for (const EventRef& event : events.rows(Row{0}, events.size()))
        times.push_back(nanos(events.timeOf(event)));
    return times;
}

/// Each CPU goes in and out of idle. Returns the times, in order.
std::vector<int64_t> addSwitches(DatBuilder& builder, const std::vector<uint32_t>& cpus, int count)
{
    std::vector<int64_t> times;
    uint64_t time = 1'000'000;
    for (int index = 0; index < count; ++index) {
        for (const uint32_t cpu : cpus) {
            time += index % 97 == 5 ? 5'000'000'123 : 1000; // Some need a time extend.
            const DatBuilder::Task task{static_cast<int32_t>(100 + cpu)};
            builder.addSwitch(cpu, time, index % 2 ? task : DatBuilder::Task{}, index % 2,
                              index % 2 ? DatBuilder::Task{} : task);
            times.push_back(static_cast<int64_t>(time));
        }
    }
    return times;
}

/// Where trace-cmd is at fault, or knows less: unparsed formats, %+d, arrays in probes, deep stacks, unnamed
/// tasks.
bool isExcused(const std::string& theirs, const std::string& ours)
{
    const bool isUnnamed =
        contains(theirs, "<...>") && theirs.substr(theirs.find('[')) == ours.substr(ours.find('['));
    // It loses the brackets of a & (b | c), in the flags of a timer and the mode of an SPI device.
    const auto agreeUpTo = [&](const std::string& event, const std::string& key) {
        return contains(ours, event) && theirs.starts_with(ours.substr(0, ours.find(key)));
    };
    // It prints a negative short as unsigned.
    const size_t last = ours.rfind('=') + 1;
    const int64_t result = leadingInteger(ours.substr(last)).value_or(0);
    const bool isNegative = result < 0 && theirs == ours.substr(0, last) + std::to_string(65536 + result);
    return isNegative || agreeUpTo(" timer_start: ", "flags=") || agreeUpTo(" spi_setup: ", "mode ") ||
           isUnnamed || contains(theirs, "FAILED TO PARSE") || contains(theirs, "[ARG TYPE NOT FIELD") ||
           contains(theirs, ">+<") || contains(theirs, "how={0x0,0x0,0x0}") || contains(theirs, "\1");
}

std::vector<std::string> eventLinesOf(const std::string& report)
{
    std::vector<std::string> lines = linesOf(report);
    std::erase_if(lines, [](const std::string& line) {
        return line.starts_with("cpus=") || line.starts_with("CPU") || line.starts_with("\t=> ");
    });
    return lines;
}

/// Empty when the reports agree.
std::string firstDifference(const std::vector<std::string>& theirs, const std::vector<std::string>& ours)
{
    if (ours.size() != theirs.size())
        return fmt::format("{} lines, not {}", ours.size(), theirs.size());
    for (size_t index = 0; index < ours.size(); ++index) {
        if (ours[index] != theirs[index] && !isExcused(theirs[index], ours[index]))
            return fmt::format("\n{}\nand not\n{}", ours[index], theirs[index]);
    }
    return {};
}

void compareWithTraceCmd(const std::string& path)
{
    const std::vector<std::string> ours = eventLinesOf(reportOf(openDocument(path)));
    // trace-cmd 3.1 takes the clock of an old file from unset memory, and now and then prints bare ticks.
    // So a difference counts only when it repeats.
    std::string difference;
    for (int attempt = 0; attempt < 4; ++attempt) {
        difference = firstDifference(eventLinesOf(reportByTraceCmd({"-N", "-t", path})), ours);
        if (difference.empty())
            return;
    }
    QFAIL((path + ": " + difference).c_str());
}

} // namespace

class TracedatTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void printsAsTraceCmdDoes()
    {
        for (const auto& entry : std::filesystem::directory_iterator(dataFile("dat")))
            compareWithTraceCmd(entry.path());
        VERIFY_CONTAINS(reportOf(openDocument(dataFile("dat/dat-plus-format.dat"))), "delta=+7");
        // As in the kernel's own text of that recording, spi/sabrelite-spidev.txt.zst.
        VERIFY_CONTAINS(reportOf(openDocument(dataFile("dat/sabrelite-spidev.dat"))),
                        "spi0.0 setup mode 0, 8 bits/w");
    }

    void printsTheCorpusAsTraceCmdDoes()
    {
        NEEDS_CORPUS();
        for (const auto& entry : std::filesystem::recursive_directory_iterator(corpusFile(""))) {
            const std::string path = entry.path();
            // The files in faults/reading hold what trace-cmd misreads too.
            if (path.ends_with(".dat") && !contains(path, "uftrace") && !contains(path, "wakeup_rt") &&
                !contains(path, "bench-base") && !contains(path, "faults/reading"))
                compareWithTraceCmd(path);
        }
    }

    void readsEveryLayout()
    {
        for (const std::string kind : {"6", "none", "zstd", "zlib"}) {
            for (unsigned variant = 0; variant < 8; ++variant) {
                DatBuilder builder;
                builder.version = kind == "6" ? 6 : 7;
                builder.compression = kind;
                builder.bigEndian = variant & 1;
                builder.longSize = variant & 2 ? 4 : 8;
                builder.pageSize = variant & 4 ? 16384 : 4096;
                builder.cpuCount = 1024;
                builder.options = {{999, "unknown"}};
                const auto times = addSwitches(builder, {0, 7, 1023}, 400);
                const auto document = openBytes(builder.build());
                QCOMPARE(timesOf(document), times);
                QCOMPARE(eventsOf(document, "cpu:1023 next_pid == 1123").size(), 200);
                QVERIFY(document->warnings().empty());
            }
        }
    }

    void correctsGuestTimeAsTraceCmdDoes()
    {
        for (const uint64_t interpolates : {0U, 1U}) {
            DatBuilder builder;
            builder.cpuCount = 1;
            std::string shift = builder.number(77, 8) + builder.number(interpolates, 4) +
                                builder.number(1, 4) + builder.number(3, 4);
            for (const int64_t value : {1'002'000LL, 2'000'000'000LL, 9'000'000'000LL, 500LL, 70'000LL,
                                        90'000LL, 1LL, 1LL, 1LL, 0LL, 0LL, 0LL})
                shift += builder.number(static_cast<uint64_t>(value), 8);
            builder.options = {{12, shift}, {7, std::string("1234\0", 5)}};
            const auto times = addSwitches(builder, {0}, 200);
            const auto document = openBytes(builder.build());
            QCOMPARE(timesOf(document)[1], times[1] + 500 + 1234);
            QCOMPARE(document->trace().recording().pairing.hostId, uint64_t{77});
            compareWithTraceCmd(scratchFile("generated.dat"));
        }
    }

    void countsLostEvents()
    {
        // The totals are the kernel's, from trace-cmd report --stat.
        QCOMPARE(openDocument(dataFile("dat/lost.dat"))->trace().lostEventCount(), 1194 + 1307 + 1930 + 2297);
        QCOMPARE(openDocument(dataFile("dat/overwritten.dat"))->trace().lostEventCount(), 3026);
        QCOMPARE(openDocument(dataFile("dat/small.dat"))->trace().lostEventCount(), 0);
    }

    void keepsWhatSurvivesACut()
    {
        for (const std::string kind : {"6", "none", "zstd", "zlib"}) {
            DatBuilder builder;
            builder.version = kind == "6" ? 6 : 7;
            builder.compression = kind;
            builder.cpuCount = 4;
            addSwitches(builder, {1, 3}, 3000);
            const std::string whole = builder.build();
            const auto cut = openBytes(whole.substr(0, whole.size() * 9 / 10));
            QCOMPARE(eventsOf(cut, "cpu:1").size(), 3000);
            QVERIFY(eventsOf(cut, "cpu:3").size() > 1000 && eventsOf(cut, "cpu:3").size() < 3000);
            VERIFY_CONTAINS(cut->warnings().at(0), "bytes of events");
        }
    }

    void findsTheCpusOfAFileWithoutItsTable()
    {
        const std::string whole = readFile(dataFile("dat/empty-cpu.dat"));
        const auto cut = openBytes(whole.substr(0, whole.rfind("local")));
        QCOMPARE(eventsOf(cut, "cpu:0").size(), 519);
        QCOMPARE(eventsOf(cut, "cpu:2").size(), 435);
        VERIFY_CONTAINS(cut->warnings().at(0), "closing table");
    }

    void findsInstancesPastAnEmptyOne()
    {
        NEEDS_CORPUS();
        const std::string whole = readFile(corpusFile("x86/instances.dat"));
        QCOMPARE(openBytes(whole.substr(0, whole.size() - 200))->trace().eventCount(), 2402);
    }

    void survivesRandomDamage()
    {
        std::mt19937 random(7);
        int opened = 0;
        for (const char* name : {"dat/instances.v6.dat", "dat/lost.dat", "dat/dat-v7-zstd.dat"}) {
            const std::string whole = readFile(dataFile(name));
            for (int round = 0; round < 60; ++round) {
                std::string bytes = round % 3 ? whole : whole.substr(0, random() % whole.size() + 1);
                for (int hit = 0; hit < 1 + round % 20; ++hit)
                    bytes[random() % bytes.size()] = static_cast<char>(random());
                const auto document = attempt(name, [&] { return openBytes(bytes); });
                if (!document)
                    continue;
                ++opened;
                QVERIFY(std::ranges::is_sorted(timesOf(*document)));
                QVERIFY(std::ssize(linesOf(reportOf(*document))) >= (*document)->trace().eventCount());
                (*document)->findings({});
            }
        }
        QVERIFY(opened > 90);
    }

    void readsPrevStateOfEveryKernel()
    {
        using enum TaskState;
        const std::string old =
            R"({ 1, "S"} , { 2, "D" }, { 4, "T" }, { 8, "t" }, { 16, "Z" }, { 32, "X" }, { 64, "x" }, { 128, "K" }, { 256, "W" }, { 512, "P" })";
        const std::string current = DatBuilder().stateLetters;
        const std::vector<std::tuple<std::string, std::string, int64_t, std::map<int64_t, TaskState>>>
            kernels{{"3.10.0",
                     old,
                     0,
                     {{0x401, Runnable}, {1, Sleeping}, {130, Uninterruptible}, {64, Dead}, {4, Stopped}}},
                    {"4.9.0",
                     old + R"(, { 1024, "N" })",
                     0,
                     {{0x1000, Runnable}, {1026, Sleeping}, {2, Uninterruptible}}},
                    {"4.14.20",
                     current,
                     0,
                     {{0, Runnable},
                      {1, Sleeping},
                      {2, Uninterruptible},
                      {3, Stopped},
                      {6, Dead},
                      {8, Sleeping},
                      {0x1000, Runnable}}},
                    {"4.18.0",
                     current,
                     1,
                     {{1, Runnable}, {2, Sleeping}, {4, Uninterruptible}, {64, Dead}, {0x100, Runnable}}},
                    {"4.18.0-backported", current, 0, {{1, Sleeping}, {2, Uninterruptible}}},
                    {"6.1.0",
                     current,
                     0,
                     {{0x100, Runnable},
                      {128, Sleeping},
                      {2, Uninterruptible},
                      {16, Dead},
                      {32, Dead},
                      {8, Stopped}}}};
        for (const auto& [release, letters, idleLeavesWith, states] : kernels) {
            DatBuilder builder;
            builder.stateLetters = letters;
            builder.options = {{5, "Linux board " + release + " arm"}};
            builder.addSwitch(0, 1000, {}, idleLeavesWith, {5});
            const TaskStateCode code(openBytes(builder.build())->trace().recording());
            for (const auto& [value, state] : states)
                QVERIFY2(code.decode(value) == state, (release + ' ' + std::to_string(value)).c_str());
        }
    }
};

TRACEFIN_SUITE(TracedatTest)
#include "tracedat_test.moc"
