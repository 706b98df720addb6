// The kinds and causes that no other suite asks for by name. Those of recordings follow from what was staged.

#include "tests/support/logs.h"

using namespace tracefin;
using namespace tracefin::testing;

namespace {

std::string firstOf(const std::string& path, const std::vector<std::string>& columns = {"kind", "cause"})
{
    const std::string rows = cellsOf(*openDocument(path), "spikes", columns);
    return rows.substr(0, rows.find('|'));
}

std::string change(int from, int fromPriority, const char* state, int to, int toPriority)
{
    return fmt::format("sched_switch: prev_comm=task{0} prev_pid={0} prev_prio={1} prev_state={2} ==> "
                       "next_comm=task{3} next_pid={3} next_prio={4}",
                       from, fromPriority, state, to, toPriority);
}

} // namespace

class FindingKindsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void namesHowTheTaskWasLate()
    {
        QCOMPARE(firstOf(dataFile("causes/own-work.dat.zst")), "long_cycle own_work");
        QCOMPARE(firstOf(dataFile("causes/chain-cpu.dat.zst")), "long_sleep preempted");
        QCOMPARE(firstOf(dataFile("causes/disk-flush.dat.zst")), "uninterruptible_wait disk_io");
        QCOMPARE(firstOf(dataFile("causes/advice-idle.txt")), "late_wakeup idle_exit");
        QCOMPARE(firstOf(dataFile("tracers/irqsoff.txt")), "critical_section irqs_off");
    }

    void aTaskThatIsPushedOffItsCpuHasALongPreemption()
    {
        Log log;
        log.add(change(9, 120, "S", 7, 19), 9).wait(50).add(change(7, 19, "R", 8, 0)).wait(39'999);
        log.add(change(8, 0, "S", 7, 19), 8).wait(50).add(change(7, 19, "S", 9, 120));
        QCOMPARE(firstOf(log.path(), {"kind", "cause", "pid", "blame_pid", "duration_ns"}),
                 "long_preemption preempted 7 8 40000000");
    }

    void aLongHandlerIsAFindingWithNoVictim()
    {
        for (const auto& [entry, exit, expected] :
             {std::array{"irq_handler_entry: irq=5 name=eth0", "irq_handler_exit: irq=5 ret=handled",
                         "long_interrupt long_interrupt 30000000"},
              {"softirq_entry: vec=3 [action=NET_RX]", "softirq_exit: vec=3 [action=NET_RX]",
               "long_softirq long_interrupt 30000000"}}) {
            Log log;
            log.add(change(9, 120, "S", 7, 120), 9)
                .add(entry)
                .wait(29'999)
                .add(exit)
                .add(change(7, 120, "S", 9, 120));
            QCOMPARE(firstOf(log.path(), {"kind", "cause", "duration_ns"}), expected);
        }
    }

    void aCpuThatIsSilentInUserCodeHasStalled()
    {
        Log log;
        log.add("hrtimer_start: hrtimer=00000000aa function=hrtimer_wakeup expires=1001000000 "
                "softexpires=1001000000 mode=ABS");
        log.add(change(7, 19, "S", 8, 120)).add("sys_exit: NR 0 = 1", 8).wait(31'000);
        log.add("hrtimer_expire_entry: hrtimer=00000000aa function=hrtimer_wakeup now=1031003000", 8);
        log.add("sched_waking: comm=task7 pid=7 prio=19 target_cpu=000", 8)
            .add("hrtimer_expire_exit: hrtimer=00000000aa", 8);
        log.add(change(8, 120, "R", 7, 19), 8).wait(90).add(change(7, 19, "S", 8, 120));
        QCOMPARE(firstOf(log.path()), "late_wakeup machine_stalled");
    }

    void aDeviceThatDoesNotAnswerIsTheCause()
    {
        VERIFY_CONTAINS(cellsOf(*openDocument(dataFile("drivers/buses-a.dat")), "spikes", {"kind", "cause"}),
                        "i2c_nak device_error");
    }
};

TRACEFIN_SUITE(FindingKindsTest)
#include "finding_kinds_test.moc"
