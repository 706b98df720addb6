// The views of calls, for every source.

#include "model/base/parallel.h"
#include "model/base/text.h"
#include "model/calls/callee_list.h"
#include "model/calls/flame.h"
#include "model/calls/function_stats.h"
#include "model/calls/tree_text.h"
#include "tests/support/documents.h"
#include "tests/support/testing.h"
#include "tests/support/uftrace_files.h"

#include <rapidcheck.h>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

using Folded = std::map<std::string, int64_t>;
using enum CallTree::Measure;

/// A call as it was made up, which is the truth that results are held against.
struct Planned {
    std::string path;
    std::string function;
    TimeRange range;
    Duration self;
    bool isRecursive = false;
};

struct Program {
    UftraceWriter writer;
    std::vector<Planned> calls;
    uint64_t end = 0;
};

Timestamp at(uint64_t time)
{
    return timestamp(static_cast<int64_t>(UftraceWriter::kStart + time));
}

/// A coarse clock makes many times equal.
void addThread(Program& program, bool isCoarse)
{
    auto& records = program.writer.records.emplace_back();
    std::vector<std::pair<Planned, uint64_t>> open;
    uint64_t time = 0;
    for (int steps = *rc::gen::inRange(1, 600); steps > 0 || !open.empty(); --steps) {
        time +=
            isCoarse ? *rc::gen::element<uint64_t>(0, 0, 1000) : *rc::gen::element<uint64_t>(1, 40, 70'000);
        if (steps > 0 && (open.empty() || (open.size() < 6 && *rc::gen::element(true, false)))) {
            const uint64_t function = *rc::gen::element<uint64_t>(0, 0, 0, 1, 1, 2, 3, 4, 5, 6);
            const std::string name = 'f' + std::to_string(function);
            const std::string caller = open.empty() ? "" : open.back().first.path + ';';
            records.push_back({UftraceWriter::Entry, time, open.size(), function});
            open.push_back({{caller + name, name, {at(time)}, 0ns, contains(caller, name)}, function});
            continue;
        }
        auto [call, function] = open.back();
        open.pop_back();
        records.push_back({UftraceWriter::Exit, time, open.size(), function});
        call.range.end = at(time);
        call.self += call.range.length();
        if (!open.empty())
            open.back().first.self -= call.range.length();
        program.calls.push_back(call);
    }
    program.end = std::max(program.end, time);
}

Program anyProgram(bool isCoarse)
{
    Program program;
    for (int threads = *rc::gen::element(1, 2, 3); threads > 0; --threads)
        addThread(program, isCoarse);
    return program;
}

TimeRange anyRange(const Program& program)
{
    const auto anyTime = [&] {
        return at(*rc::gen::resize(100, rc::gen::inRange<uint64_t>(0, program.end + 2)));
    };
    const auto [start, end] = std::minmax({anyTime(), anyTime()});
    return *rc::gen::element(TimeRange(), TimeRange{start, end + 1ns});
}

Folded folded(const CallTree& tree, CallTree::Measure measure)
{
    Folded amounts;
    for (const std::string& line : linesOf(foldedStacks(tree, measure)))
        amounts[line.substr(0, line.rfind(' '))] = std::stoll(line.substr(line.rfind(' ')));
    return amounts;
}

CallTree treeOf(const Document& document, const CallQuery& query = {})
{
    return callTree(document.shared<Calls>(), query, Progress());
}

/// Unfolds everything, three calls at a time.
void listAll(const Calls& calls, const ThreadCalls& thread, const std::optional<Call>& caller,
             const std::string& path, Folded& counts)
{
    const CallRules rules(calls.functions, {});
    CalleeList list(thread, rules, {}, caller);
    do {
        for (const auto& [call, hasCallees] : list.next(3, Progress())) {
            const std::string own = path + calls.functions[call.function()].name;
            ++counts[own];
            if (hasCallees)
                listAll(calls, thread, call, own + ';', counts);
        }
    } while (list.hasMore());
}

std::shared_ptr<Document> openText(const std::string& text)
{
    return openDocument(writeScratch("calls.txt", text));
}

std::string perfSample(const std::string& time, const std::vector<std::string>& innermostFirst)
{
    std::string text = "demo  7 [000] " + time + ":    1000000 cpu-clock: \n";
    for (const std::string& frame : innermostFirst)
        text += "\t          401000 " + frame + "+0x10 (/bin/demo)\n";
    return text + '\n';
}

} // namespace

class CallsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void treeHoldsEachCallCutToTheRange()
    {
        const size_t cores = threadCount();
        QVERIFY(rc::check([](bool isCoarse) {
            const Program program = anyProgram(isCoarse);
            const TimeRange range = anyRange(program);
            Folded times;
            for (const Planned& call : program.calls) {
                const int64_t time = nanos(call.range.clippedTo(range).length());
                times[call.path] += time;
                if (const size_t last = call.path.rfind(';'); last != std::string::npos)
                    times[call.path.substr(0, last)] -= time;
            }
            std::erase_if(times, [](const auto& entry) { return entry.second == 0; });
            setThreadCount(*rc::gen::element<size_t>(1, 3));
            const auto document = openDocument(program.writer.write("any.data"));
            RC_ASSERT(folded(treeOf(*document, {{range}}), Weight) == times);
            // A filter that leaves everything takes the other way through the code.
            RC_ASSERT(folded(treeOf(*document, {{range}, {{.depth = 99}}}), Weight) == times);
        }));
        setThreadCount(cores);
    }

    void eachCallKeepsItsCallerWhenTimesAreEqual()
    {
        QVERIFY(rc::check([](bool isCoarse) {
            const Program program = anyProgram(isCoarse);
            Folded counts;
            for (const Planned& call : program.calls)
                ++counts[call.path];
            const auto document = openDocument(program.writer.write("any.data"));
            RC_ASSERT(folded(treeOf(*document), Count) == counts);
            if (isCoarse)
                return;
            Folded listed;
            for (const ThreadCalls& thread : document->shared<Calls>()->threads)
                listAll(*document->shared<Calls>(), thread, {}, "", listed);
            RC_ASSERT(listed == counts);
        }));
    }

    void tableSumsTheCallsThatStartInTheRange()
    {
        QVERIFY(rc::check([] {
            const Program program = anyProgram(false);
            const TimeRange range = anyRange(program);
            std::map<std::string, Folded> expected;
            for (const Planned& call : program.calls) {
                if (!range.contains(call.range.start))
                    continue;
                Folded& row = expected[call.function];
                ++row["calls"];
                row["self_ns"] += nanos(call.self);
                row["max_ns"] = std::max(row["max_ns"], nanos(call.range.length()));
                if (range == TimeRange())
                    row["total_ns"] += call.isRecursive ? 0 : nanos(call.range.length());
            }
            const auto rows = rowsOf(*openDocument(program.writer.write("any.data")), "functions", {range});
            RC_ASSERT(rows.size() == expected.size());
            for (const Cells& row : rows) {
                for (const auto& [column, value] : expected[row.text("name")])
                    RC_ASSERT(row.number(column) == value);
            }
        }));
    }

    void bottomUpTurnsEachPathRound()
    {
        QVERIFY(rc::check([] {
            const Program program = anyProgram(false);
            Folded expected;
            for (const Planned& call : program.calls) {
                QStringList frames = QString::fromStdString(call.path).split(';');
                std::ranges::reverse(frames);
                expected[frames.join(';').toStdString()] += nanos(call.self);
            }
            RC_ASSERT(folded(inverted(treeOf(*openDocument(program.writer.write("any.data"))), Progress()),
                             Weight) == expected);
        }));
    }

    // The figures are those of `uftrace graph`.
    void findsCallersCalleesAndMatches()
    {
        const CallTree tree = treeOf(*openDocument(uftraceSample("allocate.data")));
        const Functions& functions = tree.calls->functions;
        const Relatives relatives = relativesOf(tree, *functions.find("operator new[]"));
        QCOMPARE(relatives.callers, (Relatives::List{{*functions.find("allocate1"), {8407, 5}},
                                                     {*functions.find("allocate2"), {461, 5}}}));
        QVERIFY(relatives.callees.empty());
        QCOMPARE(search(tree, "ALLOCATE|new").amount.weight, 9616 + 1522);
        QCOMPARE(search(tree, "new[]").amount.weight, 8407 + 461);
    }

    void comparesTwoRunsByName()
    {
        Flame flame{
            std::make_shared<const CallTree>(treeOf(*openDocument(uftraceSample("allocate-exit.data"))))};
        flame.baseline = counterparts(*flame.tree, treeOf(*openDocument(uftraceSample("allocate.data"))));
        std::map<std::string, uint32_t> nodes;
        for (const Flame::Box& box : flame.layOut(0))
            nodes[flame.nameOf(box.node)] = box.node;
        QCOMPARE(flame.baseline[nodes["main"]].weight, 19593);
        QCOMPARE(flame.growthOf(nodes["finish"]), 1.0);
    }

    void readsBackItsFilterText()
    {
        const CallFilter filter{3, {"main"}, {"operator new[]"}, {"a\"b"}, {"^std::"}, 1500us, true, true};
        QVERIFY(parseCallFilter(toText(filter)) == filter);
        QVERIFY(parseCallFilter("-D2 main") == (CallFilter{.depth = 2, .only = {"main"}}));
        QVERIFY(!parseCallFilter("-t"));
        QVERIFY(!parseCallFilter("-X 1"));
    }

    void marksTimeOffTheCpuInsideTheCall()
    {
        const auto document = openDocument(uftraceSample("sched.data"));
        std::map<std::string, int> marks;
        const std::vector<Lane> lanes =
            document->threadLanes(document->threads().withPid(Pid{22091}).front());
        for (const SpanLayer& layer : lanes.back().layers)
            layer.spans->forEach({}, [&](const Span& span) {
                ++marks[layer.legend->caption(span) + ' ' + std::to_string(layer.depth)];
            });
        QCOMPARE(marks["usleep 2"], 5);
        QCOMPARE(marks["off the CPU 3"], 5);
        QCOMPARE(marks["preempted 2"], 44);
    }

    void takesDurationsFromFunctionGraphText()
    {
        const auto rows = rowsOf(*openText("# tracer: function_graph\n"
                                           " 0)   0.500 us    |    kfree();\n"
                                           " 0) + 30.000 us   |  } /* before */\n"
                                           " 0)               |  vfs_read() {\n"
                                           " 0)   1.250 us    |    rw_verify_area();\n"
                                           " 0)   2.000 us    |    kfree();\n"
                                           " 0) + 10.125 us   |  }\n"),
                                 "functions");
        QCOMPARE(rowWhere(rows, "name", "vfs_read").number("total_ns"), 10125);
        QCOMPARE(rowWhere(rows, "name", "vfs_read").number("self_ns"), 6875);
        QCOMPARE(rowWhere(rows, "name", "kfree").number("total_ns"), 2500);
        QCOMPARE(rowWhere(rows, "name", "before").number("calls"), 1);
    }

    void anInterruptLoggedBeforeItsCallCountsOnce()
    {
        const std::string text = " 0)               |  outer() {\n"
                                 " 0) + 30.000 us   |      irq_exit_rcu();\n"
                                 " 0) + 31.000 us   |    inner();\n"
                                 " 0) + 33.000 us   |  }\n";
        const auto rows = rowsOf(*openDocument(writeScratch("interrupt.txt", text)), "functions");
        QCOMPARE(rowWhere(rows, "name", "outer").number("total_ns"), 33000);
        QCOMPARE(rowWhere(rows, "name", "inner").number("total_ns"), 31000);
        QCOMPARE(rowWhere(rows, "name", "inner").number("self_ns"), 1000);
    }

    void functionGraphAgreesWithTheKernelsText_data()
    {
        QTest::addColumn<QString>("name");
        for (const char* name : {"funcgraph.dat", "funcgraph.txt.zst", "funcgraph.abstime-proc.txt.zst",
                                 "funcgraph.tail-latency.txt.zst"})
            QTest::newRow(name) << name;
    }
    void functionGraphAgreesWithTheKernelsText()
    {
        NEEDS_CORPUS();
        QFETCH(QString, name);
        const auto rows = rowsOf(*openDocument(corpusFile("x86/" + name.toStdString())), "functions");
        // Summed from the durations that the kernel printed.
        const Cells faults = rowWhere(rows, "name", "handle_mm_fault");
        QCOMPARE(faults.number("calls"), 46);

        QCOMPARE(faults.number("max_ns") / 1000, 1868);
        QVERIFY2(std::abs(faults.number("total_ns") - 18'901'018) < 10'000, faults.text("total_ns").c_str());
    }

    void findsTheSlowFrameAmongMarkers()
    {
        const auto document = openDocument(dataFile("text/markers.txt.zst"));
        QCOMPARE(rowWhere(rowsOf(*document, "functions"), "name", "doFrame").number("calls"), 20);
        const Cells finding = rowWhere(rowsOf(*document, "spikes"), "kind", "slow_call");
        VERIFY_CONTAINS(finding.text("summary"), "DrawFrame 13 took 40.32");
        QCOMPARE(finding.number("pid"), 147);
    }

    void reportsOneDelayOnce()
    {
        UftraceWriter writer{.records = {{}}};
        for (uint64_t time = 0, round = 0; round < 20; ++round) {
            const uint64_t length = round == 11 ? 5'000'000 : 10'000;
            writer.records[0].insert(writer.records[0].end(),
                                     {{UftraceWriter::Entry, time, 0, 1},
                                      {UftraceWriter::Entry, time + 10, 1, 2},
                                      {UftraceWriter::Exit, time + length, 1, 2},
                                      {UftraceWriter::Exit, time + length + 10, 0, 1}});
            time += length + 100;
        }
        const auto findings = openDocument(writer.write("slow.data"))->findings({});
        QCOMPARE(findings.size(), 1);
        VERIFY_CONTAINS(findings[0].summary, "of it was in f2");
        QVERIFY(openDocument(uftraceSample("sched.data"))->findings({}).empty());
    }

    void mergesPerfSamples()
    {
        const auto document = openText(perfSample("1.001000", {"read", "parse", "main"}) +
                                       perfSample("1.002000", {"parse", "parse", "main"}) +
                                       perfSample("1.003000", {"read", "parse", "main"}) +
                                       perfSample("1.004000", {"draw", "main"}));
        const auto stacks = [&](const CallQuery& query) { return folded(treeOf(*document, query), Count); };
        QCOMPARE(stacks({}),
                 (Folded{{"demo;main;parse;read", 2}, {"demo;main;parse;parse", 1}, {"demo;main;draw", 1}}));
        QCOMPARE(stacks({{{timestamp(1'003'500'000)}}}), (Folded{{"demo;main;draw", 1}}));
        QCOMPARE(stacks({.view = {{.only = {"parse"}, .hidden = {"read"}}}}),
                 (Folded{{"demo;parse", 2}, {"demo;parse;parse", 1}}));
        QCOMPARE(stacks({.view = {{.callersOf = {"draw"}}}}), (Folded{{"demo;main;draw", 1}}));
        const Cells parse = rowWhere(rowsOf(*document, "functions"), "name", "parse");
        QCOMPARE(parse.number("calls"), 3);
        QCOMPARE(parse.number("self_ns"), 1'000'000);
    }

    void weighsTheStacksOfSwitchesByTimeOffTheCpu()
    {
        const std::string leaves =
            " [000] d..2. 5.000100: sched_switch: prev_comm=dd prev_pid=9 prev_prio=120 prev_state=D ==> "
            "next_comm=swapper/0 next_pid=0 next_prio=120\n";
        const auto returns = [](const std::string& time) {
            return " <idle>-0 [000] d..2. " + time +
                   ": sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> "
                   "next_comm=dd next_pid=9 next_prio=120\n";
        };
        const auto document =
            openText(returns("5.000000") + " dd-9" + leaves +
                     " dd-9 [000] d..2. 5.000101: <stack trace>\n => __schedule\n => io_schedule\n" +
                     returns("5.003100") + " dd-9 [000] ..... 5.004000: tracing_mark_write: done\n");
        QCOMPARE(document->shared<Calls>()->sourceNames().back(), "off-CPU");
        QCOMPARE(folded(treeOf(*document, {.view = {.source = 1}}), Weight),
                 (Folded{{"dd;io_schedule;__schedule", 3'000'000}}));
    }

    void stacksAgreeBetweenTextAndBinary()
    {
        NEEDS_CORPUS();
        const auto kernelSamples = [](const std::string& path) {
            Folded samples;
            for (const Cells& row : rowsOf(*openDocument(path), "functions")) {
                if (!contains(row.text("name"), "0x") && !contains(row.text("name"), "<"))
                    samples[row.text("name")] = row.number("calls");
            }
            return samples;
        };
        QCOMPARE(treeOf(*openDocument(corpusFile("x86/stacks.dat"))).nodes[0].total.count, 91);
        QCOMPARE(kernelSamples(corpusFile("x86/stacks.dat")), kernelSamples(corpusFile("x86/stacks.txt")));
    }
};

TRACEFIN_SUITE(CallsTest)
#include "calls_test.moc"
