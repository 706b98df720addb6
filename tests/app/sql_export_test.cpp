// The commands sql, export and diff.

#include "model/base/text.h"
#include "model/formats/common/json_members.h"
#include "model/sql/query.h"
#include "model/sql/table_lane.h"
#include "tests/support/documents.h"
#include "tests/support/testing.h"

#include <fmt/core.h>
#include <rapidcheck.h>

#include <thread>

using namespace tracefin;
using namespace tracefin::testing;
using namespace std::string_literals;

namespace {

const std::string kDat = dataFile("text/small.dat");
const std::string kText = dataFile("text/small.txt.zst");
const std::string kMarkers = dataFile("text/markers.txt.zst");

/// CSV without its header.
std::string ask(const std::string& file, const std::string& query)
{
    const Outcome outcome = runTracefin({"sql", file, query, "--format", "csv"});
    return outcome.status == 0 ? std::string(trimmed(after(outcome.out, "\n"))) : "failed: " + outcome.err;
}

std::vector<TableRow> rowsFor(Document& document, const std::string& query, Progress& progress,
                              std::vector<Column>* columns = nullptr)
{
    std::vector<TableRow> rows;
    const auto keepColumns = [&](const std::vector<Column>& found) {
        if (columns)
            *columns = found;
    };
    const auto keepRow = [&](TableRow&& row) { return !rows.emplace_back(std::move(row)).cells.empty(); };
    if (const auto outcome = sql::runQuery(document, query, {keepColumns, keepRow}, progress); !outcome)
        throw Failure(outcome.error().message);
    return rows;
}

std::string textFor(Document& document, const std::string& query)
{
    std::string text;
    Progress progress;
    for (const TableRow& row : rowsFor(document, query, progress)) {
        for (const Value& cell : row.cells)
            text += toText(cell) + ' ';
    }
    return text;
}

std::string exported(const std::string& file, const std::string& name, std::vector<std::string> flags = {})
{
    const std::string path = scratchFile(name);
    flags.insert(flags.begin(), {"export", file, "-o", path});
    const Outcome outcome = runTracefin(flags);
    return outcome.status == 0 ? path : outcome.err;
}

/// What trace-cmd says of each event, without its padding.
std::vector<std::string> reportByTraceCmd(const std::string& file, const std::string& part = ": ")
{
    std::vector<std::string> lines;
    for (std::string& line : linesOf(runProgram("trace-cmd", {"report", "-t", "-N", file}).out)) {
        if (contains(line, part))
            lines.push_back(QString::fromStdString(line).simplified().toStdString());
    }
    return lines;
}

struct CountingRecording final : Recording {
    void read(StreamId stream, size_t index, Chunk& into) const override
    {
        ++reads;
        inner->read(stream, index, into);
    }

    std::shared_ptr<const Document> owner = openDocument(kDat);
    const Recording* inner = &owner->trace().recording();
    mutable std::atomic<int> reads = 0;
};

} // namespace

class SqlExportTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void agreesWithTraceCmd()
    {
        const auto switches = reportByTraceCmd(kDat, " sched_switch: ");
        QCOMPARE(ask(kDat, "select count(*) from sched_switch"), std::to_string(switches.size()));
        const auto idle = std::ranges::count_if(
            switches, [](const std::string& line) { return contains(line, "next_pid=0 "); });
        QCOMPARE(ask(kDat, "select count(*) from sched_switch where next_pid = 0"), std::to_string(idle));
        QCOMPARE(ask(kText, "select count(*) from events where event = 'sched_switch'"),
                 std::to_string(switches.size()));
    }

    void readsNoPayloadUnlessAFieldIsNamed()
    {
        const auto recording = std::make_shared<CountingRecording>();
        recording->streams = recording->inner->streams;
        for (const EventType* type : recording->inner->schema.types())
            recording->schema.add(type->id(), type->system(), type->name(),
                                  [type] { return type->fields(); });
        const auto document = openDocument(recording);
        recording->reads = 0;
        textFor(*document, "select count(*), max(ts_ns), min(cpu), max(common_pid) from sched_switch");
        QCOMPARE(recording->reads.load(), 0);
        textFor(*document, "select next_pid from sched_switch limit 1");
        QCOMPARE(recording->reads.load(), 1);
    }

    /// A unary plus hides a column from the planner, so SQLite then tests every row itself.
    void pushesLimitsDownWithoutChangingTheResult()
    {
        const auto document = openDocument(kDat);
        const EventList events = eventsOf(document);
        QVERIFY(rc::check([&] {
            const auto anyEvent = [&] {
                return *events.row(Row{*rc::gen::resize(100, rc::gen::inRange<int64_t>(0, events.size()))});
            };
            std::string condition = "1";
            for (int terms = *rc::gen::inRange(1, 4); terms > 0; --terms) {
                const EventRef event = anyEvent();
                condition += *rc::gen::element(" and "s, " and "s, " or "s);
                condition += *rc::gen::element(
                    fmt::format("@ts_ns {} {}{}", *rc::gen::element("<"s, "<="s, "="s, ">"s, ">="s),
                                nanos(events.timeOf(event)), *rc::gen::element(""s, ".5"s)),
                    fmt::format("@cpu in ({}, 3)", raw(event.stream)),
                    fmt::format("@pid = {}", raw(events.read(event)->pid)));
            }
            const std::string query = fmt::format(
                "select ts_ns from {} where {} order by @ts_ns {}",
                *rc::gen::element("events"s, "wakeups"s, "cpu_slices"s, "thread_states"s, "slices"s),
                condition, *rc::gen::element("asc"s, "desc"s));
            const auto spelt = [&](const char* prefix) {
                return QString::fromStdString(query).replace('@', prefix).toStdString();
            };
            RC_ASSERT(textFor(*document, spelt("")) == textFor(*document, spelt("+")));
        }));
        const char* join = "select count(*) from cpu_slices s cross join wakeups w on {0}w.pid = s.pid and "
                           "{0}w.ts_ns < s.ts_ns";
        QCOMPARE(textFor(*document, fmt::format(fmt::runtime(join), "")),
                 textFor(*document, fmt::format(fmt::runtime(join), "+")));
    }

    void takesPercentilesByNearestRank()
    {
        QCOMPARE(ask(kDat,
                     "with recursive n(x) as (select 1 union all select x + 1 from n where x < 200) "
                     "select median(x), percentile(x, 99), percentile(x, 0), percentile(null, 5) from n"),
                 "100,198,1,"s);
    }

    void refusesToWrite()
    {
        const std::string target = scratchFile("written.db");
        for (const std::string& query :
             {"create table t(a)"s, "delete from events"s, "attach '" + target + "' as a",
              "vacuum into '" + target + "'", "pragma temp_store = 1"s, "select 1; create table t(a)"s,
              "selct"s, ""s})
            QCOMPARE(runTracefin({"sql", kDat, query}).status, 2);
        QVERIFY(!QFile::exists(QString::fromStdString(target)));
        VERIFY_CONTAINS(ask(kDat, "select * from sched_swich"), "Did you mean sched_switch?");
    }

    void canBeCancelled()
    {
        const auto document = openDocument(kDat);
        Progress progress;
        const std::jthread canceller([&] {
            std::this_thread::sleep_for(20ms);
            progress.cancel();
        });
        QVERIFY_THROWS_EXCEPTION(
            Cancelled,
            rowsFor(*document,
                    "with recursive n(x) as (select 1 union all select x + 1 from n) select count(*) from n",
                    progress));
    }

    void makesTracksOfResults()
    {
        const auto document = openDocument(kDat);
        const auto laneOf = [&](const std::string& query) {
            Progress progress;
            return sql::LaneDefinition{"mine", query}.laneIn(*document, progress);
        };
        const Lane slices = laneOf(
            "select 10 ts_ns, 5 duration_ns, 'a' name union select 12, 1, 'b' union select 15, 1, 'c'");
        QCOMPARE(slices.layers.size(), 2U);
        QCOMPARE(slices.layers[0].legend->caption(*slices.layers[0].spans->at(timestamp(15))), "c"s);
        QCOMPARE(laneOf("select 20 ts_ns, 7 n union select 10, 3").counters.at(0)->valueAt(timestamp(15)), 3);
    }

    void aViewDefinesLanesByQueryOrField()
    {
        std::string json = "{'tracefin_view': 1, 'lanes': [], 'traces': [{'path': '" + kDat +
                           "', 'queries': ["
                           "{'title': 'priorities', 'event': 'sched_switch', 'field': 'next_prio'},"
                           "{'title': 'wrong', 'event': 'sched_switch', 'field': 'nothing'},"
                           "{'title': 'timeless', 'sql': 'select 1'}]}]}";
        std::ranges::replace(json, '\'', '"');
        const std::string view = writeScratch("lanes.json", json);
        const Outcome outcome = runTracefin({"render", view, "-o", scratchFile("lanes.svg")});
        QCOMPARE(outcome.status, 0);
        VERIFY_CONTAINS(readFile(scratchFile("lanes.svg")), ">priorities<");
        VERIFY_CONTAINS(outcome.err, "The lane wrong was left out: no such column");
        VERIFY_CONTAINS(outcome.err, "The lane timeless was left out: it needs the column ts_ns");

        Progress progress;
        const sql::ResultSink ignore{[](const auto&) {}, [](TableRow&&) { return true; }};
        const auto endless = sql::runQuery(
            *openDocument(kDat),
            "with recursive n(x) as (select 1 union all select x + 1 from n) select count(*) from n", ignore,
            progress, 100'000);
        QCOMPARE(endless.error().message, "the query takes too many steps"s);
    }

    void copiesArgumentsInTheirOrder()
    {
        const JsonMembers expected{
            {"z", "1.0"}, {"a", "{\"y\":[1,\"x:\",[],{}],\"b\":null}"}, {"s", "\"A{\""}};
        QVERIFY(jsonMembers(
                    "{\"z\": 1.0, \"a\": {\"y\": [1, \"x:\", [], {}], \"b\": null}, \"s\": \"\\u0041{\"}") ==
                expected);
        for (const char* other : {"", "[1]", "7", "{\"a\": 1"})
            QVERIFY(jsonMembers(other).empty());
    }

    void runsTheQueriesOfTheManual()
    {
        const std::string manual = readFile(sourceFile("docs/sql.md"));
        int count = 0;
        for (std::string_view rest = after(manual, "```sql\n"); !rest.empty();
             rest = after(rest, "```sql\n"), ++count) {
            const std::string query(rest.substr(0, rest.find("```")));
            const std::string answer = ask(contains(query, "'markers'") ? kMarkers : kDat, query);
            QVERIFY2(!answer.empty() && !answer.starts_with("failed"), (query + answer).c_str());
        }
        QCOMPARE(count, 10);
    }

    void exportsADatThatTraceCmdReadsAlike()
    {
        QCOMPARE(reportByTraceCmd(exported(kDat, "all.dat")), reportByTraceCmd(kDat));
        const std::string part = exported(kDat, "part.dat", {"--cpu", "2", "--event", "hrtimer_*"});
        auto expected = reportByTraceCmd(kDat, " hrtimer_");
        std::erase_if(expected, [](const std::string& line) { return !contains(line, "[002]"); });
        QVERIFY(!expected.empty());
        QCOMPARE(reportByTraceCmd(part), expected);
        QVERIFY(readFile(part).size() < 30'000);
        QCOMPARE(reportByTraceCmd(exported(kText, "text.dat")).size(), reportByTraceCmd(kDat).size());
    }

    void exportsTheDatOfEveryMachine()
    {
        NEEDS_CORPUS();
        for (const char* name : {"boards/s390x-sched-irq.dat", "boards/sabrelite-spi.dat",
                                 "boards/ppc64el-sched-irq.dat", "x86/instances.dat", "x86/idle-gap.dat",
                                 "x86/stacks.dat", "x86/lost.dat", "public/trappy/arm32-thermal.dat"})
            QVERIFY2(reportByTraceCmd(exported(corpusFile(name), "machine.dat")) ==
                         reportByTraceCmd(corpusFile(name)),
                     name);
    }

    void opensItsExportsWithTheSameSlicesAndCounters()
    {
        const std::string slices = "select ts_ns, duration_ns, name from slices order by 1, 2, 3";
        const std::string withCpus = "select ts_ns, duration_ns from slices union all select ts_ns, "
                                     "duration_ns from cpu_slices order by 1, 2";
        const std::string counters = "select * from counters order by 1, 2, 3";
        const std::string json = exported(kMarkers, "markers.json");
        for (const std::string& file : {kDat, kMarkers, dataFile("text/funcgraph.txt.zst"), json}) {
            const std::string perfetto = exported(file, "again.pftrace");
            QCOMPARE(runProgram("protoc", {"--decode_raw"}, readFile(perfetto)).status, 0);
            QVERIFY(!ask(file, slices).empty());
            QVERIFY2(ask(perfetto, slices) == ask(file, slices), file.c_str());
            QCOMPARE(ask(perfetto, counters), ask(file, counters));
            const std::string chrome = exported(file, "again.json");
            QVERIFY2(
                ask(chrome, "select ts_ns, duration_ns from slices where name != 'unknown' order by 1, 2") ==
                    ask(file, QString::fromStdString(withCpus)
                                  .replace("from slices", "from slices where name != 'unknown'")
                                  .toStdString()),
                file.c_str());
            QCOMPARE(ask(chrome, counters), ask(file, counters));
        }
        for (const char* name : {"states.pftrace", "states.dat"})
            QCOMPARE(ask(exported(kText, name), "select * from thread_states"),
                     ask(kText, "select * from thread_states"));
    }

    void exportsToSqliteAndFoldedStacks()
    {
        const std::string database = exported(kDat, "part.db", {"--cpu", "1"});
        QCOMPARE(runProgram("sqlite3", {database, "select count(*) from sched_switch"}).out,
                 ask(kDat, "select count(*) from sched_switch where cpu = 1") + '\n');
        const std::string calls = writeScratch(
            "calls.json", R"([{"ph":"X","name":"a","ts":0,"dur":3},{"ph":"X","name":"b","ts":1,"dur":1}])");
        QCOMPARE(readFile(exported(calls, "calls.folded")), "a 2000\na;b 1000\n"s);
        VERIFY_CONTAINS(exported(calls, "calls.dat"), "perfetto or chrome");
        QCOMPARE(runTracefin({"export", calls, "-o", calls}).status, 1);
        QCOMPARE(runTracefin({"export", calls, "-o", scratchFile("what")}).status, 2);
    }

    void comparesByNameWithTheLargestChangeFirst()
    {
        const std::string before = writeScratch(
            "before.json",
            R"([{"ph":"X","name":"a","ts":0,"dur":10,"pid":1},{"ph":"X","name":"gone","ts":20,"dur":2,"pid":1}])");
        const std::string after = writeScratch(
            "after.json",
            R"([{"ph":"X","name":"a","ts":0,"dur":7,"pid":5},{"ph":"X","name":"a","ts":20,"dur":8,"pid":6}])");
        const auto lines = linesOf(runTracefin({"diff", before, after, "--format", "csv"}).out);
        QCOMPARE(lines.at(1), "functions,a,total_ns,10000,15000,5000,50,1,2"s);
        QCOMPARE(lines.at(3), "functions,gone,total_ns,2000,,-2000,-100,1,0"s);
        const Outcome same =
            runTracefin({"diff", kDat, kDat, "--format", "jsonl", "--table", "irqs", "--limit", "1"});
        VERIFY_CONTAINS(same.out, R"("change_ns":0,)");
    }
};

TRACEFIN_SUITE(SqlExportTest)
#include "sql_export_test.moc"
