#include "model/base/parallel.h"
#include "model/formats/common/transcoder.h"
#include "tests/model/text/listing.h"

#include <rapidcheck.h>

#include <numeric>
#include <random>

namespace tracefin::testing {
namespace {

using Ties = Transcoder::Ties;

struct Planned {
    int64_t time;
    int cpu;
};

std::shared_ptr<Document> transcode(Ties ties, size_t pieces,
                                    const std::function<void(size_t, EventWriter&)>& work)
{
    auto recording = std::make_shared<TranscodedRecording>();
    Progress progress;
    Transcoder transcoder(*recording, ties);
    transcoder.write(pieces, work);
    transcoder.finish(progress);
    return openDocument(recording);
}

/// The places in `plan` of the events, as they come back.
std::vector<int64_t> orderRead(const std::vector<Planned>& plan, size_t perPiece, Ties ties,
                               const std::string& padding = {})
{
    const auto document = transcode(ties, plan.size() / perPiece + 1, [&](size_t piece, EventWriter& out) {
        for (size_t index = piece * perPiece; index < std::min(plan.size(), (piece + 1) * perPiece);
             ++index) {
            out.begin(out.stream({Cpu{plan[index].cpu}}), out.type("", "tick"), timestamp(plan[index].time),
                      Pid{1});
            out.putUnsigned("index", index);
            out.putText("padding", padding);
        }
    });
    std::vector<int64_t> order;
    const EventList events = eventsOf(document);
    events.forEach(Row{0}, events.size(), [&](const EventRef&, const Event& event) {
        order.push_back(document->trace().schema()[event.type].field("index").integer(event));
    });
    return order;
}

std::vector<int64_t> orderExpected(const std::vector<Planned>& plan, Ties ties)
{
    std::vector<int64_t> order(plan.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int64_t index) {
        const Planned& event = plan[static_cast<size_t>(index)];
        return std::pair(event.time, ties == Ties::ByStream ? event.cpu : 0);
    });
    return order;
}

class TranscodeTest : public QObject {
    Q_OBJECT

private slots:
    void keepsEveryKindOfValue()
    {
        const auto list = listOf(transcode(Ties::ByStream, 1, [](size_t, EventWriter& out) {
            out.begin(out.stream({}), out.type("demo", "all"), timestamp(5), Pid{7}, Event::HardIrq, 2);
            out.putSigned("low", INT64_MIN);
            out.putAddress("high", UINT64_MAX);
            out.putReal("real", -0.25);
            out.putText("text", "first");
            out.putText("text", "last");
            out.putBytes("bytes", std::vector<uint8_t>{0, 255});
            out.putWords("words", std::vector<uint64_t>{1, 1ULL << 40});
            out.begin(out.stream({}), out.type("demo", "all"), timestamp(6), Pid{7});
            out.putSigned("low", 0);
            out.putInfo("its own text");
        }));
        QCOMPARE(list.size(), 2U);
        QCOMPARE(list[0].info, "low=-9223372036854775808 high=0xffffffffffffffff real=-0.25 text=last "
                               "bytes=[0,255] words=[1,1099511627776]");
        QCOMPARE(list[0].flags, "..h2.");
        QCOMPARE(list[1].summary(), "all low=0");
        QCOMPARE(list[1].info, "its own text");
    }

    void sortsStablyHoweverItIsCut()
    {
        QVERIFY(rc::check([] {
            std::vector<Planned> plan(*rc::gen::inRange<size_t>(0, 120));
            const int64_t disorder = *rc::gen::element(1, 3, 50);
            for (int64_t time = 0; Planned & event : plan) {
                time += *rc::gen::element(0, 0, 1);
                event = {time + *rc::gen::inRange<int64_t>(0, disorder), *rc::gen::inRange(0, 4)};
            }
            const Ties ties = *rc::gen::element(Ties::ByStream, Ties::AsWritten);
            RC_ASSERT(orderRead(plan, *rc::gen::inRange<size_t>(1, 30), ties) == orderExpected(plan, ties));
        }));
    }

    void joinsTheSmallChunksOfManyStreams()
    {
        const auto document = transcode(Ties::AsWritten, 20, [](size_t piece, EventWriter& out) {
            for (int cpu = 0; cpu < 300; ++cpu)
                out.begin(out.stream({Cpu{cpu}}), out.type("", "tick"),
                          timestamp(1000 * static_cast<int64_t>(piece) + cpu), Pid{1});
        });
        QCOMPARE(document->trace().eventCount(), 6000);
        for (const StreamInfo& stream : document->trace().recording().streams)
            QCOMPARE(stream.chunkCount, 1U);
    }

    void sortsMoreThanItHoldsInMemory()
    {
        std::mt19937 random(1);
        std::vector<Planned> plan(30'000);
        for (Planned& event : plan)
            event = {static_cast<int64_t>(random() % 5000), static_cast<int>(random() % 3)};
        for (const Ties ties : {Ties::ByStream, Ties::AsWritten})
            QVERIFY(orderRead(plan, plan.size(), ties, std::string(400, 'x')) == orderExpected(plan, ties));
    }

    void mergesManyRunsInStretches()
    {
        std::mt19937 random(2);
        std::vector<Planned> plan(20'000);
        for (Planned& event : plan)
            event = {static_cast<int64_t>(random() % 700), static_cast<int>(random() % 3)};
        for (const Ties ties : {Ties::ByStream, Ties::AsWritten})
            QVERIFY(orderRead(plan, 12, ties) == orderExpected(plan, ties));
    }

    void describesTheSameWithAnyNumberOfThreads()
    {
        const size_t before = threadCount();
        for (const size_t threads : {1U, 4U}) {
            setThreadCount(threads);
            const auto document = transcode(Ties::ByStream, 40, [](size_t piece, EventWriter& out) {
                const auto cpu = static_cast<int32_t>(40 - piece);
                out.begin(out.stream({Cpu{cpu}}), out.type("", piece % 2 ? "a" : "b"), timestamp(1), Pid{1});
                out.putSigned("f" + std::to_string(cpu), 1);
            });
            const Recording& recording = document->trace().recording();
            QCOMPARE(recording.schema[TypeId{0}].name(), "a");
            QCOMPARE(recording.streams.size(), 41U);
            for (size_t index = 0; index < 20; ++index) {
                QCOMPARE(recording.schema.find("b")->fields()[index].name,
                         "f" + std::to_string(40 - 2 * index));
                QCOMPARE(slot(*recording.streams[index].cpu), index);
            }
        }
        setThreadCount(before);
    }

    void placesLossesBetweenPieces()
    {
        const auto document = transcode(Ties::AsWritten, 2, [](size_t piece, EventWriter& out) {
            const StreamKey stream = out.stream({Cpu{0}});
            out.begin(stream, out.type("", "tick"), timestamp(piece == 0 ? 10 : 90), Pid{1});
            if (piece == 0) {
                out.lose(stream, 3);
                out.lose(stream, 4);
            }
        });
        const auto& gaps = document->trace().streams()[0].gaps;
        QCOMPARE(gaps.size(), 1U);
        QVERIFY((gaps[0].range == TimeRange{timestamp(10), timestamp(90)}));
        QCOMPARE(gaps[0].lostEvents.value_or(0), 7);
    }

    void warnsOfTooManyFields()
    {
        const auto document = transcode(Ties::ByStream, 1, [](size_t, EventWriter& out) {
            out.begin(out.stream({}), out.type("", "wide"), timestamp(1), Pid{1});
            for (int field = 0; field < 600; ++field)
                out.putSigned(std::to_string(field), field);
        });
        QCOMPARE(listOf(document)[0].fields.number("510"), 510);
        VERIFY_CONTAINS(warningsOf(*document), "over 511 fields");
    }
};

TRACEFIN_SUITE(TranscodeTest)

} // namespace
} // namespace tracefin::testing

#include "transcode_test.moc"
