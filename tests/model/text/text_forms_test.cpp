// Each way in which a tool prints events. The lines are as the tools write them.

#include "tests/model/text/listing.h"

#include <fmt/core.h>

namespace tracefin::testing {
namespace {

std::string headOf(const Listed& event)
{
    return fmt::format("{}|{}|{}|{}|{}", event.task, event.pid, event.cpu, event.flags, event.time);
}

/// "name@start+duration" for each call that ends, with a dot for each level of depth.
std::string callsIn(const std::string& text)
{
    std::string calls;
    for (const Listed& event : listOf(text)) {
        if (event.name != "funcgraph_exit")
            continue;
        const int64_t start = event.fields.number("calltime");
        calls +=
            fmt::format("{}{}:{}@{}+{} ", std::string(static_cast<size_t>(event.fields.number("depth")), '.'),
                        event.pid, event.fields.text("func"), start, event.fields.number("rettime") - start);
    }
    return calls;
}

using Cases = std::vector<std::pair<std::string, std::string>>;

class TextFormsTest : public QObject {
    Q_OBJECT

private slots:
    void readsEveryHead()
    {
        const Cases cases{
            {"   sh-116     [003] d.h1.     6.734801: e: a=1", "sh|116|3|d.h1.|6734801000"},
            {"   sh-116   [000]     6.738452: e: a=1", "sh|116|0|.....|6738452000"},
            {"   sh-116 (   77) [004] dNs2   316.196720: e: a=1", "sh|116|4|dNs2.|316196720000"},
            {"<...>-116 (-------) [1023] .... 1.000001: e: a=1", "<...>|116|1023|.....|1000001000"},
            {"motor-310 [001] dNLh3.1 40.000400: e: a=1", "motor|310|1|dNh31|40000400000"},
            {"   sh-116 [000] 1798197924.448389273: e: a=1", "sh|116|0|.....|1798197924448389273"},
            {"   sh-116 [000] d.h1.         1251: e: a=1", "sh|116|0|d.h1.|1251"},
            {"   sh-116 [000]  6.734773: (+412)   e: a=1", "sh|116|0|.....|6734773000"},
            {"   sh-116      12d.h1.     6.734361: e: a=1", "sh|116|12|d.h1.|6734361000"},
            {"rcu_pree-15    2d.h2. 511686us!: e: a=1", "rcu_pree|15|2|d.h2.|511686000"},
            {"cyclicte-244   3d...5..   81us : e: a=1", "cyclicte|244|3|d..5.|81000"},
            {"[bracket] [001]-130 [002] ..... 1.5: e: a=1", "[bracket] [001]|130|2|.....|1500000000"},
            {"x ==> y:1 [2]-132 [002] 1.5: e: a=1", "x ==> y:1 [2]|132|2|.....|1500000000"},
            {"    pool: io-3-129 [002] 1.5: e: a=1", "pool: io-3|129|2|.....|1500000000"},
            {"t=12.5              sh-9 [001] 5.5: e: a=1", "sh|9|1|.....|5500000000"},
            {"sh 9 [-01] 5.5: s:e: a=1", "sh|9|-1|.....|5500000000"},
            {"audio:            relay-61 [001] 5.5: e: a=1", "relay|61|1|.....|5500000000"},
            {"Tile Worker 3  2207 [001] 100.000100: 250000 s:e: a=1",
             "Tile Worker 3|2207|1|.....|100000100000"},
            {"a-1 27409/28744 441995.133575001: s:e: a=1", "a-1|28744|-1|.....|441995133575001"},
            {" 7.532 kworker/u8:0-e/9 s:e(a: 1)", "kworker/u8:0-e|9|-1|.....|7532000"},
        };
        for (const auto& [line, head] : cases) {
            const auto list = listOf(line + '\n');
            QCOMPARE(headOf(list.at(0)), head);
            QCOMPARE(list[0].name + list[0].fields.text("a"), "e1");
        }
    }

    void givesTheFieldsOfTraceDat()
    {
        const std::string aSwitch = "sched_switch next_comm=a pid=7 next_pid=2 next_prio=-1 prev_comm=x ==> "
                                    "y:1 [2] prev_pid=1 prev_prio=120 prev_state=";
        const std::string wakeup = "sched_wakeup comm=a pid=7 prio=1 pid=133 prio=120 target_cpu=3";
        const Cases cases{
            {"sched_switch: prev_comm=x ==> y:1 [2] prev_pid=1 prev_prio=120 prev_state=R+ ==> next_comm=a "
             "pid=7 next_pid=2 next_prio=-1",
             aSwitch + "256"},
            {"sched_switch: prev_comm=x ==> y:1 [2] prev_pid=1 prev_prio=120 prev_state=130 next_comm=a "
             "pid=7 next_pid=2 next_prio=-1",
             aSwitch + "130"},
            {"sched_switch:     x ==> y:1 [2]:1 [120] W ==> a pid=7:2 [-1]", aSwitch + "128"},
            {"sched_wakeup: comm=a pid=7 prio=1 pid=133 prio=120 target_cpu=003", wakeup},
            {"sched_wakeup: a pid=7 prio=1:133 [120] CPU:003", wakeup},
            {"sched_waking: comm=42 pid=1 prio=2 target_cpu=003 boost=9",
             "sched_waking boost=9 comm=42 pid=1 prio=2 target_cpu=3"},
            {"softirq_raise: vec=9 [action=RCU]", "softirq_raise vec=9"},
            {"irq_handler_exit: irq=32 ret=handled", "irq_handler_exit irq=32 ret=1"},
            {"contention_begin: 00000000000000ff (flags=SPIN|WRITE)",
             "contention_begin flags=5 lock_addr=255"},
            {"block_rq_issue: 254,16 RS 4096 () 0 + 8 [dd]",
             "block_rq_issue bytes=4096 cmd= comm=dd dev=266338320 nr_sector=8 rwbs=RS sector=0"},
            {"spi_transfer_stop: spi4.1 (ptrval) len=2 tx=[9f-00] rx=[]",
             "spi_transfer_stop bus_num=4 chip_select=1 len=2 rx_buf=[] tx_buf=[159,0] xfer=0"},
            {"sys_openat(dfd: ff, flags: 241)", "sys_enter_openat dfd=255 flags=577"},
            {"sys_enter_openat:   dfd: 0x000000ff, flags: 0x00000241", "sys_enter_openat dfd=255 flags=577"},
            {"sys_openat -> 0xfffffffffffffffe", "sys_exit_openat ret=-2"},
            {"sys_enter: NR 231 (0, e7, 10)", "sys_enter args=[0,231,16] id=231"},
            {"mutex_unlock+0x0/0x30 <-rb_simple_write+0xa1/0x100",
             "function ip=mutex_unlock parent_ip=rb_simple_write"},
            {"tracing_mark_write: sched_switch: prev_pid=1",
             "print buf=sched_switch: prev_pid=1 ip=tracing_mark_write"},
            {"#7     context thread timer_latency      9516 ns",
             "timerlat context=1 seqnum=7 timer_latency=9516"},
            {"fan: [FAILED TO PARSE] level=3 load=ARRAY[0f, 10]", "fan level=3 load=[15,16]"},
            {"vendor: who=two words size=2383872B t=1.5 ok=true at=0000000000000100",
             "vendor at=256 ok=1 size=2383872 t=1.5 who=two words"},
            {"probe: (do_open+0x0/0x170) path=\"a b=c\" n=-1", "probe __probe_ip=do_open n=-1 path=a b=c"},
            {"ext4_write: dev 8,13 ino 58 len 4096", "ext4_write dev=8388621 ino=58 len=4096"},
            {"f2fs_write: ino = 58, len = 4096", "f2fs_write ino=58 len=4096"},
        };
        for (const auto& [text, summary] : cases) {
            // The third time, the reader recalls the text instead of parsing it.
            const auto list = listOf(fmt::format("{0}{0}{0}", "  sh-1 [000] ..... 1.000000: " + text + '\n'));
            QCOMPARE(list.at(0).summary(), summary);
            QVERIFY(list.at(2) == list[0]);
        }
    }

    void readsStackTraces()
    {
        const auto list =
            listOf("sh-1 [000] 1.0: <stack trace>\n => inner+0x1/0x9\n => outer (ffffffffa94dbec6)\n"
                   "sh-1 [000] 1.0: <user stack trace>\n =>  <0000000000460a63>\n"
                   "sh-1 [000] 1.0: user_stack:   \t=> 0x460a63\n\t=> 0x0\n");
        QCOMPARE(list.at(0).summary(), "kernel_stack caller=inner\nouter");
        QCOMPARE(list[0].info, "<stack trace>\n => inner\n => outer");
        QCOMPARE(list.at(1).summary(), "user_stack caller=0x460a63");
        QCOMPARE(list.at(2).summary(), list[1].summary());
    }

    void countsLostEvents()
    {
        const auto document =
            documentOf("# entries-in-buffer/entries-written: 4/104   #P:4\na-1 [000] 1.0: e:\n"
                       "##### CPU 1 buffer started ####\na-1 [001] 2.0: e:\nCPU:1 [LOST 20 EVENTS]\n"
                       "a-1 [001] 3.0: e:\nCPU:1 [3 EVENTS DROPPED]\na-1 [001] 4.0: e:\n");
        QCOMPARE(document->trace().lostEventCount(), 123);
        QCOMPARE(document->trace().recording().cpuCount, 4);
        QVERIFY((document->trace().streams()[1].gaps.at(1).range == TimeRange{Timestamp(2s), Timestamp(3s)}));
    }

    void readsLatencyTracers()
    {
        const auto document = openDocument(dataFile("text/rt-wakeup_rt.txt"));
        const auto list = listOf(document);
        QCOMPARE(list.size(), 29U);
        QCOMPARE(list[0].summary(), "wakeup next_cpu=1 next_pid=17 next_prio=98 next_state=0 prev_pid=244 "
                                    "prev_prio=120 prev_state=0");
        QCOMPARE(document->trace().recording().kernel, "6.1.0-59-rt-amd64");
        QCOMPARE(document->trace().recording().facts.at(1).value, "919 us");
    }

    void readsFunctionGraphWithAnyColumns()
    {
        const std::string timed = ".5:leaf@1000002000+1338 5:outer@1000000000+4020 ";
        const Cases cases{
            {"1.000000 |   1)  sh-5  |  d..1. |             |  outer() {\n"
             "1.000002 |   1)  sh-5  |  d..1. |   1.338 us  |    leaf [mod](); /* = 0x0 */\n"
             "1.000004 |   1)  sh-5  |  d.... | + 4.020 us  |  } /* outer */\n",
             timed},
            {"sh-5 [001] 1.000000: funcgraph_entry:              |  outer() {\n"
             "sh-5 [001] 1.000002: funcgraph_entry:   1.338 us   |    leaf();\n"
             "sh-5 [001] 1.000004: funcgraph_exit:    4.020 us   |  }\n",
             timed},
            {"1.000000 | 1) sh-5 | | outer() {\n1.000002 | 1) sh-5 | 1.338 us | leaf();\n1.000004 | 1) sh-5 "
             "| 4.020 us | }\n",
             timed},
            {" 0)            |  outer() {\n 0)   ==========> |\n 0)   1.000 us |    leaf();\n ------\n 0)  "
             "sh-5  =>  cat-6\n ------\n\n"
             " 0)   2.000 us |  other();\n 0)  cat-6  =>  sh-5\n 0) ! 500.000 us |  }\n",
             ".5:leaf@0+1000 6:other@1000+2000 5:outer@0+500000 "},
            {"1.000000 | 1) sh-5 | 90.000 us |  late();\n1.000010 | 1) sh-5 | 1.000 us |  next();\n",
             "5:late@999920000+90000 5:next@1000010000+1000 "},
            {"# tracer: function_graph\n outer() {\n   leaf();\n }\n", ".-1:leaf@0+0 -1:outer@0+0 "},
        };
        for (const auto& [text, calls] : cases)
            QCOMPARE(callsIn(text), calls);
        VERIFY_CONTAINS(warningsOf(*documentOf(cases[3].first)), "laid out by their durations");

        const auto comments = listOf(" 0) | /* irq_handler_exit: irq=1 ret=handled */\n 0) | /* hello */\n");
        QCOMPARE(comments.at(0).summary(), "irq_handler_exit irq=1 ret=1");
        QCOMPARE(comments.at(1).summary(), "print buf=hello");
    }

    void readsPerfSamples()
    {
        const auto list = listOf(
            "gateway  6001 [000]   500.000100:     100000 cycles:u: \n"
            "\t  52a110 Queue<void (int)>::pop(long) const+0x1c (/usr/bin/gate (deleted))\n"
            "\t9a001230 Page.layout ([JIT app cache])\n\n"
            "gateway  6001 [000]   500.000200: cpu-clock:  ffffffffb4e61a5b halt+0xb ([kernel.kallsyms])\n"
            "gateway  6001 [000]   500.000300: PERF_RECORD_LOST lost 12\n"
            "    :-1    -1 [000]   500.000400: sched:sched_switch: gateway:6001 [120] X ==> swapper/0:0 "
            "[120]\n");
        QCOMPARE(list.size(), 3U);
        QCOMPARE(list[0].summary(), "cycles:u callchain=Queue<void (int)>::pop(long) const\t/usr/bin/gate "
                                    "(deleted)\nPage.layout\t[JIT app cache] period=100000");
        QCOMPARE(list[1].summary(), "cpu-clock callchain=halt\t[kernel.kallsyms]");
        QCOMPARE(list[2].pid, 6001);

        const auto timeless =
            documentOf("store [gc] 7100 cycles:\n\tffffffff81001000 work+0x10 ([kernel.kallsyms])\n");
        QCOMPARE(headOf(listOf(timeless).at(0)), "store [gc]|7100|-1|.....|0");
        VERIFY_CONTAINS(warningsOf(*timeless), "no times");
    }

    void readsPerfTrace()
    {
        const auto list =
            listOf(" 1.000 :0/0 sched:sched_switch(prev_comm: \"swapper/2\", prev_prio: 120, next_comm: \"a, "
                   "b: 1\", next_pid: 9 (a), next_prio: 120)\n"
                   " 2.000 a/9 demo:step()\n 3.000 a/9 demo:step(level: 4)\n"
                   " 4.000 ( 0.404 ms): a/9 access(mode: R)     = -1 ENOENT (No such file or directory)\n"
                   " 5.000 (         ): a/9 wait4(upid: -1)     ...\n 5.000 (15.000 ms): a/9  ... "
                   "[continued]: wait4())  = 224 (sh)\n");
        QCOMPARE(list.size(), 7U);
        QCOMPARE(list[0].summary(), "sched_switch next_comm=a, b: 1 next_pid=9 next_prio=120 "
                                    "prev_comm=swapper/2 prev_pid=0 prev_prio=120 prev_state=0");
        QCOMPARE(list[1].summary(), "step level=0");
        QCOMPARE(list[1].cpu, 2);
        QCOMPARE(list[4].summary(), "sys_exit_access ret=-2");
        QCOMPARE(list[6].summary(), "sys_exit_wait4 ret=224");
        QCOMPARE(list[6].time, 20'000'000);
    }

    void readsSpiFromEveryPerfText()
    {
        for (const std::string form : {"script", "trace", "trace-libtraceevent"}) {
            int64_t bytes = 0;
            for (const Listed& event :
                 listOf(openDocument(dataFile("text/sabrelite-spidev.perf-" + form + ".txt")))) {
                QCOMPARE(event.fields.number("bus_num"), 0);
                bytes += event.name == "spi_transfer_stop" ? event.fields.number("len") : 0;
            }
            QCOMPARE(bytes, 138);
        }
    }
};

TRACEFIN_SUITE(TextFormsTest)

} // namespace
} // namespace tracefin::testing

#include "text_forms_test.moc"
