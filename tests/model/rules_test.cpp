#include "model/base/parallel.h"
#include "model/kernel/syscall_names.h"
#include "model/rules/rule_plugin.h"
#include "tests/support/logs.h"

#include <rapidcheck.h>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

constexpr const char* kPair =
    "version = 1\n[[span]]\nname = 'job'\nstart = 'job_in'\nend = 'job_out'\nkey = 'id'\n";

int64_t occurrences(const std::string& text, const std::string& part)
{
    return std::ranges::count_if(linesOf(text),
                                 [&](const std::string& line) { return contains(line, part); });
}

} // namespace

class RulesTest : public QObject {
    Q_OBJECT

private slots:
    void versionOneStillReads()
    {
        for (const char* file : {"text/small.dat", "text/small.txt.zst"}) {
            const auto document = openWithRules(dataFile(file), readFile(dataFile("rules/version-1.toml")));
            const std::string report = runProgram("trace-cmd", {"report", dataFile("text/small.dat")}).out;
            QCOMPARE(document->warnings().size(), 0);
            QCOMPARE(std::ssize(rowsOf(*document, "soft")), occurrences(report, "softirq_exit:"));
            QCOMPARE(rowWhere(rowsOf(*document, "soft_summary"), "label", "vector 9").number("count"),
                     occurrences(report, "softirq_exit:         vec=9"));
            QCOMPARE(std::ssize(rowsOf(*document, "exits")), occurrences(report, "sched_process_exit:"));
            const Lane depths = laneNamed(document->lanes(), "counters/depths");
            QCOMPARE(depths.counters.size(), 4);
            QCOMPARE(depths.counters[2]->name, "depth of 2");
            QCOMPARE(std::ssize(*depths.counters[2]), occurrences(report, "state=1 cpu_id=2"));
            QCOMPARE(depths.counters[2]->format(depths.counters[2]->value(0)), "2 steps");
            QCOMPARE(laneNamed(document->lanes(), "cpu/1/rule/soft").parent, "cpu/1");
        }
    }

    void aWrongRuleGetsItsLineAndTheReason()
    {
        const std::string counter = "version = 1\n[[counter]]\nname = 'a'\nevent = 'e'\n";
        const std::string device = "version = 1\n[[spi]]\ndevice = 'spi0.0'\n";
        for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
                 {"[[counter]]", ":1: a rule file starts with version = 1"},
                 {"\nversion = 2", ":2: this Tracefin reads rules up to version 1"},
                 {"version = 1\n\nname = 'a", ":3: Error while parsing"},
                 {"version = 1\n[[spans]]", ":2: \"spans\" means nothing here; did you mean span?"},
                 {counter, ":2: a counter needs the field to plot"},
                 {counter + "value = 3", ":5: value must be text"},
                 {counter + "value = 'v'\nuint = 'V'", ":6: \"uint\" means nothing here"},
                 {counter + "filter = 'a <'", ":5: in the filter, at character"},
                 {counter + "track = '{a'", ":5: a { is not closed"},
                 {counter + "on = 'core'", ":5: on must be one of \"own\", \"cpu\", \"task\""},
                 {"version = 1\n[[span]]\nname = 'a'\nstart = 'b'", ":2: a span needs an event for its end"},
                 {"version = 1\n[[span]]\nname = 'tasks'\nstart = 'a'\nend = 'b'",
                  ":2: there is a table named tasks"},
                 {device + "read_bit = 8", ":4: read_bit must be a whole number from 0 to 7"},
                 {device + "[spi.registers]\n0x80 = 'A'", ":5: 0x80 is no address of 7 bits"}}) {
            const Outcome outcome =
                runTracefin({"info", dataFile("text/small.dat"), "--rules", writeScratch("bad.toml", text)});
            QCOMPARE(outcome.status, 1);
            VERIFY_CONTAINS(outcome.err, "bad.toml" + message);
        }
    }

    void aRuleThatDoesNotFitSaysWhy()
    {
        const auto warningOf = [](const std::string& event, const std::string& field) {
            return openWithRules(
                       dataFile("text/small.dat"),
                       fmt::format("version = 1\n[[counter]]\nname = 'a'\nevent = '{}'\nvalue = '{}'", event,
                                   field))
                ->warnings()
                .at(0);
        };
        VERIFY_CONTAINS(warningOf("sched_switch", "next_pri"),
                        ":2: rule a: sched_switch has no field \"next_pri\"; did you mean next_prio?");
        VERIFY_CONTAINS(warningOf("sched_swich", "next_prio"),
                        "the trace has no sched_swich; did you mean sched_switch?");
        VERIFY_CONTAINS(warningOf("sched_switch", "next_comm"), "next_comm is no number");
    }

    void aFilterMeansTheSameInARule()
    {
        // Pid 9 is named only by a switch, and a field is missing from some events and from one type.
        Log log;
        log.add("ev: x=5 y=1")
            .add("ev: y=2", 8, 1)
            .add("ev: x=0 y=3")
            .add("ev: s=hi y=4", 8)
            .add("ev2: y=1", 7, 1);
        log.add("sched_switch: prev_comm=task7 prev_pid=7 prev_prio=120 prev_state=S ==> next_comm=late "
                "next_pid=9 next_prio=120");
        log.text += "  <...>-9 [000] ..... 2.000000: ev: x=7 y=7\n";
        for (const auto& [filter, count] : std::map<std::string, int64_t>{{"x == 0", 1},
                                                                          {"x != 5", 2},
                                                                          {"!(x == 5)", 5},
                                                                          {"x < y", 1},
                                                                          {"x == 5 || y == 1", 2},
                                                                          {"s != hi", 0},
                                                                          {"common_comm == late", 1},
                                                                          {"comm ~ task*", 5},
                                                                          {"CPU == 1", 2},
                                                                          {"common_pid == 8", 2},
                                                                          {"ts_ns >= 2s", 1},
                                                                          {"event == ev2", 1},
                                                                          {"common_preempt_count == 0", 6}}) {
            const auto document = openWithRules(
                log.path(),
                "version = 1\n[[instant]]\nname = 'hits'\nevent = 'ev*'\nfilter = '" + filter + "'");
            const int64_t byRule = document->table("hits") ? std::ssize(rowsOf(*document, "hits")) : 0;
            QVERIFY2(byRule == count, filter.c_str());
            QVERIFY2(eventsOf(document, "event:ev* (" + filter + ")").size() == count, filter.c_str());
        }
        const auto labelled =
            openWithRules(log.path(), "version = 1\n[[instant]]\nname = 'hits'\nevent = 'ev'\nlabel = '{x}'");
        QCOMPARE(cellsOf(*labelled, "hits", {"label"}), "5|?|0|?|7");
    }

    void namesSystemCallsAsTheKernelsTablesDo()
    {
        const auto nameOn = [](const char* machine, int64_t number) {
            struct Empty final : Recording {
                void read(StreamId /*stream*/, size_t /*index*/, Chunk& /*into*/) const override {}
            } recording;
            recording.machine = machine;
            return std::string(syscallNames(recording)[number]);
        };
        QCOMPARE(nameOn("x86_64", 202), "futex");
        QCOMPARE(nameOn("x86_64", 452), "fchmodat2");
        QCOMPARE(nameOn("aarch64", 462), "mseal");
        QCOMPARE(nameOn("aarch64", 98), "futex");
        QCOMPARE(nameOn("armv7l", 422), "futex_time64");
        QCOMPARE(nameOn("i686", 240), "futex");
        QCOMPARE(nameOn("s390x", 238), "futex");
        QCOMPARE(nameOn("ppc64le", 221), "futex");
        QCOMPARE(nameOn("", 0), "");
        QCOMPARE(nameOn("loongarch128", 452), "");
    }

    void repeatedStarts()
    {
        Log log;
        for (const char* event :
             {"job_in: id=1", "job_in: id=1", "job_out: id=2", "job_out: id=1", "job_out: id=1"})
            log.add(event);
        for (const auto& [repeat, durations] : std::map<std::string, std::string>{
                 {"restart", "2000"}, {"ignore", "3000"}, {"nest", "4000|2000"}, {"queue", "3000|3000"}})
            QCOMPARE(cellsOf(*openWithRules(log.path(), kPair + ("repeat = '" + repeat + "'")), "job",
                             {"duration_ns"}),
                     durations);
    }

    void anEventMayEndOneSpanAndStartTheNext()
    {
        Log log;
        for (const char* event :
             {"hand: from=0 to=1 id=1", "hand: from=1 to=2 id=2", "hand: from=2 to=1 id=1"})
            log.add(event);
        const auto durationsBy = [&](const char* startKey, const char* endKey) {
            const std::string rule =
                fmt::format("version = 1\n[[span]]\nname = 'job'\nstart = {{ event = 'hand', key = '{}' }}\n"
                            "end = {{ event = 'hand', key = '{}' }}",
                            startKey, endKey);
            return cellsOf(*openWithRules(log.path(), rule), "job", {"duration_ns"});
        };
        QCOMPARE(durationsBy("to", "from"), "1000|1000");
        QCOMPARE(durationsBy("id", "id"), "2000");
    }

    void labelsThatNeverRecurLoseNoSpan()
    {
        constexpr int64_t kSpans = 70'000;
        Log log;
        for (int64_t id = 0; id < kSpans; ++id)
            log.add(fmt::format("job_in: id={}", id)).add(fmt::format("job_out: id={}", id));
        const size_t cores = threadCount();
        setThreadCount(1);
        const auto document = openWithRules(
            log.path(), kPair + std::string("label = '{id}'\n[[counter]]\nname = 'ids'\nevent = "
                                            "'job_in'\nvalue = 'id'\ntrack = 'id'\nlane = '{id}'"));
        setThreadCount(cores);
        QCOMPARE(rowWhere(rowsOf(*document, "job_summary"), "label", "(others)").number("count"),
                 kSpans - 65'536);
        QCOMPARE(std::ssize(*laneNamed(document->lanes(), "counters/0").counters.at(0)), kSpans);
    }

    void spansAcrossALossAreLeftOutAndCounted()
    {
        Log log;
        log.add("job_in: id=1")
            .lose()
            .wait(100)
            .add("job_out: id=1")
            .add("job_in: id=1")
            .add("job_out: id=1")
            .add("job_in: id=2");
        QCOMPARE(cellsOf(*openWithRules(log.path(), kPair), "job_summary", {"count", "max_ns", "incomplete"}),
                 "1 1000 2");
    }

    void pairsAsASimpleListWould()
    {
        QVERIFY(rc::check([] {
            Log log;
            log.add("job_out: id=0");
            std::map<int, int64_t> open;
            std::map<int64_t, int64_t> expected;
            for (const int pick : *rc::gen::scale(3, rc::gen::container<std::vector<int>>(
                                                         rc::gen::resize(100, rc::gen::inRange(0, 60))))) {
                const int id = pick / 2;
                if (pick % 2)
                    open[id] = log.microseconds;
                else if (const auto start = open.extract(id))
                    expected[1000 * start.mapped()] = 1000 * (log.microseconds - start.mapped());
                log.add(fmt::format("job_{}: id={}", pick % 2 ? "in" : "out", id), 7, id % 3);
            }
            std::map<int64_t, int64_t> found;
            const auto document = openWithRules(log.path(), kPair);
            for (const Cells& row : rowsOf(*document, "job"))
                found[row.number("ts_ns")] = row.number("duration_ns");
            RC_ASSERT(found == expected);
            if (!found.empty())
                RC_ASSERT(laneNamed(document->lanes(), "rule/job").layers.size() <= 9U);
        }));
    }

    void aNewRuleRunsWithoutAReload()
    {
        const auto document = openDocument(dataFile("text/small.dat"));
        const rules::Rule written{.kind = rules::Rule::Kind::Span,
                                  .name = "late",
                                  .title = "A \"late\"\\\none",
                                  .starts = {{{"sched_waking"}, "prio > 0", {"pid"}}},
                                  .ends = {{{"sched_switch"}, "", {"next_pid"}}},
                                  .site = rules::Rule::Site::Task,
                                  .task = "pid"};
        const rules::Rule read = rules::parseRules(rules::ruleText(written), "new").rules.at(0);
        QCOMPARE(read.title, written.title);
        document->addPlugin(rules::pluginOf(read, rules::Strictness::Events, document->plugins()));
        Progress progress;
        document->analyse(progress);

        // The scheduler's own analysis has the same waits.
        const auto wakeups = rowsOf(*document, "wakeups");
        const Cells first = rowsOf(*document, "late").at(0);
        QCOMPARE(first.number("duration_ns"),
                 rowWhere(wakeups, "ts_ns", first.text("ts_ns")).number("latency_ns"));
        const ThreadId thread = document->threads().matching(first.text("pid")).at(0);
        const SpanLayer layer = laneNamed(document->threadLanes(thread), "rule/late").layers.at(0);
        const Details details = layer.legend->details(spansOf(layer).at(0));
        QCOMPARE(details.facts.at(2).name, "sched_waking");
        VERIFY_CONTAINS(details.facts.at(3).value, first.text("pid"));
        document->setEnabled("rule:late", false);
        QVERIFY(!document->table("late"));
    }

    void shippedRulesPairBlockRequests()
    {
        QCOMPARE(cellsOf(*openWithRules(dataFile("rules/block.txt.zst")), "block_summary",
                         {"track", "label", "count", "incomplete"}),
                 "disk 254,16 WS 152 0|disk 254,16 FF 1 0|disk 254,16 RA 17 0|disk 254,16 DS 1 0");
    }

    void shippedRulesPairSystemCalls()
    {
        const std::string path = dataFile("rules/syscalls.txt.zst");
        const auto document = openWithRules(path);
        const int64_t opens = occurrences(runProgram("zstd", {"-dc", path}).out, "sys_openat -> ");
        QVERIFY(opens > 0);
        QCOMPARE(rowWhere(rowsOf(*document, "syscalls_summary"), "label", "openat").number("count"), opens);
        QCOMPARE(rowWhere(rowsOf(*document, "raw_syscalls_summary"), "label", "syscall 257").number("count"),
                 opens);
        QCOMPARE(syscallNames(openDocument(dataFile("text/small.dat"))->trace().recording()).at(257),
                 "openat");
        QCOMPARE(
            syscallNames(openDocument(dataFile("spi/sabrelite-spidev.dat"))->trace().recording()).at(322),
            "openat");
    }

    void shippedRulesReadTheKernelsWords()
    {
        Log log;
        for (const char* event :
             {"i2c_write: i2c-1 #0 a=050 f=0000 l=1 [00]", "i2c_read: i2c-1 #1 a=050 f=0001 l=2",
              "i2c_reply: i2c-1 #1 a=050 f=0001 l=2 [12-34]", "i2c_result: i2c-1 n=2 ret=2",
              "smbus_read: i2c-2 a=048 f=0000 c=1 BYTE_DATA",
              "smbus_result: i2c-2 a=048 f=0000 c=1 BYTE_DATA rd res=0", "gpio_value: 17 set 1",
              "gpio_value: 17 get -5", "clk_set_rate: spi_clk 24000000", "clk_enable: spi_clk",
              "clk_disable: spi_clk", "thermal_temperature: thermal_zone=soc id=0 temp_prev=68794 temp=68786",
              "devfreq_frequency: dev_name=ff9a0000.gpu    freq=400000000    prev_freq=200000000    load=93",
              "workqueue_queue_work: work struct=a1 function=free_work workqueue=events req_cpu=64 cpu=1",
              "workqueue_execute_start: work struct a1: function free_work",
              "hrtimer_expire_entry: hrtimer=000000004fbfaaa2 function=tick_sched_timer now=83488558264",
              "hrtimer_expire_exit: hrtimer=000000004fbfaaa2",
              "workqueue_execute_end: work struct a1: function free_work"})
            log.add(event);
        const auto document = openWithRules(log.path());
        for (const auto& [table, cells] :
             std::map<std::string, std::string>{{"i2c", "i2c-1 0x50 i2c_write 3000"},
                                                {"smbus", "i2c-2 SMBus 0x48 smbus_read 1000"},
                                                {"clock_gates", "spi_clk enabled spi_clk 1000"},
                                                {"work", " free_work 3000"},
                                                {"work_waits", "queued on events free_work 1000"},
                                                {"hrtimers", " tick_sched_timer 1000"}})
            QCOMPARE(cellsOf(*document, table, {"track", "label", "duration_ns"}), cells);
        const auto counters = rowsOf(*document, "counters");
        QCOMPARE(counters.size(), 4);
        for (const auto& [name, value] :
             std::map<std::string, std::string>{{"GPIO 17", "1"},
                                                {"spi_clk rate", "24000000"},
                                                {"soc temperature", "68.786"},
                                                {"ff9a0000.gpu frequency", "400000000"}})
            QCOMPARE(rowWhere(counters, "name", name).text("value"), value);
    }

    void shippedRulesFitARealKernel()
    {
        NEEDS_CORPUS();
        const auto binary = openWithRules(corpusFile("x86/all-events.dat"));
        const auto text = openWithRules(corpusFile("x86/all-events.txt.zst"));
        for (const std::string table : {"syscalls", "block", "work", "work_waits", "hrtimers"}) {
            QVERIFY(!rowsOf(*binary, table).empty());
            QCOMPARE(cellsOf(*binary, table, {"track", "label", "pid"}),
                     cellsOf(*text, table, {"track", "label", "pid"}));
        }
    }
};

TRACEFIN_SUITE(RulesTest)
#include "rules_test.moc"
