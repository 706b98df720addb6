// Periodic tasks and the kernel's latency tracers. The expected figures are cyclictest's own, and those in
// the kernel's text of the same recordings.

#include "model/query/summary.h"
#include "tests/support/logs.h"

using namespace tracefin;
using namespace tracefin::testing;

namespace {

Explanation topOf(const Document& document, const Scope& scope = {})
{
    return explain(document, document.findings(scope).at(0));
}

Explanation topOfFile(const std::string& name)
{
    return topOf(*openDocument(dataFile("tracers/" + name)));
}

} // namespace

class RealTimeTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void findsThePeriodOfCyclictest()
    {
        const auto document = openDocument(sourceFile("resources/example.dat"));
        const Cells task = rowWhere(rowsOf(*document, "periodic"), "pid", "123");
        QVERIFY(std::abs(task.number("period_ns") - 1'000'000) < 1000);
        // It printed C: 1942 of 2,000 periods, and Max: 20055.
        QVERIFY(std::abs(task.number("cycles") - 1942) <= 2);
        QVERIFY(std::abs(task.number("missed") - 58) <= 2);
        QVERIFY(task.number("max_latency_ns") < 20'055'000 && task.number("max_duration_ns") > 20'055'000);
        const auto cycles = rowsOf(*document, "task_cycles");
        QCOMPARE(std::ranges::count(cycles, 123, [](const Cells& row) { return row.number("pid"); }),
                 task.number("cycles"));
    }

    void agreesWithCyclictestsMaximum()
    {
        NEEDS_CORPUS();
        for (const auto& [name, pid, most] :
             {std::tuple{"latency-spike", "125", 20'048'000}, {"rt-latency-spike", "151", 19'208'000}}) {
            const auto rows = rowsOf(*openDocument(corpusFile("x86/") + name + ".dat"), "periodic");
            QVERIFY(std::abs(rowWhere(rows, "pid", pid).number("max_latency_ns") - most) < 200'000);
        }
    }

    void takesCyclesFromAnEventThatTheUserPicks()
    {
        // The task polls, and never sleeps. Its eleventh frame takes three times as long as the others.
        Log log;
        log.add("sched_switch: prev_comm=idle prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=task7 "
                "next_pid=7 next_prio=120",
                0);
        for (int frame = 0; frame <= 20; ++frame)
            log.add("tracing_mark_write: frame").wait(frame == 10 ? 5999 : 1999);
        const auto document = openDocument(log.add("tracing_mark_write: end").path());
        QVERIFY(rowsOf(*document, "periodic").empty());
        const Cells task = rowsOf(*document, "periodic", {.cycleEvents = "buf ~ \"frame*\""}).at(0);
        QCOMPARE(task.number("period_ns"), 2'000'000);
        QCOMPARE(task.number("cycles"), 20);
        QCOMPARE(task.number("missed"), 2);
        QCOMPARE(task.number("max_duration_ns"), 6'000'000);
    }

    void theUsersLimitReplacesTheFloor()
    {
        const auto spikesOf = [](const std::string& file, const std::string& limit) {
            return runTracefin({"table", "spikes", file, "--over", limit, "--format", "csv"}).out;
        };
        const std::string healthy = dataFile("causes/healthy-idle.dat.zst");
        VERIFY_CONTAINS(spikesOf(healthy, "ctl=5us"), ",ctl,");
        // Nothing held the task up, but that must not read as if the limit were kept.
        VERIFY_CONTAINS(spikesOf(healthy, "ctl=5us"), "over the limit that you set");
        QVERIFY(!contains(spikesOf(healthy, "ctl=1ms"), ",ctl,"));
        QVERIFY(!contains(spikesOf(dataFile("causes/irqs-off.dat.zst"), "ctl=50ms"), ",ctl,"));
        QCOMPARE(runTracefin({"table", "spikes", healthy, "--over", "100us"}).status, 2);
    }

    void listsTimerlatsSamples()
    {
        const auto document = openDocument(dataFile("tracers/timerlat.dat.zst"));
        QCOMPARE(rowsOf(*document, "timerlat_samples").size(), 1691U);
        std::map<std::string, int64_t> worst;
        for (const Cells& row : rowsOf(*document, "timerlat_cpus"))
            worst[row.text("context")] = std::max(worst[row.text("context")], row.number("max_ns"));
        QCOMPARE(worst["irq"], 106'700);
        QCOMPARE(worst["thread"], 115'042);
        QCOMPARE(nanos(topOf(*document).place.range.length()), 115'042);
        VERIFY_CONTAINS(topOf(*document).summary, "the delay of the interrupt 106.700 µs");
        QCOMPARE(laneNamed(document->lanes(), "cpu/3/timerlat").parent, "cpu/3");
    }

    void splitsAnyTimerlatSample()
    {
        const auto document = openDocument(dataFile("tracers/timerlat_trace.txt"));
        const Explanation last = topOf(*document);
        VERIFY_CONTAINS(last.summary, "6.503 ms");
        VERIFY_CONTAINS(last.summary, "the blocking thread flasher-512 6.493 ms");
        QVERIFY(last.blame->name == "flasher" && last.stack.back() == "nor_write_block");
        const Explanation earlier = document->explainer()->delayAt({}, timestamp(900'001'005'000)).value();
        VERIFY_CONTAINS(earlier.summary, "the delay of the interrupt 1.100 µs, its handler");
        VERIFY_CONTAINS(topOfFile("timerlat-spike.txt").summary, "6.400 ms");
    }

    void findsTheLongestGapOfOsnoise()
    {
        for (const char* name : {"osnoise.dat.zst", "osnoise.txt.zst"}) {
            const auto document = openDocument(dataFile("tracers/") + name);
            const Explanation gap = topOf(*document);
            QVERIFY(gap.place.range == (TimeRange{timestamp(32'954'707'780), timestamp(32'956'677'232)}));
            QVERIFY(gap.cause == "machine_stalled" && gap.isProved && gap.place.cpu == Cpu{1});
            const Cells cpu = rowWhere(rowsOf(*document, "noise_cpus"), "cpu", "0");
            QCOMPARE(cpu.number("runtime_ns"), 70'508'000);
            QCOMPARE(cpu.number("noise_ns"), 54'950'000);
            QCOMPARE(rowWhere(rowsOf(*document, "noise_sources"), "name", "local_timer").text("kind"), "irq");
        }
    }

    void findsHardwareLatency()
    {
        Log log;
        log.wait(500'000).add("#1     inner/outer(us):   12/700    ts:1581527483.555962756 count:3");
        const Explanation gap = topOf(*openDocument(log.path()));
        QVERIFY(gap.cause == "machine_stalled" && gap.place.range.length() == 700us);
    }

    void explainsTheKernelsReports()
    {
        const Explanation off = topOfFile("irqsoff.txt");
        QVERIFY(off.cause == "irqs_off" && off.isProved && off.place.range.length() == 8200us);
        VERIFY_CONTAINS(off.summary, "flasher-512 kept interrupts off in nor_write_block");
        QCOMPARE(off.stack.back(), "vfs_write");
        const Explanation late = topOfFile("wakeup-rt.txt");
        QVERIFY(late.place.range.length() == 2400us && late.blame->name == "packer");
        VERIFY_CONTAINS(late.summary, "servo-217");
    }

    void pairsPreemptirqEvents()
    {
        Log log;
        log.add("preempt_disable: caller=_raw_spin_lock+0x13/0x30 parent=fifo_drain+0x21/0x90").wait(2999);
        log.add("preempt_enable: caller=_raw_spin_unlock+0x15/0x30 parent=fifo_done+0x60/0x90");
        // The idle task sleeps with interrupts off, which delays nobody.
        log.add("irq_disable: caller=do_idle+0x6f/0xe0 parent=0x0", 0)
            .wait(50'000)
            .add("irq_enable: caller=default_idle+0x5/0x20 parent=0x0", 0);
        const auto document = openDocument(log.path());
        QCOMPARE(document->findings({}).size(), 1U);
        QVERIFY(topOf(*document).cause == "preempt_off" && topOf(*document).place.range.length() == 3ms);
        VERIFY_CONTAINS(topOf(*document).summary, "from fifo_drain to fifo_done");
        QCOMPARE(spansOf(laneNamed(document->lanes(), "cpu/0/preemption off").layers.at(0)).size(), 1U);
    }
};

TRACEFIN_SUITE(RealTimeTest)
#include "real_time_test.moc"
