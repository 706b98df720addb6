// What the window lists, groups, compares and words, without the window.

#include "model/query/digest.h"
#include "model/query/distribution.h"
#include "model/query/event_details.h"
#include "model/query/instances.h"
#include "model/sql/pivot.h"
#include "model/sql/query.h"
#include "model/view/finding_lanes.h"
#include "tests/support/documents.h"
#include "tests/support/testing.h"

#include <rapidcheck.h>

#include <numeric>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

std::vector<TableRow> resultOf(Document& document, const sql::Pivot& pivot)
{
    std::vector<TableRow> rows;
    Progress progress;
    const sql::ResultSink sink{[](const std::vector<Column>&) {},
                               [&](TableRow&& row) {
                                   rows.push_back(std::move(row));
                                   return true;
                               }};
    if (const auto outcome = sql::runQuery(document, pivot.query(), sink, progress); !outcome)
        throw Failure(outcome.error().message + " in " + pivot.query());
    return rows;
}

std::vector<std::string> infosOf(const std::shared_ptr<Document>& document, const std::string& filter,
                                 bool isBrief = false)
{
    std::vector<std::string> infos;
    const EventList events = eventsOf(document, filter);
    events.forEach(Row{0}, events.size(), [&](const EventRef&, const Event& event) {
        infos.push_back(isBrief ? briefInfoText(*document, event) : infoText(*document, event));
    });
    return infos;
}

} // namespace

class QueriesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyBarListsJustWhatItCounts()
    {
        QVERIFY(rc::check([] {
            std::vector<Sample> samples;
            for (const int length : *rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 3000)))
                samples.push_back(
                    {{timestamp(std::ssize(samples)), timestamp(std::ssize(samples) + length)}});
            const auto sampler = [&](const Scope&, const TableRow*, const TableSource::SampleSink& sink) {
                std::ranges::for_each(samples, sink);
            };
            const auto distribution =
                Distribution::of(sampler, {}, nullptr, {timestamp(0), timestamp(5000)}, Progress());
            for (size_t bin = 0; bin < distribution.byLength.size(); ++bin) {
                InstanceQuery query{.limit = *rc::gen::inRange<size_t>(1, 6)};
                std::tie(query.shortest, query.longest) = Distribution::lengthsIn(bin);
                std::vector<Sample> expected = samples;
                std::erase_if(expected, [&](const Sample& each) {
                    return each.range.length() < query.shortest || each.range.length() > query.longest;
                });
                std::ranges::stable_sort(expected, std::greater(),
                                         [](const Sample& each) { return each.range.length(); });
                const Instances found = instancesOf(sampler, query, Progress());
                RC_ASSERT(found.count == distribution.byLength[bin].count);
                expected.resize(std::min(expected.size(), query.limit));
                RC_ASSERT(std::ranges::equal(found.worst, expected, {}, &Sample::range, &Sample::range));
            }
        }));
    }

    void aCountersMeanWeighsEachValueByItsTime()
    {
        QVERIFY(rc::check([] {
            CounterSeries series;
            int64_t time = 0;
            for (const int gap : *rc::gen::container<std::vector<int>>(rc::gen::inRange(1, 9)))
                series.append(timestamp(time += gap), *rc::gen::inRange(-50, 50));
            const int64_t start = *rc::gen::inRange<int64_t>(0, time + 5);
            const TimeRange range{timestamp(start), timestamp(start + *rc::gen::inRange(1, 60))};
            std::vector<double> values;
            for (Timestamp at = range.start; at < range.end; at += 1ns) {
                if (const auto value = series.valueAt(at))
                    values.push_back(*value);
            }
            const auto found = statisticsOf(series, range);
            RC_ASSERT(found.has_value() == !values.empty());
            if (!found)
                return;
            RC_ASSERT((found->minimum == std::ranges::min(values) &&
                       found->maximum == std::ranges::max(values) &&
                       std::abs(found->mean * static_cast<double>(values.size()) -
                                std::accumulate(values.begin(), values.end(), 0.0)) < 1e-6));
        }));
    }

    void drillingIntoAGroupGivesAsManyRowsAsItCounts()
    {
        const auto document = openDocument(dataFile("spi/sabrelite-spidev.dat"));
        size_t drilled = 0;
        for (const sql::PivotTable& table : sql::pivotTablesOf(*document)) {
            for (const std::string& column :
                 table.name.starts_with("spi") ? table.columns : std::vector{table.usualGroup}) {
                const sql::Pivot pivot{table.name, {column}, table.usualMeasure};
                const std::vector<TableRow> groups =
                    column.empty() ? std::vector<TableRow>() : resultOf(*document, pivot);
                if (groups.empty())
                    continue;
                QVERIFY2(Value(std::ssize(resultOf(*document, pivot.drilledInto(groups.back())))) ==
                             groups.back().cells[1],
                         pivot.query().c_str());
                ++drilled;
            }
        }
        QVERIFY(drilled > 50);
    }

    void aNameStaysTextInAPivot()
    {
        const auto document =
            openDocument(writeScratch("quote.txt", " x' or '1'='1-7 [000] ..... 1.0: tracing_mark_write: a\n"
                                                   " other-8 [000] ..... 2.0: tracing_mark_write: b\n"));
        const sql::Pivot pivot{"events", {"comm"}};
        for (const TableRow& group : resultOf(*document, pivot))
            QCOMPARE(resultOf(*document, pivot.drilledInto(group)).size(), 1U);
    }

    void processesAddUpTheirThreads()
    {
        const auto document = openDocument(dataFile("text/small.record-tgid.txt.zst"));
        std::map<int64_t, std::pair<int64_t, int64_t>> sums;
        for (const Cells& task : rowsOf(*document, "tasks")) {
            auto& [threads, running] = sums[task.number(task.at("process").index() == 0 ? "pid" : "process")];
            ++threads;
            running += task.number("run_ns");
        }
        sums.erase(0);
        const std::vector<Cells> processes = rowsOf(*document, "processes");
        QCOMPARE(processes.size(), sums.size());
        for (const Cells& process : processes)
            QVERIFY(sums.at(process.number("tgid")) ==
                    std::pair(process.number("threads"), process.number("run_ns")));
    }

    void noLaneIsShownTwiceWhateverIsDone()
    {
        Workspace opened;
        opened.add({openDocument(dataFile("text/small.record-tgid.txt.zst"))});
        const auto threads = opened.traces()[0].document->threads().ids();
        QVERIFY(rc::check([&] {
            Workspace workspace = opened;
            for (const int action : *rc::gen::resize(25, rc::gen::container<std::vector<int>>(
                                                             rc::gen::resize(100, rc::gen::inRange(0, 9))))) {
                const std::vector<ShownLane> lanes = workspace.shownLanes();
                const LaneKey task = LaneKey::of(0, *rc::gen::elementOf(threads));
                const auto some = [&] {
                    return lanes.empty()
                               ? task
                               : lanes[*rc::gen::resize(100, rc::gen::inRange<size_t>(0, lanes.size()))].key;
                };
                const std::array<std::function<void()>, 9> actions{
                    [&] { workspace.show(task); },
                    [&] { workspace.showGroup({0, "process/333"}, {}); },
                    [&] { workspace.hide(some()); },
                    [&] { workspace.move(some(), some()); },
                    [&] { workspace.pin(some(), true); },
                    [&] { workspace.showOnly({some(), some()}); },
                    [&] { workspace.foldAll(task.thread == threads[0]); },
                    [&] { workspace.resetLanes(); },
                    [&] {
                        workspace.findingLanes =
                            std::make_shared<const FindingLanes>(FindingLanes{0, "it", {task, {0, "cpu/1"}}});
                    }};
                actions[static_cast<size_t>(action)]();
                std::set<LaneKey> seen;
                for (const ShownLane& shown : workspace.shownLanes())
                    RC_ASSERT((shown.isHeading || seen.insert(shown.key).second));
                seen.clear();
                for (const LaneKey& top : workspace.arrangement.order)
                    RC_ASSERT(workspace.has(top) && workspace.topOf(top) == top && seen.insert(top).second);
            }
        }));
    }

    // The names are those that strace prints for these numbers.
    void systemCallsHaveErrorsAndFlagsByName()
    {
        std::string log;
        for (const char* call : {"sys_openat(dfd: ffffff9c, filename: 1ebc1c10, flags: 80241, mode: 1b6)",
                                 "sys_openat -> 0xfffffffffffffffe",
                                 "sys_mmap(addr: 0, len: 2000, prot: 3, flags: 22, fd: ffffffff, off: 0)",
                                 "sys_mmap -> 0x7f5c580e2000", "sys_futex(uaddr: 10, op: 89, val: 0)",
                                 "sys_futex -> 0xfffffffffffffe00", "sys_kill(pid: 7, sig: f)"})
            log += std::string("  sh-7 [000] ..... 1.000000: ") + call + '\n';
        const std::vector<std::string> expected{
            ("openat(dfd: AT_FDCWD, filename: 0x1ebc1c10, flags: O_WRONLY|O_CREAT|O_TRUNC|O_CLOEXEC, mode: "
             "438)"),
            "openat = -2 ENOENT",
            ("mmap(addr: 0, len: 8192, prot: PROT_READ|PROT_WRITE, flags: MAP_PRIVATE|MAP_ANONYMOUS, fd: "
             "0xffffffff, off: 0)"),
            "mmap = 0x7f5c580e2000",
            "futex(uaddr: 16, op: FUTEX_WAIT_BITSET|FUTEX_PRIVATE_FLAG, val: 0)",
            "futex = -512 ERESTARTSYS",
            "kill(pid: 7, sig: SIGTERM)"};
        const auto document = openDocument(writeScratch("calls.txt", log));
        for (size_t index = 0; const std::string& info : infosOf(document, ""))
            QCOMPARE(info, expected.at(index++));
    }

    void aSwitchHasLettersAndAShortFormInEveryFormat()
    {
        const std::string trace = dataFile("dat/small.dat");
        QCOMPARE(runTracefin({"export", trace, "-o", scratchFile("small.pftrace")}).status, 0);
        // trace-cmd's own short form. It calls an idle kernel thread W or I, by its version.
        std::vector<std::string> expected;
        for (const std::string& line : linesOf(runProgram("trace-cmd", {"report", trace}).out)) {
            if (const size_t at = line.find(" sched_switch: ");
                at != std::string::npos && contains(line, "] S ==> "))
                expected.push_back(line.substr(line.find_first_not_of(' ', at + 15)));
        }
        QVERIFY(expected.size() > 50);
        for (const std::string& path :
             {trace, dataFile("text/small.txt.zst"), scratchFile("small.pftrace")}) {
            const auto document = openDocument(path);
            QVERIFY2(infosOf(document, "prev_state == S", true) == expected, path.c_str());
            VERIFY_CONTAINS(infosOf(document, "prev_state == S").front(), " prev_state=S ");
        }
    }

    void diffComparesLatencyFindingsAndRates()
    {
        const std::string quiet = dataFile("causes/healthy-idle.dat.zst");
        const std::string spiky = sourceFile("resources/example.dat");
        QVERIFY(
            runTracefin({"diff", quiet, spiky, "--show", "latency"}).out.starts_with("Latency got worse."));
        QVERIFY(
            runTracefin({"diff", spiky, quiet, "--show", "latency"}).out.starts_with("Latency got better."));
        QVERIFY(runTracefin({"diff", spiky, spiky, "--show", "latency"})
                    .out.starts_with("Latency is about the same."));
        QVERIFY(runTracefin({"diff", spiky, dataFile("dat/lost.dat"), "--show", "latency"})
                    .out.starts_with("The later run lost events, so longer waits may be hidden."));
        VERIFY_CONTAINS(runTracefin({"diff", spiky, quiet, "--show", "findings", "--format", "csv"}).out,
                        "gone,cyclictest held up by hog,preempted,20022094,,3,0");
        const Outcome blind = runTracefin(
            {"diff", spiky, dataFile("dat/probes.dat"), "--show", "latency", "--filter", "task:hog"});
        QVERIFY(blind.status == 1 && contains(blind.err, "cannot be compared"));

        const auto document = openDocument(spiky);
        const int64_t ran = rowWhere(rowsOf(*document, "tasks"), "comm", "hog").number("run_ns");
        const std::string rate =
            std::to_string(nanos(scaled(1s, share(Duration(ran), document->trace().range().length()))));
        VERIFY_CONTAINS(
            runTracefin({"diff", quiet, spiky, "--per-second", "--filter", "task:hog", "--format", "csv"})
                .out,
            "tasks,hog,run_ns_per_second,," + rate);
    }

    void renderWritesAReport()
    {
        QCOMPARE(
            runTracefin({"render", dataFile("dat/inversion.dat"), "-o", scratchFile("report.html")}).status,
            0);
        VERIFY_CONTAINS(readFile(scratchFile("report.html")), "<h1>Priority inversion: 33.388 ms</h1>");
        // A trace that cannot show a delay must not read as a healthy one.
        QCOMPARE(
            runTracefin({"render", dataFile("calls/perf-cpu-clock.txt.zst"), "-o", scratchFile("report.md")})
                .status,
            0);
        VERIFY_CONTAINS(readFile(scratchFile("report.md")), "cannot tell of delays");
    }
};

TRACEFIN_SUITE(QueriesTest)
#include "queries_test.moc"
