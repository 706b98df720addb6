// Analyses that follow their streams apart, on traces of many chunks.

#include "model/base/parallel.h"
#include "model/calls/call_tree.h"
#include "model/calls/tree_text.h"
#include "model/formats/format.h"
#include "tests/support/dat_builder.h"
#include "tests/support/documents.h"
#include "tests/support/testing.h"
#include "tests/support/uftrace_files.h"

#include <random>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

/// By stream, the time and type of all that came.
using Log = std::vector<std::vector<std::pair<Timestamp, TypeId>>>;

class Witness final : public Analysis {
public:
    Witness(const Recording& recording, Subscription::Order order, Log& log, size_t patience)
        : m_wanted{{recording.schema.find("sched_switch")->id()}, order}, m_log(log), m_patience(patience)
    {
        log.resize(recording.streams.size());
    }

    Subscription subscription() const override { return m_wanted; }

    void consume(std::span<const Event* const> events) override
    {
        for (const Event* event : events) {
            if (m_wanted.order == Subscription::Order::PerStream &&
                (event->stream != events.front()->stream || (event->type == kGapType && events.size() > 1)))
                throw Failure("the batch is mixed");
            auto& own = m_log[slot(event->stream)];
            if (own.size() == m_patience)
                throw Failure("it has had enough");
            own.emplace_back(event->time, event->type);
        }
    }

    Results finish(const Document& /*document*/) override { return {}; }

private:
    Subscription m_wanted;
    Log& m_log;
    size_t m_patience;
};

/// Returns the warnings.
std::string witness(const std::string& path, Subscription::Order order, Log& log, size_t patience = SIZE_MAX)
{
    const Plugin plugin{.name = "witness", .runsDuringLoad = true, .start = [&](const Recording& recording) {
                            return std::make_unique<Witness>(recording, order, log, patience);
                        }};
    Progress progress;
    const Document document(path, openRecording(path, progress), {plugin}, progress);
    std::string warnings;
    for (const std::string& warning : document.warnings())
        warnings += warning + '\n';
    return warnings;
}

constexpr uint64_t kTurns = 40'000;
constexpr uint64_t kTurnsBetweenLosses = 7000;

/// CPU 0 has nearly all events, so that several cores share its chunks.
std::string lopsidedTrace()
{
    DatBuilder builder;
    for (uint64_t turn = 1; turn <= kTurns; ++turn) {
        const uint32_t cpu = turn % 100 == 1 ? 1 : 0;
        if (turn % kTurnsBetweenLosses == 0)
            builder.addLoss(cpu, 5);
        builder.addWakeup("sched_waking", cpu, 1000 * turn, 0, {7}, cpu);
        builder.addSwitch(cpu, 1000 * turn + 1, {}, 0, {7});
    }
    return writeScratch("lopsided.dat", builder.build());
}

struct Sums {
    int64_t calls = 0;
    int64_t total = 0;
};

/// Adds a thread of many chunks, and its calls to `sums`.
void addLongThread(UftraceWriter& writer, std::mt19937& random, std::map<std::string, Sums>& sums)
{
    auto& records = writer.records.emplace_back();
    std::vector<UftraceWriter::Record> open;
    for (uint64_t time = 1; records.size() < 30'000 || !open.empty(); time += 1 + random() % 50) {
        if (records.size() < 30'000 && open.size() < 5 && (open.empty() || random() % 2 == 0)) {
            records.push_back(open.emplace_back(
                UftraceWriter::Record{UftraceWriter::Entry, time, open.size(), random() % 16}));
            continue;
        }
        const UftraceWriter::Record entry = open.back();
        open.pop_back();
        records.push_back({UftraceWriter::Exit, time, entry.depth, entry.function});
        Sums& own = sums['f' + std::to_string(entry.function)];
        ++own.calls;
        if (std::ranges::count(open, entry.function, &UftraceWriter::Record::function) == 0)
            own.total += static_cast<int64_t>(time - entry.time);
    }
}

} // namespace

class LoaderTest : public QObject {
    Q_OBJECT

    size_t m_cores = threadCount();

private slots:
    void cleanup() { setThreadCount(m_cores); }

    void givesEachStreamInOrderWithItsGaps()
    {
        const std::string path = lopsidedTrace();
        for (const size_t threads : {1U, 2U, 6U}) {
            setThreadCount(threads);
            Log log;
            QVERIFY(!QString::fromStdString(witness(path, Subscription::Order::PerStream, log))
                         .contains("failed"));
            Log expected(2);
            const TypeId type = log.at(0).at(0).second;
            for (uint64_t turn = 1; turn <= kTurns; ++turn) {
                auto& own = expected[turn % 100 == 1 ? 1 : 0];
                if (turn % kTurnsBetweenLosses == 0)
                    own.emplace_back(own.back().first, kGapType);
                own.emplace_back(timestamp(static_cast<int64_t>(1000 * turn + 1)), type);
            }
            QVERIFY(log == expected);
        }
    }

    void keepsBatchesApartWhereInstancesAreMerged()
    {
        Log apart;
        Log merged;
        const std::string path = dataFile("dat/instances.v6.dat");
        QCOMPARE(witness(path, Subscription::Order::PerStream, apart),
                 witness(path, Subscription::Order::Global, merged));
        QVERIFY(apart == merged);
        QVERIFY(std::ranges::any_of(apart, [](const auto& own) { return !own.empty(); }));
    }

    void losesOnlyTheAnalysisThatThrows()
    {
        setThreadCount(6);
        Log log;
        const std::string warnings = witness(lopsidedTrace(), Subscription::Order::PerStream, log, 10'000);
        QVERIFY2(QString::fromStdString(warnings).contains("The plugin witness failed: it has had enough"),
                 warnings.c_str());
        QCOMPARE(log[0].size(), 10'000U);
    }

    void sumsUpCallsOnAnyNumberOfCores()
    {
        UftraceWriter writer;
        std::mt19937 random(1);
        std::map<std::string, Sums> sums;
        for (int thread = 0; thread < 3; ++thread)
            addLongThread(writer, random, sums);
        const std::string path = writer.write("long.data");

        std::set<std::string> stacks;
        for (const size_t threads : {1U, 2U, 6U}) {
            setThreadCount(threads);
            const auto document = openDocument(path);
            const auto rows = rowsOf(*document, "functions");
            QCOMPARE(rows.size(), sums.size());
            for (const Cells& row : rows) {
                QCOMPARE(row.number("calls"), sums[row.text("name")].calls);
                QCOMPARE(row.number("total_ns"), sums[row.text("name")].total);
            }
            stacks.insert(
                foldedStacks(callTree(document->shared<Calls>(), {}, Progress()), CallTree::Measure::Weight));
        }
        QCOMPARE(stacks.size(), 1U);
    }
};

TRACEFIN_SUITE(LoaderTest)
#include "loader_test.moc"
