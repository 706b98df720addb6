#include "model/base/parallel.h"
#include "model/view/sketch.h"
#include "plugins/shared/schedule.h"
#include "tests/support/dat_builder.h"
#include "tests/support/documents.h"
#include "tests/support/testing.h"

#include <random>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

constexpr int64_t kSleeping = 1;
constexpr int64_t kPreempted = 0x100;

std::shared_ptr<Document> openBuilt(const DatBuilder& builder)
{
    return openDocument(writeScratch("schedule.dat", builder.build()));
}

Explanation worstOf(const Document& document, const std::string& task)
{
    const auto threads = document.threads().matching(task);
    return document.explainer()->worstDelay({.threads = std::set(threads.begin(), threads.end())}).value();
}

Duration sumOf(const Explanation& explanation)
{
    Duration sum{};
    for (const Culprit& culprit : explanation.culprits)
        sum += culprit.time;
    return sum;
}

/// A scheduler that decides at random, and keeps its own books.
struct Simulation {
    DatBuilder builder;
    std::map<int64_t, int64_t> runTime;
    std::multiset<int64_t> latencies;

    Simulation(unsigned seed, bool losesEvents)
    {
        std::mt19937 random(seed);
        builder.cpuCount = 1 + seed % 5;
        std::vector<int32_t> running(builder.cpuCount);
        std::vector<uint64_t> since(builder.cpuCount);
        std::vector<uint64_t> silentUntil(builder.cpuCount);
        std::map<int32_t, uint64_t> runnable; // When it was woken; 0 if preempted.
        DatBuilder unheard;
        uint64_t now = 1000;
        for (int step = 0; step < 20'000; ++step) {
            now += 10 + random() % (random() % 500 ? 5000 : 30'000'000);
            const auto cpu = static_cast<uint32_t>(random() % builder.cpuCount);
            const auto pid = static_cast<int32_t>(1 + random() % 12);
            if (losesEvents && step > 100 && random() % 700 == 0) {
                builder.addLoss(cpu, 5);
                silentUntil[cpu] = now + random() % 400'000;
            }
            DatBuilder& to = now < silentUntil[cpu] ? unheard : builder;
            if (random() % 6 == 0) {
                to.addInterrupt("irq_handler_entry", cpu, now, running[cpu], 9);
                to.addInterrupt("irq_handler_exit", cpu, now += random() % 900, running[cpu], 9);
            } else if (std::ranges::count(running, pid) == 0 && !runnable.contains(pid)) {
                to.addWakeup("sched_waking", cpu, now, running[cpu], {pid}, cpu);
                runnable[pid] = now;
            } else if (const int32_t next = runnable.contains(pid) ? pid : 0; next != running[cpu]) {
                const bool isPreempted = running[cpu] != 0 && random() % 2;
                to.addSwitch(cpu, now, {running[cpu]},
                             running[cpu] == 0 ? 0
                             : isPreempted     ? kPreempted
                                               : kSleeping,
                             {next});
                runTime[running[cpu]] += static_cast<int64_t>(now - std::exchange(since[cpu], now));
                if (const auto woken = runnable.extract(next); woken && woken.mapped() != 0)
                    latencies.insert(static_cast<int64_t>(now - woken.mapped()));
                if (isPreempted)
                    runnable[running[cpu]] = 0;
                running[cpu] = next;
            }
        }
        builder.addInterrupt("softirq_raise", 0, now += 500'000, running[0], 1);
        for (size_t cpu = 0; cpu < running.size(); ++cpu)
            runTime[running[cpu]] += static_cast<int64_t>(now - since[cpu]);
    }
};

void checkInvariants(const Document& document)
{
    const auto schedule = document.shared<sched::Schedule>();
    for (const auto& spans : schedule->cpus) {
        Timestamp end = kMinTime;
        spans->forEach({}, [&](const Span& span) {
            QVERIFY(span.duration >= 0ns && span.start >= std::exchange(end, span.end()));
        });
    }
    for (const ThreadId thread : schedule->threadsIn({})) {
        int count = 0;
        for (Timestamp at = schedule->of(thread).known.start; at < schedule->range.end;) {
            const sched::Phase phase = schedule->phaseAt(thread, at);
            QVERIFY(phase.range.start == std::exchange(at, phase.range.end) && !phase.range.empty());
            if (count++ % 200 == 0)
                QCOMPARE(sumOf(document.explainer()->explain({phase.range, thread}).value()),
                         phase.range.length());
        }
    }
}

} // namespace

class LatencyTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void agreesWithGeneratedSchedules()
    {
        for (unsigned seed = 0; seed < 5; ++seed) {
            const Simulation truth(seed, false);
            const auto document = openBuilt(truth.builder);
            checkInvariants(*document);
            QCOMPARE(rowsOf(*document, "tasks").size(), 12U);
            for (const Cells& row : rowsOf(*document, "tasks"))
                QCOMPARE(row.number("run_ns"), truth.runTime.at(row.number("pid")));
            std::multiset<int64_t> latencies;
            for (const Cells& row : rowsOf(*document, "wakeups"))
                latencies.insert(row.number("latency_ns"));
            QVERIFY(latencies == truth.latencies);
        }
    }

    void givesTheSameOnAnyNumberOfThreads()
    {
        for (unsigned seed = 10; seed < 15; ++seed) {
            const Simulation lossy(seed, true);
            std::vector<std::vector<Cells>> results;
            for (const size_t threads : {1U, 7U}) {
                setThreadCount(threads);
                const auto document = openBuilt(lossy.builder);
                checkInvariants(*document);
                auto& rows = results.emplace_back();
                for (const char* table : {"tasks", "delays", "irqs", "spikes"})
                    std::ranges::move(rowsOf(*document, table), std::back_inserter(rows));
            }
            QVERIFY(results[0].size() > 1000 && results[0] == results[1]);
        }
    }

    void drawsBusyTimeAndTheShortestSpan()
    {
        Arena arena;
        SpanList spans;
        for (int64_t index = 0; index < 100'000; ++index)
            spans.append(arena, {timestamp(index * 10'000), 2500ns, 1});
        spans.append(arena, {Timestamp(1800s), 20us, 2});
        spans.seal(arena);
        QCOMPARE(sketchSpans(spans, {{Timestamp(0s), Timestamp(3600s)}, 1000}).columns.at(500).label, 2U);
        QVERIFY(std::abs(sketchSpans(spans, {{Timestamp(0s), Timestamp(1s)}, 100}).columns.at(40).busy -
                         0.25F) < 0.01F);
    }

    void namesTheHogOfTheExample()
    {
        const auto document = openDocument(sourceFile("resources/example.dat"));
        const Cells first = rowsOf(*document, "spikes").at(0);
        QCOMPARE(first.number("pid"), 123);
        QCOMPARE(first.number("ts_ns"), 4'345'763'755);
        QCOMPARE(first.number("duration_ns"), 20'022'094);
        QCOMPARE(first.number("count"), 3);
        QCOMPARE(worstOf(*document, "cyclictest").culprits.at(0).name, "hog");
        QCOMPARE(rowWhere(rowsOf(*document, "tasks"), "pid", "123").number("max_latency_ns"), 19'195'376);
    }

    void aTaskThatMostlyAwaitsAnswersStillHasAWorstDelay()
    {
        const auto document = openDocument(dataFile("causes/healthy-busy.dat.zst"));
        const int64_t queued = rowWhere(rowsOf(*document, "latency"), "comm", "ctl").number("max_ns");
        QVERIFY(nanos(worstOf(*document, "ctl").place.range.length()) >= queued);
    }

    void namesTheHogsOfTheCorpus()
    {
        NEEDS_CORPUS();
        for (const auto& [name, victim, length] : {std::tuple{"latency-spike", 125, 20'048'000},
                                                   {"latency-noisy", 124, 28'786'000},
                                                   {"rt-latency-spike", 151, 19'208'000}}) {
            const auto document = openDocument(corpusFile("x86/") + name + ".dat");
            QCOMPARE(rowsOf(*document, "spikes").at(0).number("pid"), victim);
            // The lengths are those that cyclictest printed, which count a late timer too.
            QVERIFY(std::abs(rowsOf(*document, "spikes").at(0).number("duration_ns") - length) < 200'000);
            QCOMPARE(worstOf(*document, std::to_string(victim)).culprits.at(0).name, "hog");
        }
        QCOMPARE(rowWhere(rowsOf(*openDocument(corpusFile("x86/rt-latency-spike.dat")), "irqs"), "name",
                          "virtio1-req.1")
                     .text("thread"),
                 "irq/31-virtio1--139");
        for (const char* name : {"trappy/arm32-hmp-2014.dat", "trappy/arm64-sched.dat", "lisa/rtapp.dat"}) {
            const auto worst =
                openDocument(corpusFile("public/") + name)->explainer()->worstDelay({}).value();
            QCOMPARE(sumOf(worst), worst.place.range.length());
        }
    }

    void blamesWhoeverKeptTheLockHolderFromRunning()
    {
        const auto document = openDocument(dataFile("dat/inversion.dat"));
        for (const auto& [victim, length, culprit] :
             {std::tuple{"158", 33'388'216, 160}, {"166", 33'328'306, 168}}) {
            const Explanation worst = worstOf(*document, victim);
            QCOMPARE(worst.kind, "priority_inversion");
            QCOMPARE(nanos(sumOf(worst)), length);
            QCOMPARE(raw(document->threads()[worst.culprits.at(0).thread.value()].pid), culprit);
        }
        // Priority inheritance leaves only the holder's own time under the lock.
        QCOMPARE(worstOf(*document, "162").cause, "user_lock");
        QCOMPARE(nanos(worstOf(*document, "162").place.range.length()), 3'189'440);
        QCOMPARE(rowsOf(*document, "spikes").at(0).text("comm"), "A-high");
    }

    void infersALockButNotAJoin()
    {
        // Without context flags, the task that was running may not be the waker.
        for (const auto& [holderExits, hasFlags] : {std::pair{false, true}, {true, true}, {false, false}}) {
            const bool isLock = !holderExits && hasFlags;
            DatBuilder builder;
            const DatBuilder::Task high{1, 19};
            const DatBuilder::Task low{2, 89};
            const DatBuilder::Task middle{3, 49};
            builder.addSwitch(0, 1'000'000, low, kPreempted, high);
            builder.addSwitch(0, 1'010'000, high, kSleeping, low);
            builder.addSwitch(0, 2'000'000, low, kPreempted, middle);
            builder.addSwitch(0, 32'000'000, middle, kSleeping, low);
            builder.addWakeup("sched_wakeup", 0, 33'000'000, low.pid, high, 0, hasFlags ? Event::IrqsOff : 0);
            builder.addSwitch(0, 33'010'000, low, holderExits ? 16 : kPreempted, high);
            const Explanation worst = worstOf(*openBuilt(builder), "1");
            QCOMPARE(nanos(worst.place.range.length()), isLock ? 31'990'000 : 10'000);
            QCOMPARE(contains(worst.summary, "inferred"), isLock);
        }
    }

    void keepsDelaysAcrossLossesApart()
    {
        for (const bool isLost : {false, true}) {
            DatBuilder builder;
            builder.addSwitch(0, 1000, {7, 19}, kSleeping, {8});
            builder.addWakeup("sched_waking", 0, 2000, 8, {7, 19}, 0);
            if (isLost)
                builder.addLoss(1, 40);
            builder.addSwitch(1, 50'002'000, {9, 0}, kSleeping, {7, 19});
            const auto document = openBuilt(builder);
            QCOMPARE(rowsOf(*document, "spikes").at(0).text("kind"), isLost ? "lost_events" : "late_wakeup");
            QCOMPARE(rowWhere(rowsOf(*document, "latency"), "pid", "7").number("across_loss"),
                     isLost ? 1 : 0);
        }
    }

    void nestsInterrupts()
    {
        DatBuilder builder;
        for (const auto& [event, time, number] : {std::tuple{"irq_handler_exit", 50U, 9},
                                                  {"softirq_raise", 70U, 3},
                                                  {"softirq_entry", 100U, 3},
                                                  {"irq_handler_entry", 200U, 9},
                                                  {"irq_handler_exit", 500U, 9},
                                                  {"softirq_exit", 1100U, 3}})
            builder.addInterrupt(event, 0, time, 0, number);
        const auto document = openBuilt(builder);
        const Cells softirq = rowWhere(rowsOf(*document, "irqs"), "name", "NET_RX");
        QCOMPARE(softirq.number("total_ns"), 1000);
        QCOMPARE(softirq.number("self_ns"), 700);
        QCOMPARE(softirq.number("raise_wait_max_ns"), 30);
        QCOMPARE(rowWhere(rowsOf(*document, "irqs"), "name", "dev").number("count"), 1);
        QVERIFY(rowsOf(*document, "spikes").empty());
    }

    void nestsIpisAndNmisAndResumesPreemptedSoftirqs()
    {
        const auto document = openDocument(writeScratch("irqs.txt", R"(
 ksoftirqd/0-14 [000] ..s.. 1.000000: softirq_entry: vec=3 [action=NET_RX]
 ksoftirqd/0-14 [000] d.H.. 1.000010: ipi_entry: (Rescheduling interrupts)
 ksoftirqd/0-14 [000] d.Z.. 1.000015: nmi_handler: perf_event_nmi_handler() delta_ns: 3000 handled: 1
 ksoftirqd/0-14 [000] d.H.. 1.000020: ipi_exit: (Rescheduling interrupts)
 ksoftirqd/0-14 [000] d.... 1.000030: sched_switch: prev_comm=ksoftirqd/0 prev_pid=14 prev_prio=120 prev_state=R+ ==> next_comm=rt next_pid=50 next_prio=9
          rt-50 [000] d.... 1.000500: sched_switch: prev_comm=rt prev_pid=50 prev_prio=9 prev_state=S ==> next_comm=ksoftirqd/0 next_pid=14 next_prio=120
 ksoftirqd/0-14 [000] ..s.. 1.000540: softirq_exit: vec=3 [action=NET_RX]
)"));
        const auto rows = rowsOf(*document, "irqs");
        for (const auto& [name, total, self] : {std::tuple{"perf_event_nmi_handler", 3000, 3000},
                                                {"Rescheduling interrupts", 10'000, 7000},
                                                {"NET_RX", 70'000, 60'000}}) {
            const Cells row = rowWhere(rows, "name", name);
            QCOMPARE(row.number("count"), 1);
            QCOMPARE(row.number("total_ns"), total);
            QCOMPARE(row.number("self_ns"), self);
        }
    }

    void tellsTheHoldersOfOnePidApart()
    {
        DatBuilder builder;
        builder.addSwitch(0, 1000, {}, 0, {5});
        builder.addSwitch(0, 1100, {5}, 32, {});
        builder.addSwitch(0, 2000, {}, 0, {5});
        builder.addSwitch(0, 2300, {5}, kSleeping, {});
        const auto rows = rowsOf(*openBuilt(builder), "tasks");
        QCOMPARE(rows.at(0).number("run_ns"), 300);
        QCOMPARE(rows.at(1).number("run_ns"), 100);
    }
};

TRACEFIN_SUITE(LatencyTest)
#include "latency_test.moc"
