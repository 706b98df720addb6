// From a slow program to its fix. Times and thread ids are those that uftrace prints for these recordings.

#include "model/calls/function_stats.h"
#include "tests/support/documents.h"
#include "tests/support/testing.h"
#include "tests/support/uftrace_files.h"

using namespace tracefin;
using namespace tracefin::testing;

namespace {

std::string slowRun()
{
    return uftraceSample("ingest.data.old");
}

std::vector<Finding> findingsOf(const Document& document, const std::string& kind)
{
    std::vector<Finding> all = document.findings({});
    std::erase_if(all, [&](const Finding& finding) { return finding.kind != kind; });
    return all;
}

/// uftrace cuts its times to three decimals.
bool isAbout(int64_t nanoseconds, Duration printed)
{
    return Duration(nanoseconds) >= printed && Duration(nanoseconds) < printed + 1us;
}

std::string query(const std::string& path, const std::string& text)
{
    return runTracefin({"sql", path, text, "--format", "csv", "--sysroot", uftraceSample("sysroot")}).out;
}

} // namespace

class ProgramsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void givesTheTimeOfLibrariesToTheirCallers()
    {
        const auto document = openDocument(slowRun());
        document->shared<Calls>()->setView({{.onlyMine = true}});
        const auto rows = rowsOf(*document, "functions");
        int64_t self = 0;
        std::set<std::string> names;
        for (const Cells& row : rows) {
            names.insert(row.text("name"));
            self += row.number("self_ns");
        }
        for (const char* name : {"main", "work", "addOrder", "saveBook", "parseOrder", "countRepeats"})
            QVERIFY(names.contains(name));
        QVERIFY(std::ranges::none_of(names, [](const std::string& name) {
            return contains(name, "std::") || contains(name, "pthread") || contains(name, "operator");
        }));
        QVERIFY(isAbout(rowWhere(rows, "name", "addOrder").number("total_ns"), 113'527us));
        // Nothing is lost: the own times add up to those of the outermost functions.
        const int64_t outermost = rowWhere(rows, "name", "main").number("total_ns") +
                                  rowWhere(rows, "name", "work").number("total_ns");
        QVERIFY(std::abs(self - outermost) < outermost / 100);
        QCOMPARE(toText(parseCallFilter("--mine -D 2").value()), "-D 2 --mine");
    }

    void aRunDoesNotDifferFromItselfUnderFilters()
    {
        const Outcome diff = runTracefin({"diff", slowRun(), slowRun(), "-N", "saveBook", "--mine",
                                          "--format", "csv", "--table", "functions"});
        const auto lines = linesOf(diff.out);
        QVERIFY(lines.size() > 10 && !contains(diff.out, "saveBook") && !contains(diff.out, "std::"));
        for (const std::string& line : std::span(lines).subspan(1))
            QCOMPARE(QString::fromStdString(line).section(',', -4, -4), "0");
    }

    void countsAnOverloadWithinAnotherOnce()
    {
        const auto document = openDocument(uftraceSample("locks.data"));
        // The second way goes through the calls again, in place of the sums from the load.
        for (const CallFilter& filter : {CallFilter(), CallFilter{.hidden = {"usleep"}}}) {
            document->shared<Calls>()->setView({filter});
            const Cells rest = rowWhere(rowsOf(*document, "functions"), "name", "rest");
            QCOMPARE(rest.number("calls"), 8);
            // Its four outer calls in uftrace's replay. uftrace's report has twice that.
            QVERIFY(std::abs(rest.number("total_ns") - nanos(27'324us + 27'887us + 23'760us + 23'895us)) <
                    4000);
        }
    }

    void namesTheHolderOfAConvoy()
    {
        const auto document = openDocument(slowRun());
        const Finding convoy = findingsOf(*document, "lock_wait").at(0);
        const Explanation& why = *convoy.explanation;
        QCOMPARE(convoy.title, "convoy on bookLock");
        QCOMPARE(why.cause, "user_lock");
        QVERIFY(why.isProved && why.blame->thread != why.place.thread);
        VERIFY_CONTAINS(why.summary, "for the lock bookLock in addOrder (ingest.cpp:");
        VERIFY_CONTAINS(why.summary, "asleep in saveBook (ingest.cpp:");
        QVERIFY(why.chain.at(0).from.thread == why.blame->thread &&
                why.chain[0].to.thread == why.place.thread);
        Duration shares{};
        for (const Culprit& culprit : why.culprits)
            shares += culprit.time;
        QCOMPARE(shares, why.place.range.length());
        QCOMPARE(why.blame->name, document->threads()[*why.blame->thread].nameAt(why.place.range.end));
        QCOMPARE(why.culprits.at(0).name, why.blame->name);

        const Cells lock = rowWhere(rowsOf(*document, "locks"), "lock", "bookLock");
        QCOMPARE(lock.number("acquisitions"), 128);
        QVERIFY(lock.number("wait_ns") > nanos(65ms) && lock.number("wait_ns") <= nanos(66'037us));
        QVERIFY(findingsOf(*openDocument(uftraceSample("ingest.data")), "lock_wait").empty());
    }

    void tellsLocksAndTheirHoldersApart()
    {
        const auto document = openDocument(uftraceSample("locks.data"));
        const std::vector<Finding> waits = findingsOf(*document, "lock_wait");
        QCOMPARE(waits.size(), 3);
        for (const auto& [lock, length, holder, function] :
             {std::tuple{"stripes+0x28", 40'160us, 27043, "holdStripe"},
              {"table", 52'063us, 27048, "readTable"},
              {"queue", 52'037us, 27050, "fillQueue"}}) {
            const auto wait = std::ranges::find(waits, std::string("wait for ") + lock, &Finding::title);
            QVERIFY2(wait != waits.end(), lock);
            QCOMPARE(wait->count, 1);
            QVERIFY(isAbout(nanos(wait->place.range.length()), length));
            QCOMPARE(raw(document->threads()[*wait->explanation->blame->thread].pid), holder);
            QVERIFY(wait->explanation->isProved);
            VERIFY_CONTAINS(wait->summary, std::string("asleep in ") + function);
        }
        QCOMPARE(rowWhere(rowsOf(*document, "locks"), "lock", "stripes").number("waits"), 0);
    }

    void blamesNobodyWithoutArguments()
    {
        const auto waits = findingsOf(*openDocument(uftraceSample("ingest-plain.data")), "lock_wait");
        const Explanation& why = *waits.at(0).explanation;
        QVERIFY(!why.blame && !why.isProved);
        VERIFY_CONTAINS(why.advice, "uftrace record -a");
    }

    void saysWhatDifferedInASlowCall()
    {
        const Outcome spikes = runTracefin(
            {"table", "spikes", slowRun(), "--format", "csv", "--sysroot", uftraceSample("sysroot")});
        VERIFY_CONTAINS(spikes.out, "of it was in countRepeats, and usually");
        VERIFY_CONTAINS(spikes.out, "Its argument count was 3000, and 100 in the 127 calls around it.");
        const auto slow = findingsOf(*openDocument(uftraceSample("ingest-plain.data")), "slow_call");
        // Its 657 µs are 579 µs of preemption.
        QCOMPARE(slow.size(), 2);
        QCOMPARE(slow[1].title, "preempted call of std::construct_at");
    }

    void offersArgumentsAsColumns()
    {
        QCOMPARE(query(slowRun(),
                       R"sql(select id, count, count(*) as n from "parseOrder()" where count > 100)sql"),
                 "id,count,n\n217,3000,1\n");
        // The fixed program is of another build, so its names must not come from this one.
        QCOMPARE(query(uftraceSample("ingest.data"), R"sql(select max(arg2) as most from "parseOrder()")sql"),
                 "most\n3000\n");
    }

    void namesTheArgumentsOfAProgramAtAFixedAddress()
    {
        const std::string source = writeScratch("fixed.cpp", "int scale(int factor) { return 2 * factor; }\n"
                                                             "int main() { return scale(21) - 42; }\n");
        const std::string program = scratchFile("fixed");
        QCOMPARE(runProgram("g++", {"-pg", "-g", "-fno-pie", "-no-pie", source, "-o", program}).status, 0);
        QCOMPARE(runProgram("env", {"-C", scratchFile(""), "uftrace", "record", "--no-event", "-a", "-d",
                                    "fixed.data", program})
                     .status,
                 0);
        QCOMPARE(query(scratchFile("fixed.data"), R"sql(select factor from "scale()")sql"), "factor\n21\n");
    }

    void splitsTheTimeOnAndOffTheCpu()
    {
        const auto calls = openDocument(slowRun())->shared<Calls>();
        const auto totalOf = [&](CallTime time) {
            return callTree(calls, {.view = {.time = time}}, Progress()).nodes[0].total.weight;
        };
        QCOMPARE(totalOf(CallTime::OnCpu) + totalOf(CallTime::OffCpu), totalOf(CallTime::All));
        QVERIFY(std::abs(totalOf(CallTime::OffCpu) - nanos(327'412us + 15'754us)) < nanos(100us));
    }

    void showsTheArgumentsAndResultsOfKernelCalls()
    {
        const std::string path = writeScratch(
            "arguments.txt", "# tracer: function_graph\n#\n"
                             " 0)               |  vfs_read(file=0xffff888104a1c000, count=512) {\n"
                             " 0)   0.500 us    |    rw_verify_area(read_write=0); /* ret=0x0 */\n"
                             " 0)   2.250 us    |  } /* vfs_read ret=-11 */\n");
        const std::string replay = runTracefin({"calls", path}).out;
        VERIFY_CONTAINS(replay, "vfs_read(file=0xffff888104a1c000, count=512) {");
        VERIFY_CONTAINS(replay, "rw_verify_area(read_write=0) = 0;");
        VERIFY_CONTAINS(replay, "} = -11; /* vfs_read */");
        QCOMPARE(query(path, R"sql(select count, retval from "vfs_read()")sql"), "count,retval\n512,-11\n");
    }
};

TRACEFIN_SUITE(ProgramsTest)
#include "programs_test.moc"
