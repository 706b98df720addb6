// The expected causes are those that were staged; tests/data/causes/README.md says how.

#include "model/base/text.h"

#include "model/query/summary.h"
#include "tests/support/logs.h"

#include <random>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

struct Truth {
    std::string file;
    std::string cause;
    std::string victim;
    std::string blamed;
    TimeRange range;
    Timestamp at;
};

std::vector<Truth> truths()
{
    std::vector<Truth> all;
    for (const std::string& line : linesOf(readFile(dataFile("causes/truth.tsv")))) {
        std::string_view rest = line;
        const auto next = [&] { return std::string(takeUntil(rest, '\t')); };
        if (line.starts_with('#'))
            continue;
        Truth& truth = all.emplace_back(Truth{dataFile("causes/" + next()), next(), next(), next()});
        truth.range.start = parseTime(next(), {}).value();
        truth.range.end = truth.range.start + parseDuration(next() + "ms").value();
        truth.at = parseTime(next(), {}).value();
    }
    return all;
}

Scope scopeOfTask(const Document& document, const std::string& task)
{
    const auto threads = document.threads().matching(task);
    return {.threads = std::set(threads.begin(), threads.end())};
}

std::string blameOf(const Document& document, const Explanation& explanation)
{
    const auto& blame = explanation.blame;
    return !blame          ? "-"
           : blame->thread ? std::to_string(raw(document.threads()[*blame->thread].pid))
                           : blame->name;
}

void checkSums(const Explanation& explanation)
{
    Timestamp reached = explanation.episodeOrPlace().start;
    for (const PathStep& step : explanation.path)
        QVERIFY(!step.range.empty() && step.range.start == std::exchange(reached, step.range.end));
    QVERIFY(reached == explanation.episodeOrPlace().end);
    Duration total{};
    for (const Culprit& culprit : explanation.culprits)
        total += culprit.time;
    QCOMPARE(total, explanation.place.range.length());
}

std::shared_ptr<Document> thinned(const std::string& file, const std::vector<std::string>& globs)
{
    std::vector<std::string> arguments{"export", file, "-o", scratchFile("thinned.dat")};
    for (const std::string& glob : globs)
        arguments.push_back("--event=" + glob);
    runTracefin(arguments);
    return openDocument(scratchFile("thinned.dat"));
}

Explanation firstAnswer(const std::string& path)
{
    const auto document = openDocument(path);
    return explain(*document, document->findings({}).at(0));
}

/// The kernel's text of a schedule on CPU 0, with flags.
struct ScheduleText {
    std::string text = "# tracer: nop\n";

    void add(int64_t microseconds, int pid, const char* flags, const std::string& event)
    {
        text += fmt::format("  t{0}-{0} [000] {1} {2}.{3:06}: {4}\n", pid, flags,
                            1 + microseconds / 1'000'000, microseconds % 1'000'000, event);
    }
    void wake(int64_t time, int waker, int pid, int priority, const char* flags = "d.h2.")
    {
        add(time, waker, flags,
            fmt::format("sched_waking: comm=t{0} pid={0} prio={1} target_cpu=000", pid, priority));
    }
    void change(int64_t time, int from, int fromPriority, const char* state, int to, int toPriority)
    {
        add(time, from, "d..2.",
            fmt::format("sched_switch: prev_comm=t{0} prev_pid={0} prev_prio={1} prev_state={2} ==> "
                        "next_comm=t{3} next_pid={3} next_prio={4}",
                        from, fromPriority, state, to, toPriority));
    }
    std::shared_ptr<Document> open() const { return openDocument(writeScratch("schedule.txt", text)); }
    Explanation explainRange(const std::string& task, Duration from, Duration to) const
    {
        const auto document = open();
        const Timestamp start(1s);
        const Place place{{start + from, start + to}, document->threads().matching(task).at(0)};
        return document->explainer()->explain(place).value();
    }
};

} // namespace

class CausesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void namesEachStagedCause()
    {
        for (const Truth& truth : truths()) {
            const auto document = openDocument(truth.file);
            const auto findings = document->findings({});
            const std::string top =
                truth.file + ": " + (findings.empty() ? "no finding" : findings.front().summary);
            QVERIFY2(findings.empty() == (truth.cause == "none"), top.c_str());
            if (findings.empty())
                continue;
            const Explanation first = explain(*document, findings.front());
            QVERIFY2(first.cause == truth.cause &&
                         first.episodeOrPlace().clippedTo(truth.range).length() > truth.range.length() / 4,
                     top.c_str());

            const Explanation asked =
                document->explainer()->delayAt(scopeOfTask(*document, truth.victim), truth.at).value();
            const std::string answer = truth.file + ": " + asked.summary;
            QVERIFY2(asked.cause == truth.cause &&
                         (truth.blamed == "-" || contains(blameOf(*document, asked), truth.blamed)),
                     answer.c_str());
            QVERIFY2(std::abs(share(asked.episodeOrPlace().length(), truth.range.length()) - 1) < 0.25,
                     answer.c_str());
            QVERIFY2(!asked.evidence.empty(), answer.c_str());
            checkSums(first);
            checkSums(asked);
        }
    }

    void fewerEventsMakeAnAnswerVaguerButNeverWrong()
    {
        for (const auto& globs :
             {std::vector<std::string>{"sched_*"}, {"sched_*", "irq_*", "softirq_*", "hrtimer_*"}}) {
            for (const Truth& truth : truths()) {
                const auto document = thinned(truth.file, globs);
                if (truth.cause == "none") {
                    QVERIFY2(document->findings({}).empty(), truth.file.c_str());
                    continue;
                }
                const Explanation asked =
                    document->explainer()->delayAt(scopeOfTask(*document, truth.victim), truth.at).value();
                const std::string blamed = blameOf(*document, asked);
                const bool isRight =
                    asked.cause == truth.cause &&
                    (truth.blamed == "-" || !asked.blame || !asked.blame->thread || blamed == truth.blamed);
                QVERIFY2(isRight || !asked.isProved, (truth.file + ": " + asked.summary).c_str());
                QVERIFY(!contains(asked.advice, "sched_waking") &&
                        (globs.size() == 1 || !contains(asked.advice, "hrtimer")));
                checkSums(asked);
            }
        }
    }

    void saysWhere()
    {
        const auto summaryOf = [](const std::string& name) {
            return firstAnswer(dataFile("causes/" + name)).summary;
        };
        VERIFY_CONTAINS(summaryOf("irqs-off.dat.zst"), "in ioctl()");
        VERIFY_CONTAINS(summaryOf("kernel-mutex.dat.zst"), "0xffffffffc07e30e0");
        VERIFY_CONTAINS(summaryOf("workqueue.dat.zst"), "which logger-1535 had queued");
        VERIFY_CONTAINS(summaryOf("disk-journal.dat.zst"),
                        "was queued for 102.240 ms and then took 1.049 ms in the device");
        VERIFY_CONTAINS(summaryOf("blocked-with-stack.txt"), "in __wait_on_buffer");
        VERIFY_CONTAINS(summaryOf("blocked-function.pftrace"), "in jbd2_log_wait_commit");
        VERIFY_CONTAINS(summaryOf("advice-idle.txt"), "idle state 3");
        VERIFY_CONTAINS(summaryOf("dat-fair-server.dat"), "fair server");
    }

    void neverAdvisesToRecordWhatIsThere()
    {
        QVERIFY(!contains(firstAnswer(dataFile("causes/advice-idle.txt")).advice, "cpu_idle"));
        QVERIFY(!contains(firstAnswer(dataFile("causes/blocked-with-stack.txt")).advice, "stacktrace"));
        VERIFY_CONTAINS(firstAnswer(dataFile("causes/blocked-with-stack.txt")).advice,
                        "trace-cmd record -e 'block:block_rq_*'");
        const Explanation disk = firstAnswer(dataFile("causes/advice-block.txt"));
        QVERIFY(disk.cause == "disk_io" && disk.isProved && disk.blame->name == "254,0" &&
                !contains(disk.advice, "block_rq"));
    }

    void aWaitThatATimerEndsNeedsNoBlockEvents()
    {
        const auto adviceAfter = [](const std::string& interrupt) {
            ScheduleText log;
            log.change(0, 0, 120, "R", 7, 19);
            log.change(10, 7, 19, "D", 0, 120);
            log.add(500, 0, "d.h2.", "irq_handler_entry: irq=11 name=" + interrupt);
            log.wake(502, 0, 7, 19);
            log.add(504, 0, "d.h2.", "irq_handler_exit: irq=11 ret=handled");
            log.change(510, 0, 120, "R", 7, 19);
            log.change(520, 7, 19, "S", 0, 120);
            return log.explainRange("t7", 5us, 515us).advice;
        };
        VERIFY_CONTAINS(adviceAfter("gpio"), "block_rq");
        const std::string advice = adviceAfter("arch_timer");
        QVERIFY2(contains(advice, "stacktrace") && !contains(advice, "block_rq"), advice.c_str());
    }

    void aTimerInterruptDoesNotWaitBehindATask()
    {
        // The hog already runs when the timer of cyclictest is due.
        const auto document = openDocument(sourceFile("resources/example.dat"));
        const Explanation why =
            document->explainer()->delayAt(scopeOfTask(*document, "123"), Timestamp(4820ms)).value();
        QCOMPARE(why.cause, "preempted");
        QCOMPARE(why.path.at(0).state, "overdue");
        QCOMPARE(why.path.at(0).detail, "timer latency");
        QCOMPARE(why.path.at(1).detail, "behind hog-119");
    }

    void aTaskThatSleepsOnALockDoesNotSpin()
    {
        ScheduleText log;
        log.change(0, 0, 120, "R", 7, 19);
        log.add(8, 7, "d..2.", "contention_begin: 00000000a0b0c0d0 (flags=MUTEX)");
        log.change(10, 7, 19, "D", 0, 120);
        log.wake(502, 0, 7, 19);
        log.change(510, 0, 120, "R", 7, 19);
        log.change(520, 7, 19, "S", 0, 120);
        const Explanation why = log.explainRange("t7", 5us, 515us);
        QCOMPARE(why.cause, "kernel_lock");
        QCOMPARE(why.path.at(1).detail, "waiting for a lock");
        QCOMPARE(why.culprits.at(0).kind, "sleep");
    }

    void saysWhatItCouldNotSee()
    {
        const std::string file = dataFile("causes/healthy-idle.dat.zst");
        const std::string whole = nothingFound(*openDocument(file));
        QVERIFY2(contains(whole, "a timer") && !contains(whole, "cannot show"), whole.c_str());
        VERIFY_CONTAINS(nothingFound(*thinned(file, {"sched_switch"})),
                        "cannot show late wake-ups, nor late timers");
    }

    void aUsualWakeupHasNoCause()
    {
        const auto document = openDocument(dataFile("causes/healthy-idle.dat.zst"));
        const Explanation worst = document->explainer()->worstDelay(scopeOfTask(*document, "ctl")).value();
        QCOMPARE(worst.cause, "none");
        QVERIFY(!contains(worst.summary + worst.advice, "virtual machine") && !worst.blame);
    }

    void aCulpritThatBecameRealTimeIsShownSo()
    {
        ScheduleText log;
        log.change(0, 0, 120, "R", 8, 120);
        log.wake(1000, 8, 7, 39);
        log.change(31'000, 8, 29, "S", 7, 39);
        log.change(31'100, 7, 39, "S", 0, 120);
        const auto document = log.open();
        const Explanation why = explain(*document, document->findings({}).at(0));
        QCOMPARE(why.cause, "preempted");
        VERIFY_CONTAINS(why.summary, "t8-8 (FIFO 70)");
        QCOMPARE(why.culprits.at(0).priority, "FIFO 70");
    }

    void anOrdinaryPeriodIsNoInversion()
    {
        // A lesser task wakes a real-time one every 20 ms, and is itself preempted for half of that.
        ScheduleText log;
        for (int64_t start = 0; start < 600'000; start += 20'000) {
            log.change(start, 7, 19, "S", 8, 120);
            log.wake(start + 1000, 8, 9, 49);
            log.change(start + 1010, 8, 120, "R", 9, 49);
            log.change(start + 9000, 9, 49, "S", 8, 120);
            log.wake(start + 19'900, 8, 7, 19, "d..2.");
            log.change(start + 19'910, 8, 120, "R", 7, 19);
        }
        QVERIFY(log.open()->findings({}).empty());
    }

    void slackIsNoLateness()
    {
        for (const int64_t late : {0, 5000}) {
            ScheduleText log;
            // The timer's clock is far from the trace's, and the slack is 20 ms.
            log.add(0, 7, "d..1.",
                    "hrtimer_start: hrtimer=00000000c0ffee00 function=hrtimer_wakeup expires=900030000000 "
                    "softexpires=900010000000 mode=REL");
            log.change(5, 7, 19, "S", 0, 120);
            log.add(
                30'000 + late, 0, "d.h1.",
                fmt::format("hrtimer_expire_entry: hrtimer=00000000c0ffee00 function=hrtimer_wakeup now={}",
                            900'030'000'000 + 1000 * late));
            log.wake(30'001 + late, 0, 7, 19);
            log.change(30'010 + late, 0, 120, "R", 7, 19);
            log.change(30'100 + late, 7, 19, "S", 0, 120);
            QCOMPARE(log.open()->explainer()->worstDelay({}).value().place.range.length(), 10us + late * 1us);
        }
    }

    void anyRangeIsAccountedFor()
    {
        const auto document = openDocument(dataFile("causes/chain-disk.dat.zst"));
        const TimeRange whole = document->trace().range();
        std::mt19937 random(18);
        for (int round = 0; round < 200; ++round) {
            const auto thread = static_cast<ThreadId>(random() % document->threads().size());
            const Timestamp start =
                whole.start + Duration(random() % static_cast<uint64_t>(nanos(whole.length())));
            checkSums(document->explainer()
                          ->explain({{start, start + Duration(1 + random() % 60'000'000)}, thread})
                          .value());
        }
    }

    void aBudgetTestsTheTimeHeldUp()
    {
        const auto statusOf = [](const std::string& file, std::vector<std::string> flags) {
            flags.insert(flags.begin(), {"explain", dataFile("causes/" + file + ".dat.zst"), "--budget"});
            return runTracefin(flags).status;
        };
        QCOMPARE(statusOf("irqs-off", {"1ms"}), 3);
        QCOMPARE(statusOf("irqs-off", {"50ms"}), 0);
        QCOMPARE(statusOf("own-work", {"1ms", "--task", "ctl"}), 0);
        // None of its 32 faults takes more than 3 ms.
        QCOMPARE(statusOf("major-faults", {"30ms", "--task", "render"}), 3);
        thinned(dataFile("causes/healthy-idle.dat.zst"), {"sched_switch"});
        QCOMPARE(runTracefin({"explain", scratchFile("thinned.dat"), "--budget", "1s"}).status, 1);
    }

    void oneIncidentIsOneRow()
    {
        const auto document = openDocument(dataFile("causes/stop-machine.dat.zst"));
        const auto rows = rowsOf(*document, "spikes");
        QCOMPARE(rows.size(), 1U);
        QCOMPARE(rows[0].text("comm") + rows[0].text("blame_name") + rows[0].text("occurrences"),
                 "ctlworker1");
        VERIFY_CONTAINS(rows[0].text("summary"), "It happened once;");
        // The example's hog strikes three times.
        const auto incidents = rowsOf(*openDocument(sourceFile("resources/example.dat")), "incidents");
        QCOMPARE(
            std::ranges::count_if(incidents, [](const Cells& row) { return row.number("finding") == 1; }), 3);
    }

    void aRuleKeepsItsNameAgainstANewTable()
    {
        for (const std::string name : {"incidents", "periodic", "task_cycles", "timerlat_samples"}) {
            const auto document = openWithRules(sourceFile("resources/example.dat"),
                                                "version = 1\n[[instant]]\nname = '" + name +
                                                    "'\nevent = 'sched_process_fork'");
            const auto rows = rowsOf(*document, name);
            QCOMPARE(std::ssize(rows), eventsByName(document->trace()).at("sched_process_fork"));
        }
    }

    void namesTheOwnerOfABlockRequest()
    {
        NEEDS_CORPUS();
        const auto document = openDocument(corpusFile("x86/block.dat"));
        const Timestamp issued = timestamp(23'131'183'670);
        VERIFY_CONTAINS(document->explainer()->explain({{issued, issued + 17'196'858ns}}).value().summary,
                        "dd-134");
    }

    void canBeCancelled()
    {
        const auto document = openDocument(dataFile("causes/irqs-off.dat.zst"));
        Progress progress;
        progress.cancel();
        QVERIFY_THROWS_EXCEPTION(Cancelled, document->explainer()->prepare(progress));
        QCOMPARE(document->findings({}).at(0).explanation->cause, "irqs_off");
    }
};

TRACEFIN_SUITE(CausesTest)
#include "causes_test.moc"
