#include "plugins/shared/marker_slices.h"
#include "tests/model/text/listing.h"

#include <fmt/core.h>
#include <rapidcheck.h>

namespace tracefin::testing {
namespace {

/// One marker a second, each with the pid that writes it.
std::shared_ptr<Document> withMarkers(const std::vector<std::pair<int, std::string>>& markers)
{
    std::string text = "t-1 [000] 0.0: start:\n";
    for (int second = 0; const auto& [pid, marker] : markers) {
        const bool isOwnEvent = contains(marker, ": ");
        text += fmt::format("t-{} [000] {}.0: {}{}\n", pid, ++second,
                            isOwnEvent ? "" : "tracing_mark_write: ", marker);
    }
    return documentOf(text);
}

std::string tableOf(const Document& document)
{
    std::string text;
    for (const Cells& row : rowsOf(document, "markers"))
        text += fmt::format("{} {} {}+{} pid {} depth {} {};", row.text("kind"), row.text("name"),
                            row.number("ts_ns") / 1'000'000'000, row.number("duration_ns") / 1'000'000'000,
                            row.number("pid"), row.number("depth"), row.text("doubt"));
    return text;
}

class MarkersTest : public QObject {
    Q_OBJECT

private slots:
    void nestsSlicesWithinTheThreadThatWritesThem()
    {
        const auto document = withMarkers({{1, "E|1"},
                                           {1, "B|1|a|b"},
                                           {2, "B|1|other"},
                                           {1, "B|1|inner"},
                                           {1, "E"},
                                           {1, "E|1|a"},
                                           {1, "I|1|ping"},
                                           {1, "just text"}});
        QCOMPARE(tableOf(*document), "slice a|b 2+4 pid 1 depth 0 ;slice other 3+5 pid 2 depth 0 never "
                                     "ends;slice inner 4+1 pid 1 depth 1 ;"
                                     "instant ping 7+0 pid 1 depth 0 ;instant just text 8+0 pid 1 depth 0 ;");
        VERIFY_CONTAINS(warningsOf(*document), "1 end whose begin is not in the trace");
    }

    void pairsAsynchronousSlicesByCookie()
    {
        const auto document = withMarkers({{1, "S|1|io|7"},
                                           {1, "S|1|io|8"},
                                           {2, "F|1|io|7"},
                                           {2, "F|1|io|8"},
                                           {1, "G|1|net|send|1"},
                                           {2, "H|1|net|1"}});
        QCOMPARE(tableOf(*document),
                 "async io 1+2 pid 1 depth 0 ;async io 2+2 pid 1 depth 0 ;async send 5+1 pid 1 depth 0 ;");
        const auto lanes = document->lanes();
        QCOMPARE(std::ranges::find(lanes, "markers/async/io", &Lane::id)->layers.size(), 2U);
    }

    void takesMarkersFromADriversTracepoint()
    {
        QCOMPARE(tableOf(*withMarkers(
                     {{3, "codec: B|2|submit"}, {3, "codec: E|2|submit"}, {3, "codec: other text"}})),
                 "slice submit 1+1 pid 3 depth 0 ;");
    }

    void doubtsSlicesThatLossOrExitCuts()
    {
        const auto document = withMarkers({{1, "B|1|lossy\nCPU:0 [LOST 5 EVENTS]"},
                                           {1, "E"},
                                           {2, "B|2|left"},
                                           {2, "sched_process_exit: comm=t pid=2 prio=120"},
                                           {1, "C|1|n|1"}});
        QCOMPARE(
            tableOf(*document),
            "slice lossy 1+1 pid 1 depth 0 crosses lost events;slice left 3+1 pid 2 depth 0 never ends;");
    }

    void readsARealRecording()
    {
        const auto document = openDocument(dataFile("text/markers.txt.zst"));
        const Cells slow = rowWhere(rowsOf(*document, "markers"), "name", "DrawFrame 13");
        QCOMPARE(slow.number("duration_ns"), 40'320'000);
        QCOMPARE(slow.number("pid"), 147);
        QCOMPARE(rowWhere(rowsOf(*document, "markers"), "name", "two\nlines").text("kind"), "instant");

        const auto samples = rowsOf(*document, "counters");
        QCOMPARE(samples.size(), 20U);
        for (int frame = 0; const Cells& sample : samples)
            QCOMPARE(sample.text("name") + sample.text("value"),
                     "queue depth" + std::to_string(frame++ % 5 - 1));
        QCOMPARE(document->threadLanes(*document->threads().find(Pid{147}, timestamp(slow.number("ts_ns"))))
                     .back()
                     .id,
                 "markers");
    }

    void readsTraceDatAlike()
    {
        QCOMPARE(rowsOf(*openDocument(dataFile("text/dat-marker.dat")), "markers").at(1).text("name"),
                 "cycle end");
        NEEDS_CORPUS();
        const auto dat = rowsOf(*openDocument(corpusFile("x86/markers.dat")), "markers");
        const auto text = rowsOf(*openDocument(dataFile("text/markers.txt.zst")), "markers");
        QVERIFY(std::ranges::equal(dat, text, [](const Cells& left, const Cells& right) {
            return left.text("name") == right.text("name") &&
                   std::abs(left.number("duration_ns") - right.number("duration_ns")) <= 1000;
        }));
    }

    void keepsEverySliceWithinItsParent()
    {
        QVERIFY(rc::check([](const std::vector<std::pair<bool, bool>>& steps) {
            std::vector<std::pair<int, std::string>> markers;
            size_t begun = 0;
            for (const auto& [isSecond, begins] : steps) {
                markers.emplace_back(isSecond ? 2 : 1, begins ? "B|1|slice" : "E|1");
                begun += begins ? 1 : 0;
            }
            const auto document = withMarkers(markers);
            for (const auto& [thread, rows] : document->shared<MarkerSlices>()->byThread) {
                for (size_t depth = 0; depth < rows.size(); ++depth) {
                    begun -= rows[depth]->size();
                    const SpanList& parents = *rows[std::max<size_t>(depth, 1) - 1];
                    rows[depth]->forEach({}, [&](const Span& span) {
                        RC_ASSERT(parents.before(span.start + 1ns).value().end() >= span.end());
                    });
                }
            }
            RC_ASSERT(begun == 0U);
        }));
    }
};

TRACEFIN_SUITE(MarkersTest)

} // namespace
} // namespace tracefin::testing

#include "markers_test.moc"
