// Traces that do not fit in memory.

#include "model/base/memory.h"
#include "tests/support/dat_builder.h"
#include "tests/support/testing.h"

using namespace tracefin;
using namespace tracefin::testing;

class MemoryTest : public QObject {
    Q_OBJECT

    std::string m_path;

    /// With room for about half of the trace's events.
    Outcome runInLittle(std::vector<std::string> arguments) const
    {
        qputenv("TRACEFIN_MEMORY", "102");
        const Outcome outcome = runInPlenty(std::move(arguments));
        qunsetenv("TRACEFIN_MEMORY");
        return outcome;
    }
    Outcome runInPlenty(std::vector<std::string> arguments) const
    {
        arguments.push_back(m_path);
        return runTracefin(arguments);
    }

private Q_SLOTS:
    void initTestCase() { m_path = writeScratch("steady.dat", DatBuilder::steady().build()); }

    void saysSoBeforeLoadingAndOffersWhatFits()
    {
        const Outcome refused = runInLittle({"report", "--count"});
        QCOMPARE(refused.status, 1);
        for (const char* part : {"steady.dat", "300,000 or so events", "104 MB", "102 MB", "--cpu"})
            VERIFY_CONTAINS(refused.err, part);
        const size_t offer = refused.err.rfind("--to ") + 5;
        const std::string to = refused.err.substr(offer, refused.err.rfind('.') - offer);
        QCOMPARE(runInLittle({"report", "--count", "--to", to}).out,
                 runInPlenty({"report", "--count", "--to", to}).out);
        VERIFY_CONTAINS(runInLittle({"explain"}).err, "tracefin export");
    }

    void aPartHasWhatTheWholeHasThere()
    {
        for (const auto& words : std::vector<std::vector<std::string>>{
                 {"report", "--from", "+40s", "--to", "+41.5s"},
                 {"report", "--from", "100.5"},
                 {"report", "--cpu", "2", "--filter", "next_pid == 102"},
                 {"table", "wakeups", "--from", "+20s", "--to", "+21s", "--format", "csv"}}) {
            const Outcome part = runInLittle(words);
            VERIFY_CONTAINS(part.err, "Only a part is loaded");
            QVERIFY(!contains(part.err, "lost") && linesOf(part.out).size() > 500);
            QVERIFY2(part.out == runInPlenty(words).out, words[2].c_str());
        }
    }

    void whatIsNotLoadedMakesNoSpike()
    {
        for (const auto& [flag, value] : {std::pair{"--cpu", "1"}, {"--from", "+90s"}, {"--to", "+10s"}}) {
            const Outcome spikes = runInLittle({"table", "spikes", flag, value, "--format", "jsonl"});
            QCOMPARE(spikes.status, 0);
            QCOMPARE(spikes.out, std::string());
        }
    }

    void refusesMoreThanThereIs()
    {
        QVERIFY_THROWS_NO_EXCEPTION(claimMemory(40 << 20));
        QVERIFY_THROWS_EXCEPTION(std::bad_alloc, claimMemory(size_t{1} << 50));
    }
};

TRACEFIN_SUITE(MemoryTest)
#include "memory_test.moc"
