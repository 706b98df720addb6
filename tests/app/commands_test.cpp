#include "model/view/view_file.h"
#include "tests/support/documents.h"
#include "tests/support/testing.h"
#include "tests/support/trace_cmd.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>
#include <QXmlStreamReader>

#include <filesystem>
#include <random>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

std::string example()
{
    return sourceFile("resources/example.dat");
}

std::string small()
{
    return dataFile("dat/small.dat");
}

QJsonObject jsonOf(const std::string& text)
{
    return QJsonDocument::fromJson(QByteArray::fromStdString(text)).object();
}

/// How many lines of trace-cmd's raw report match.
std::string countedByTraceCmd(const char* pattern)
{
    static const auto lines = linesOf(reportByTraceCmd({"-N", "-R", "-t", small()}));
    const QRegularExpression expression(pattern);
    return std::to_string(std::ranges::count_if(
               lines,
               [&](const std::string& line) {
                   return expression.match(QString::fromLatin1(line.c_str())).hasMatch();
               })) +
           '\n';
}

Workspace workspaceWith(const std::string& trace, const std::string& view)
{
    Workspace workspace;
    workspace.add({openDocument(trace), {}, fingerprintOf(trace)});
    readView(view).value().applyTo(workspace);
    return workspace;
}

} // namespace

class CommandsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void infoReadsFilesPipesAndArchives()
    {
        const std::string packed = runProgram("gzip", {"-c", small()}).out;
        for (const Outcome& outcome :
             {runTracefin({"info", small(), "--json"}), runTracefin({"info", "-", "--json"}, packed)}) {
            const QJsonObject info = jsonOf(outcome.out);
            QCOMPARE(info["events"].toInt(), 5871);
            QCOMPARE(info["cpus"].toInt(), 4);
            QCOMPARE(std::to_string(info["events_by_name"]["sched_switch"].toInt()) + '\n',
                     countedByTraceCmd("sched_switch:"));
        }
        VERIFY_CONTAINS(runTracefin({"info", dataFile("dat/no-events.dat")}).err, "no events");
    }

    void eachBadInputHasItsOwnMessage()
    {
        for (const auto& [path, cause] :
             {std::pair{scratchFile("missing"), "no such file"},
              {writeScratch("empty", ""), "empty"},
              {dataFile("dat"), "directory"},
              {writeScratch("picture", std::string("\x89PNG\0\0\1\2", 8)), "format"},
              {writeScratch("stub", readFile(small()).substr(0, 60)), "cut"}}) {
            const Outcome outcome = runTracefin({"info", path});
            QCOMPARE(outcome.status, 1);
            VERIFY_CONTAINS(outcome.err, path);
            VERIFY_CONTAINS(outcome.err, cause);
            QCOMPARE(outcome.out, "");
        }
    }

    void wrongCommandLinesExitWithTwo()
    {
        for (const auto& arguments :
             std::vector<std::vector<std::string>>{{"report"},
                                                   {"reprot"},
                                                   {"report", small(), "--cpu", "x"},
                                                   {"report", small(), "--from", "soon"},
                                                   {"report", small(), "--filter", "(a == 1"},
                                                   {"table", "taks", small()},
                                                   {"render", small(), "-o", "x.png", "--size", "9"}})
            QCOMPARE(runTracefin(arguments).status, 2);
        VERIFY_CONTAINS(runTracefin({"report", small(), "--filter", "nxt_prio < 100"}).err,
                        "Did you mean \"next_prio\"?");
        QCOMPARE(runTracefin({"--help"}).status, 0);
        VERIFY_CONTAINS(runTracefin({"--version"}).out, "tracefin ");
    }

    void selectsWhatTraceCmdShows()
    {
        const std::vector<std::pair<std::vector<std::string>, const char*>> cases{
            {{"--cpu", "0,2-3"}, R"(\[00[023]\] )"},
            {{"--task", "15"}, R"(-15 +\[|next_pid=15 |sched_wak\w+: .* pid=15 )"},
            {{"--task", "rcu_preempt", "--event", "sched:sched_switch"}, "(prev|next)_pid=15 "},
            {{"--event", "softirq_e*", "--event", "sched_waking", "--cpu", "1"},
             R"(\[001\].*: (softirq_e\w+|sched_waking):)"},
            {{"--from", "235.6", "--to", "235.7"}, R"(\] +235\.6)"},
            {{"--filter", R"(next_prio < 100 || prev_comm ~ "kworker*")"},
             R"(next_prio=\d\d?$|^ *kworker.* sched_switch:)"},
            {{"--filter", "prev_state & 3 && !(cpu == 1)"}, R"(\[00[^1]\].*prev_state=[12] )"},
            {{"--filter", "sched/sched_switch: next_pid==0"}, "next_pid=0 "},
            {{"--filter", R"x(next_comm =~ "^(rcu|none)_pre.*t$" -cpu:0)x"}, R"(\[00[^0]\].*next_pid=15 )"},
            {{"--filter", "prev_state == R+"}, "prev_state=256 "}};
        for (auto [arguments, pattern] : cases) {
            arguments.insert(arguments.begin(), {"report", small(), "--count"});
            QVERIFY2(countedByTraceCmd(pattern) != "0\n", pattern);
            QCOMPARE(runTracefin(arguments).out, countedByTraceCmd(pattern));
        }
    }

    void findsAnyRowOfAnySelection()
    {
        std::mt19937 random(3);
        const auto document = openDocument(dataFile("dat/instances.v6.dat"));
        for (const char* filter : {"", "cpu:1", "event:sched_*", "common_pid != 0"}) {
            const EventList events = eventsOf(document, filter);
            const auto all = events.rows(Row{0}, events.size());
            QVERIFY(!all.empty() && std::ssize(all) == events.size());
            for (int round = 0; round < 200; ++round) {
                const size_t row = random() % all.size();
                QVERIFY(events.row(Row(row)) == all[row] && events.rowOf(all[row]) == Row(row));
            }
        }
    }

    void reportWritesFieldsAsJson()
    {
        const QJsonObject row = jsonOf(runTracefin({"report", example(), "--format", "jsonl", "--cpu", "1",
                                                    "--from", "4.345763755", "--to", "4.345763756"})
                                           .out);
        QCOMPARE(row["ts_ns"].toInteger(), 4'345'763'755);
        QCOMPARE(row["comm"].toString(), "cyclictest");
        QCOMPARE(row["fields"]["next_pid"].toInt(), 119);
        QCOMPARE(
            runProgram("sh", {"-c", R"("$0" report "$1" | head -1)",
                              QCoreApplication::applicationDirPath().toStdString() + "/tracefin", example()})
                .err,
            "");
    }

    void explainGuardsABudget()
    {
        QCOMPARE(runTracefin({"explain", example(), "--task", "cyclictest", "--budget", "500us"}).status, 3);
        QCOMPARE(runTracefin({"explain", example(), "--task", "cyclictest", "--budget", "21ms"}).status, 0);
        QCOMPARE(runTracefin({"explain", example(), "--task", "cyclicest", "--budget", "21ms"}).status, 1);
        const QJsonObject why = jsonOf(runTracefin({"explain", example(), "--at", "4.82", "--json"}).out);
        // The wake-up's latency, and the few microseconds by which its timer was late.
        QVERIFY(why["duration_ns"].toInt() > 19'195'376 && why["duration_ns"].toInt() < 19'205'376);
        QCOMPARE(why["culprits"][0]["pid"].toInt(), 119);
        VERIFY_CONTAINS(runTracefin({"explain", dataFile("dat/dat-v7-zstd.dat")}).out, "Nothing stands out");
        VERIFY_CONTAINS(runTracefin({"table", "wakeups", example(), "--sort", "latency_ns", "--limit", "1",
                                     "--task", "123", "--format", "csv"})
                            .out,
                        "4816736495,19195376,123,cyclictest,1");
    }

    void aNarrowQuestionStillTellsWhatTheTraceCannotShow()
    {
        const std::string log = writeScratch(
            "switches.txt", "<idle>-0 [000] 1.000000: sched_switch: swapper/0:0 [120] R ==> ctl:7 [19]\n"
                            "ctl-7 [000] 1.000100: sched_switch: ctl:7 [19] S ==> swapper/0:0 [120]\n");
        for (const auto& [flag, value] :
             {std::pair{"--from", "1.00001"}, {"--at", "1.00001"}, {"--task", "ctl"}})
            VERIFY_CONTAINS(runTracefin({"explain", log, flag, value}).out, "sched:sched_waking");
    }

    void aChosenRangeIsNotSetAgainstTheUsualEpisode()
    {
        const std::string file = dataFile("causes/healthy-idle.dat.zst");
        VERIFY_CONTAINS(runTracefin({"explain", file, "--task", "ctl"}).out, ", usually ");
        const std::string range =
            runTracefin({"explain", file, "--task", "ctl", "--from", "+0.1", "--to", "+0.2"}).out;
        VERIFY_CONTAINS(range, "Critical path, 100.000 ms");
        QVERIFY2(!contains(range, "usual"), range.c_str());
    }

    void textFromATraceStaysText()
    {
        const std::string log = writeScratch(
            "names.txt",
            "<idle>-0 [000] 1.000000: sched_switch: swapper/0:0 [120] R ==> =cmd(<b>&):7 [120]\n"
            "=cmd(<b>&)-7 [000] 1.000100: sched_switch: =cmd(<b>&):7 [120] S ==> swapper/0:0 [120]\n");
        VERIFY_CONTAINS(runTracefin({"table", "tasks", log, "--format", "csv"}).out, "7,'=cmd(<b>&),");
        QCOMPARE(runTracefin({"render", log, "-o", scratchFile("names.svg")}).status, 0);
        QXmlStreamReader svg(QByteArray::fromStdString(readFile(scratchFile("names.svg"))));
        QStringList texts;
        while (!svg.atEnd())
            texts << (svg.readNext() == QXmlStreamReader::Characters ? svg.text().toString() : QString());
        QVERIFY(!svg.hasError() && texts.contains("=cmd(<b>&)-7") && texts.contains("CPU 0"));
    }

    void opensAViewOfVersionOne()
    {
        const std::string view = dataFile("views/version-1.json");
        const Workspace own = workspaceWith(small(), view);
        QCOMPARE(own.arrangement.filter, "task:15 -cpu:2");
        QVERIFY(own.arrangement.zoom == (TimeRange{Timestamp(235600ms), Timestamp(235700ms)}));
        QCOMPARE(own.bookmarks.at(0).note, "look here");
        QCOMPARE(own.shownLanes().at(0).lane.title, "rcu_preempt-15");
        QCOMPARE(runTracefin({"render", view, "-o", scratchFile("view.png")}).err, "");

        const Workspace next = workspaceWith(example(), view);
        QCOMPARE(next.arrangement.filter, "task:rcu_preempt -cpu:2");
        QVERIFY(next.arrangement.zoom == next.paddedRange() && next.bookmarks.empty());
    }

    void leavesDamagedAndNewerViewsAlone()
    {
        const SavedView view = readView(dataFile("views/version-1.json")).value();
        for (const auto& [content, cause] : {std::pair{R"({"tracefin_view": 2})", "newer"},
                                             {R"({"tracefin_view": 1, "traces": [)", "damaged"}}) {
            const std::string path = writeScratch("bad.json", content);
            VERIFY_CONTAINS(runTracefin({"render", path, "-o", scratchFile("x.png")}).err, cause);
            QVERIFY(!writeView(view, path));
            QCOMPARE(readFile(path), content);
        }
    }

    void importsWhatKernelSharkSaved()
    {
        const Workspace workspace = workspaceWith(small(), dataFile("views/kernelshark-session.json"));
        QVERIFY(workspace.isShown({0, "cpu/3"}) && !workspace.isShown({0, "cpu/2"}));
        QCOMPARE(workspace.shownLanes().back().lane.title, "rcu_preempt-15");
        QVERIFY(workspace.arrangement.filter.starts_with("task:") && workspace.markers[0]);
        QCOMPARE(workspaceWith(small(), dataFile("views/kernelshark-filter.json")).arrangement.filter,
                 workspace.arrangement.filter);
    }
};

TRACEFIN_SUITE(CommandsTest)
#include "commands_test.moc"
