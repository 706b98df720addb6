// What the tables and the exports make of profiles. Expected values are the recorded programs' own
// measurements, and perf report's.

#include "model/base/text.h"
#include "tests/model/text/listing.h"

#include <fmt/core.h>

namespace tracefin::testing {
namespace {

Outcome runOn(const std::string& name, std::vector<std::string> arguments)
{
    const bool isOfSecondBoot = name == "waits" || name == "cpus";
    arguments.insert(arguments.end(),
                     {dataFile("perf/" + name + ".data.zst"), "--sysroot", dataFile("perf/sysroot"),
                      "--kallsyms", dataFile(isOfSecondBoot ? "perf/kallsyms-2.zst" : "perf/kallsyms.zst")});
    return runTracefin(arguments);
}

/// The sum over the folded stacks that hold the text.
int64_t foldedSum(const std::string& name, std::vector<std::string> options, const std::string& part = "")
{
    options.insert(options.begin(), {"export", "--as", "folded", "-o", "-"});
    int64_t sum = 0;
    for (const std::string& line : linesOf(runOn(name, options).out))
        sum += contains(line, part) ? std::stoll(line.substr(line.rfind(' '))) : 0;
    return sum;
}

bool isNear(int64_t nanoseconds, double milliseconds)
{
    return std::abs(static_cast<double>(nanoseconds) / 1e6 - milliseconds) <= 0.05 * milliseconds;
}

class ProfilesTest : public QObject {
    Q_OBJECT

private slots:
    void sharesAreThoseOfPerfReport()
    {
        const std::string rows = runOn("dwarf", {"table", "functions", "--format", "csv"}).out;
        VERIFY_CONTAINS(rows, ",65,mixer,cpu-clock,23.84,23.13,");
        VERIFY_CONTAINS(rows, "audio::soft_clip,55,276381875,266331625,,,,,53,mixer,cpu-clock,19.57,18.86,");
        QCOMPARE(foldedSum("dwarf", {}), 281);
        QCOMPARE(foldedSum("dwarf", {"--by", "time"}), 1'412'060'125);
    }

    void foldedStacksOpenAgain()
    {
        const std::string folded =
            runOn("dwarf", {"export", "--as", "folded", "-o", "-", "--by", "time"}).out;
        auto before = linesOf(folded);
        auto after = linesOf(runTracefin({"export", "-", "--as", "folded", "-o", "-"}, folded).out);
        std::ranges::sort(before);
        std::ranges::sort(after);
        QVERIFY(before.size() > 10);
        QCOMPARE(after, before);

        const auto pasted = documentOf(
            "\xef\xbb\xbf# by hand\r\na;operator new(unsigned long) 2\r\n\r\na;b 3.6\r\na;b 1\r\nbye\r\n");
        QCOMPARE(rowWhere(rowsOf(*pasted, "functions"), "name", "b").number("calls"), 5);
        QCOMPARE(rowWhere(rowsOf(*pasted, "functions"), "name", "a").number("calls"), 7);
        VERIFY_CONTAINS(warningsOf(*pasted), "the first is line 6");
        QCOMPARE(documentOf("a;b 1\ra;c 2\r")->trace().eventCount(), 2);
    }

    void tasksListsWhoWasSampled()
    {
        const auto document = openDocument(dataFile("perf/dwarf.data.zst"));
        std::map<int, int64_t> expected;
        for (const Listed& event : listOf(openDocument(dataFile("perf/dwarf.txt.zst"))))
            ++expected[event.pid];
        const auto tasks = rowsOf(*document, "tasks");
        QCOMPARE(tasks.size(), expected.size());
        QCOMPARE(rowWhere(tasks, "comm", "encoder").number("samples"), expected[112]);
        QCOMPARE(rowWhere(tasks, "comm", "encoder").number("process"), 110);
    }

    void idleCanBeLeftOut()
    {
        const int64_t idle = foldedSum("cpus", {}, "<idle>;");
        QVERIFY(idle > 50);
        QCOMPARE(foldedSum("cpus", {"--no-idle"}), foldedSum("cpus", {}) - idle);
    }

    void hybridCoresAddUp()
    {
        const auto rows = rowsOf(*openDocument(dataFile("profiles/hybrid-event-names.txt")), "functions");
        QCOMPARE(rowWhere(rows, "name", "main").number("total_period"), 2000);
        QCOMPARE(rowWhere(rows, "name", "main").text("event"), "cycles:Pu");
    }

    /// cycler measured 364.5 ms of computing and 244.5 ms of sleep, and its fourth cycle lost 37.4 ms.
    void switchRecordsTellOfOneProgram()
    {
        const auto document = openDocument(dataFile("perf/switch-pipe.data.zst"));
        const Scope cycles{{timestamp(16'991'796'182), timestamp(17'638'949'093)}};
        const Cells task = rowWhere(rowsOf(*document, "tasks", cycles), "comm", "cycler");
        QVERIFY(isNear(task.number("run_ns"), 364.5));
        QVERIFY(isNear(task.number("runnable_ns"), 37.4));
        QVERIFY(isNear(task.number("sleeping_ns"), 244.5));

        const int64_t on = foldedSum("switch-pipe", {"--stacks", "on-CPU"});
        const int64_t off = foldedSum("switch-pipe", {"--stacks", "off-CPU"});
        QCOMPARE(on, rowWhere(rowsOf(*document, "tasks"), "comm", "cycler").number("run_ns"));
        QCOMPARE(foldedSum("switch-pipe", {"--stacks", "wall-clock"}), on + off);
        QVERIFY(isNear(foldedSum("switch-pipe", {"--stacks", "off-CPU"}, "[sleeping]"), 244.5));
        // From perf script, with the two preemptions before the first cycle.
        QCOMPARE(foldedSum("switch-pipe", {"--stacks", "off-CPU"}, "[preempted]"), 43'085'806);
        // The sample before a sleep is in crunch, which never sleeps.
        QCOMPARE(foldedSum("switch-pipe", {"--stacks", "off-CPU"}, "crunch;[sleeping]"), 0);
    }

    void theCasesBehindAStatisticMakeUpNoCpu()
    {
        const auto document = openDocument(dataFile("perf/switch-pipe.data.zst"));
        for (const char* name : {"latency", "tasks"}) {
            const TableSource table = document->table(name).value();
            int cases = 0;
            int withCpu = 0;
            table.samples({}, nullptr, [&](const Sample& sample) {
                ++cases;
                withCpu += sample.cpu ? 1 : 0;
            });
            table.rows({}, [&](TableRow&& row) { withCpu += row.place && row.place->cpu ? 1 : 0; });
            QVERIFY2(cases > 0 && withCpu == 0, name);
        }
    }

    void makesUpNoCpu()
    {
        const std::string answer = runOn("switch-pipe", {"explain", "--task", "cycler", "--json"}).out;
        VERIFY_CONTAINS(answer, "was preempted for 3");
        VERIFY_CONTAINS(answer, "\"cpu\":null");
        VERIFY_CONTAINS(answer, "\"cause\":\"unknown\"");
        const auto document = openDocument(dataFile("perf/switch-pipe.data.zst"));
        for (const TableInfo& table : tablesOf(document->plugins())) {
            for (const Cells& row :
                 document->table(table.name) ? rowsOf(*document, table.name) : std::vector<Cells>())
                QVERIFY2(!row.contains("cpu") || row.text("cpu").empty(), table.name.c_str());
        }
    }

    /// Six sleeps of 40 ms, each with a stack of its own.
    void samplesAtSwitchesPlaceEverySleep()
    {
        const int64_t asleep = foldedSum("waits", {"--stacks", "off-CPU"}, "[sleeping]");
        QVERIFY(isNear(asleep, 240));
        QCOMPARE(foldedSum("waits", {"--stacks", "off-CPU"}, "do_nanosleep;schedule;[sleeping]"), asleep);
    }

    void switchRecordsOfCpusGiveTheSchedule()
    {
        for (const char* name : {"perf/cpus.data.zst", "perf/cpus.txt.zst"}) {
            const auto document = openDocument(dataFile(name));
            const Cells task = rowWhere(rowsOf(*document, "tasks"), "comm", "cycler");
            QVERIFY(task.number("run_ns") >= 6 * 55'000'000LL);
            QVERIFY(task.number("sleeping_ns") >= 6 * 40'000'000LL);
            QCOMPARE(rowsOf(*document, "cpus").size(), 2U);
            // The records have no priorities, so nothing may be concluded from them.
            QCOMPARE(task.text("priority"), "");
            for (const Cells& spike : rowsOf(*document, "spikes"))
                QVERIFY(spike.text("cause") != "affinity");
        }
    }

    void schedRecordNamesTheCulprit()
    {
        const std::string answer = runOn("sched-pipe", {"explain"}).out;
        QVERIFY2(answer.starts_with("control-140 (FIFO 10) was woken, then waited 32.0"), answer.c_str());
        VERIFY_CONTAINS(answer, "hog-138 (FIFO 50) held the CPU");
    }

    void readsUftraceReplay()
    {
        const auto document = documentOf(
            "# DURATION     TID     FUNCTION\n"
            "            [   7] | main(1, \"a | b\") {\n"
            "   1.500 us [   7] |   operator new(24) = 0x55;\n"
            "            [   8] | work() {\n"
            "            [   7] |   Less::operator()() {\n"
            "            [   7] |     /* linux:sched-out */\n"
            "   2.000 ms [   7] |     /* linux:sched-in */\n"
            "   2.010 ms [   7] |   } = 1; /* Less::operator() */\n"
            "   1.030  m [   8] | } /* work */\n"
            "   1.200  s [   7] | } = 0; /* main */\n\n"
            "uftrace stopped tracing with remaining functions\n================\ntask: 9\n[0] idle\n");
        const auto rows = rowsOf(*document, "functions");
        for (const auto& [name, total] : std::map<std::string, Duration>{{"main", 1200ms},
                                                                         {"operator new", 1500ns},
                                                                         {"Less::operator()", 2010us},
                                                                         {"linux:schedule", 2ms},
                                                                         {"work", 90s}})
            QCOMPARE(rowWhere(rows, "name", name).number("total_ns"), nanos(total));
        QCOMPARE(rows.size(), 5U);
        QVERIFY(!contains(warningsOf(*document), "skipped"));
    }

    void totalsTakeTheLastTimeInAnyPiece()
    {
        std::string text;
        for (int second = 1; second <= 20; ++second)
            text += fmt::format("app 7 [000] {}.000000: 5 cycles: \n\t11 work+0x1 (/app)\n\n", second);
        for (int index = 0; index < 20; ++index)
            text += "app 7 [000] 18446744069.414584: 5 offcpu-time: \n\t11 read+0x1 (/app)\n\n";
        Progress progress;
        const auto list = listOf(openDocument(openText(inputOf(text), progress, 300)));
        QCOMPARE(std::ranges::count(list, nanos(20s), &Listed::time), 21);
    }

    void readsPerfettosSamples()
    {
        NEEDS_CORPUS();
        const auto document = openDocument(corpusFile("public/systing/sched-22cpu.pb"));
        int64_t samples = 0;
        for (const Cells& row : rowsOf(*document, "functions"))
            samples += row.number("self_samples");
        QCOMPARE(samples, 355);
    }
};

TRACEFIN_SUITE(ProfilesTest)

} // namespace
} // namespace tracefin::testing

#include "profiles_test.moc"
