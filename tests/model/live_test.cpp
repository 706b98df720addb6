// Following a trace that is still being written, in the model and with `tracefin watch`.

#include "model/live/live_trace.h"
#include "model/query/table_query.h"
#include "tests/support/live_source.h"
#include "tests/support/logs.h"
#include "tests/support/stream_replay.h"

#include <QJsonDocument>
#include <QJsonObject>

#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

using namespace tracefin;
using namespace tracefin::testing;
using namespace std::string_literals;

namespace {

/// Steps through a live trace, and keeps all that it is told.
struct Follower {
    explicit Follower(const std::string& path, uint64_t memory = live::kUsualMemory)
        : trace({.path = path, .memory = memory})
    {
    }

    void step()
    {
        live::Step next = trace.advance(settings, progress);
        if (next.snapshot)
            snapshot = next.snapshot;
        news.insert(news.end(), next.news.begin(), next.news.end());
        for (const std::string& line : next.warnings)
            said += line + '\n';
        for (const std::string& line : next.repeats)
            said += line + '\n';
        failure = next.failure;
        hasEnded = next.isLast;
    }
    /// Returns false if the trace has ended first, or after a minute.
    bool stepUntil(const std::function<bool()>& isDone)
    {
        for (const QDeadlineTimer deadline(60'000); !isDone() && !hasEnded && !deadline.hasExpired();)
            step();
        return isDone();
    }
    bool finish()
    {
        return stepUntil([&] { return hasEnded; });
    }
    int64_t eventCount() const { return snapshot ? snapshot->document->trace().eventCount() : 0; }

    SnapshotSettings settings{withExtensions(builtInPlugins(), {}, [](const std::string&) {})};
    Progress progress;
    live::LiveTrace trace;
    std::optional<Snapshot> snapshot;
    std::vector<Finding> news;
    std::string said;
    std::string failure;
    bool hasEnded = false;
};

std::string tablesIn(const Document& document)
{
    std::string text;
    for (const TableInfo& table : tablesOf(document.plugins())) {
        TableWriter writer(table.columns, TextFormat::Csv, [&](std::string_view part) { text += part; });
        if (const auto source = document.table(table.name))
            source->rows({}, [&](TableRow&& row) { writer.add(row); });
        writer.flush();
    }
    return text;
}

/// Sends it in pieces that end anywhere, over several steps.
void sendInPieces(LivePipe& pipe, std::string_view bytes, unsigned seed)
{
    std::mt19937 random(seed);
    const size_t most = bytes.size() / 4 + 2;
    while (!bytes.empty()) {
        const size_t size = std::min(bytes.size(), random() % (random() % 2 ? most : 100) + 1);
        pipe.send(bytes.substr(0, size));
        bytes.remove_prefix(size);
        std::this_thread::sleep_for(25ms);
    }
    pipe.close();
}

std::vector<QJsonObject> rowsIn(const std::string& lines)
{
    std::vector<QJsonObject> rows;
    for (const std::string& line : linesOf(lines))
        rows.push_back(QJsonDocument::fromJson(line.c_str()).object());
    return rows;
}

void append(const std::string& path, const std::string& text)
{
    std::ofstream(path, std::ios::app) << text;
}

} // namespace

class LiveTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void piecesGiveWhatTheWholeFileDoes_data()
    {
        QTest::addColumn<QString>("name");
        QTest::addColumn<bool>("isText");
        for (const char* name :
             {"causes/chain-disk.dat.zst", "causes/irqs-off.dat.zst", "causes/healthy-busy.dat.zst",
              "dat/inversion.dat", "dat/sabrelite-spidev.dat", "drivers/buses-a.dat"}) {
            QTest::addRow("%s as a stream", name) << name << false;
            QTest::addRow("%s as text", name) << name << true;
        }
    }
    void piecesGiveWhatTheWholeFileDoes()
    {
        QFETCH(QString, name);
        QFETCH(bool, isText);
        std::string path = dataFile(name.toStdString());
        const std::string bytes = isText ? runTracefin({"report", path}).out : StreamReplay(path).whole(20ms);
        const auto whole = openWithRules(isText ? writeScratch("whole.txt", bytes) : path);

        LivePipe pipe;
        Follower follower(pipe.path);
        const std::jthread writer(sendInPieces, std::ref(pipe), std::string_view(bytes),
                                  static_cast<unsigned>(name.size()));
        QVERIFY(follower.finish());
        QCOMPARE(follower.failure, "");
        QVERIFY(follower.snapshot->isWhole);
        QCOMPARE(reportOf(follower.snapshot->document), reportOf(whole));
        QCOMPARE(tablesIn(*follower.snapshot->document), tablesIn(*whole));
        const auto findings = whole->findings({});
        QCOMPARE(follower.news.empty(), findings.empty());
        QVERIFY(findings.empty() ||
                std::ranges::count(follower.news, findings.front().title, &Finding::title) > 0);
    }

    /// A CPU that is behind the others must not look idle meanwhile.
    void aSnapshotHasEveryEventUpToItsEnd()
    {
        const std::string path = dataFile("dat/inversion.dat");
        const EventList all = eventsOf(openDocument(path));
        StreamReplay replay(path);
        Progress progress;
        const auto decoder = live::streamDecoder({});
        decoder->feed(replay.begin(), progress);
        for (Timestamp time = replay.range().start; time < replay.range().end;) {
            const std::string round = replay.roundUpTo(time += replay.range().length() / 9);
            // Half a round has the pages of only some CPUs.
            for (const std::string& half :
                 {round.substr(0, round.size() / 2), round.substr(round.size() / 2)}) {
                decoder->feed(half, progress);
                for (size_t first = 0; first < decoder->segments.size(); first += 3) {
                    const live::Segments run(decoder->segments.begin() + static_cast<ptrdiff_t>(first),
                                             decoder->segments.end());
                    QCOMPARE(openDocument(decoder->opener()(run, progress))->trace().eventCount(),
                             raw(all.rowAt(run.back()->times.end)) -
                                 raw(all.rowAt(run.front()->times.start)));
                }
            }
        }
        QVERIFY(decoder->segments.size() > 3);
    }

    void tellsOfASpikeWhileTheFileGrows()
    {
        ControlLoop loop;
        const std::string path = writeScratch("growing.txt", "# tracer: nop\n");
        Follower follower(path);
        follower.step();
        append(path, loop.steady(1500));
        QVERIFY(follower.stepUntil([&] { return follower.eventCount() == 2250; }));
        const auto before = follower.snapshot->document;
        QVERIFY(follower.news.empty());

        // No event follows it, and half a line waits for its end.
        append(path, loop.spike(30));
        const std::string rest = loop.steady(500);
        append(path, rest.substr(0, 40));
        QVERIFY(follower.stepUntil([&] { return !follower.news.empty(); }));
        QCOMPARE(nanos(follower.news[0].place.range.start), loop.lastSpike);
        QCOMPARE(follower.news[0].place.range.length(), 30ms);
        QCOMPARE(follower.news[0].explanation->blame->name, "hog");
        append(path, rest.substr(40));
        QVERIFY(follower.stepUntil([&] { return follower.eventCount() == 2250 + 4 + 750; }));
        follower.trace.stop();
        QVERIFY(follower.finish());
        QCOMPARE(follower.news.size(), 1U);
        QCOMPARE(follower.said + follower.failure, "");
        QCOMPARE(before->trace().eventCount(), 2250);
    }

    void aRepeatIsNewsOnlyIfItIsFarWorseOrLongAfter()
    {
        ControlLoop loop;
        const std::string path = writeScratch("repeats.txt", loop.steady(1200));
        Follower follower(path);
        std::vector<int64_t> expected;
        for (const auto& [quiet, length, isNews] :
             {std::tuple{0, 10, true}, {100, 12, false}, {100, 40, true}, {11'000, 9, true}}) {
            std::string text = loop.steady(quiet);
            text += loop.spike(length);
            append(path, text + loop.steady(300));
            if (isNews)
                expected.push_back(loop.lastSpike);
            QVERIFY(follower.stepUntil([&] {
                return follower.snapshot && follower.snapshot->held.end > timestamp(loop.lastSpike) + 290ms;
            }));
        }
        follower.trace.stop();
        QVERIFY(follower.finish());
        std::vector<int64_t> told;
        for (const Finding& finding : follower.news) {
            told.push_back(nanos(finding.place.range.start));
            QCOMPARE(finding.count, 1);
        }
        QCOMPARE(told, expected);
        VERIFY_CONTAINS(follower.said, "1 more time");
    }

    void tellsOfAWaitThatDoesNotEnd()
    {
        ControlLoop loop;
        std::string text = loop.steady(1200);
        text += loop.beginSpike();
        const std::string path = writeScratch("hung.txt", text + loop.marker(1500));
        Follower follower(path);
        QVERIFY(follower.stepUntil([&] { return !follower.news.empty(); }));
        VERIFY_CONTAINS(follower.news[0].summary, "at least 1.500 s");
        text = loop.marker(100);
        text += loop.endSpike(100);
        append(path, text + loop.steady(400));
        QVERIFY(follower.stepUntil([&] { return follower.news.size() == 2; }));
        QCOMPARE(follower.news[1].place.range,
                 (TimeRange{timestamp(loop.lastSpike), timestamp(loop.lastSpike) + 1700ms}));
    }

    void holdsTheNewestAndTheSurroundingsOfFindings()
    {
        ControlLoop loop;
        std::string text = loop.steady(4000);
        text += loop.spike(25);
        text += loop.steady(20'000);
        const std::string output = scratchFile("held.dat");
        const Outcome watched =
            runTracefin({"watch", "-", "--memory", "4", "--format", "jsonl", "-o", output}, text);
        QCOMPARE(watched.status, 0);
        QCOMPARE(rowsIn(watched.out).size(), 1U);
        QCOMPARE(rowsIn(watched.out)[0]["ts_ns"].toInteger(), loop.lastSpike);
        VERIFY_CONTAINS(watched.err, "only the surroundings of findings are held");
        QVERIFY(!contains(watched.err, "kernel lost"));

        // trace-cmd finds the spike and the end in the file, and a mark between them.
        const std::string report = runProgram("trace-cmd", {"report", output}).out;
        QCOMPARE(report.find("104.025001") < report.find("EVENTS DROPPED"), true);
        VERIFY_CONTAINS(report, "124.024110");
        QVERIFY(!contains(report, " 100.") && !contains(report, " 110."));
        QVERIFY(linesOf(report).size() < linesOf(text).size() / 3);
        const auto saved = rowWhere(rowsOf(*openDocument(output), "spikes"), "blame_name", "hog");
        QCOMPARE(saved.number("ts_ns"), loop.lastSpike);
    }

    void aStreamIsCutToTheLimitToo()
    {
        StreamReplay replay(dataFile("dat/inversion.dat"));
        std::string stream = replay.begin();
        const Duration length = replay.range().length() + 1ms;
        for (int pass = 0; pass < 40; ++pass) {
            replay.rewind(replay.range().start + pass * length);
            for (int round = 1; round <= 8; ++round)
                stream += replay.roundUpTo(replay.range().start + pass * length + length * round / 8);
        }
        Follower follower(writeScratch("long.stream", stream + StreamReplay::end()), 4 << 20);
        const Timestamp end = replay.range().end + 39 * length;
        QVERIFY(follower.stepUntil([&] { return follower.snapshot && follower.snapshot->held.end > end; }));
        const Snapshot whole = follower.trace.whole(follower.settings, follower.progress);
        QCOMPARE(whole.document->trace().range().end, end);
        QVERIFY(whole.document->trace().eventCount() < 20 * replay.eventCount());
        QVERIFY(whole.document->trace().range().start < whole.held.start);
        QCOMPARE(std::ranges::count(whole.findings, "lost_events", &Finding::kind), 0);
        QVERIFY(std::ranges::any_of(whole.document->trace().streams()[0].gaps, &Gap::isUnloaded));
    }

    void aStreamThatBreaksOffEndsInAGap()
    {
        const std::string stream = StreamReplay(dataFile("dat/inversion.dat")).whole(20ms);
        const std::string output = scratchFile("broken.dat");
        const Outcome watched =
            runTracefin({"watch", "-", "-o", output}, stream.substr(0, stream.size() - 9000));
        QCOMPARE(watched.status, 1);
        VERIFY_CONTAINS(watched.err, "standard input: the stream broke off");
        VERIFY_CONTAINS(watched.out, "lost_events");
        VERIFY_CONTAINS(runProgram("trace-cmd", {"report", output}).out, "sched_switch");
    }

    void lostEventsAreAGapAndAMessage()
    {
        ControlLoop loop;
        std::string text = loop.steady(1200) + "CPU:0 [LOST 750 EVENTS]\n";
        loop.steady(500);
        const Outcome watched = runTracefin({"watch", "-", "--format", "jsonl"}, text + loop.steady(500));
        VERIFY_CONTAINS(watched.err, "Events are missing from 101.198110 s on");
        QCOMPARE(rowsIn(watched.out).size(), 1U);
        QCOMPARE(rowsIn(watched.out)[0]["kind"].toString(), "lost_events");
    }

    void followsAFileThatIsEmptiedOrReplaced()
    {
        ControlLoop loop;
        const std::string path = writeScratch("rotated.txt", loop.steady(200));
        Follower follower(path);
        QVERIFY(follower.stepUntil([&] { return follower.eventCount() == 300; }));
        std::filesystem::rename(writeScratch("next.txt", loop.steady(200)), path);
        QVERIFY(follower.stepUntil([&] { return follower.eventCount() == 600; }));
        QCOMPARE(follower.said, "");
        std::ofstream(path) << loop.steady(20);
        QVERIFY(follower.stepUntil([&] { return follower.eventCount() == 630; }));
        VERIFY_CONTAINS(follower.said, "The file was emptied");
        QCOMPARE(follower.snapshot->document->trace().streams()[0].gaps.size(), 1U);

        append(path, "  sh-1 [000] ..... 2.000000: tracing_mark_write: after a restart\n");
        QVERIFY(follower.finish());
        VERIFY_CONTAINS(follower.failure, "rotated.txt: its time starts over");
        QCOMPARE(follower.eventCount(), 630);
    }

    void worksWithoutRoomForTemporaryFiles()
    {
        ControlLoop loop;
        std::string text = loop.steady(1200);
        text += loop.spike(25);
        const auto watch = [&](const std::string& output) {
            return runProgram("env",
                              {"TMPDIR=/nonexistent",
                               QCoreApplication::applicationDirPath().toStdString() + "/tracefin", "watch",
                               "-", "-o", output},
                              text);
        };
        QCOMPARE(watch(scratchFile("no-room.dat")).status, 0);
        QCOMPARE(openDocument(scratchFile("no-room.dat"))->trace().eventCount(), 1804);
        const Outcome full = watch("/dev/full");
        QCOMPARE(full.status, 1);
        VERIFY_CONTAINS(full.out, "hog");
        VERIFY_CONTAINS(full.err, "/dev/full: cannot write: No space left");
    }

    void watchPrintsBeforeItsInputEndsAndStopsAtASignal()
    {
        ControlLoop loop;
        std::string text = loop.steady(1200);
        text += loop.spike(25);
        const std::string path = writeScratch("watched.txt", text + loop.steady(300));
        const Outcome watch =
            runProgram("timeout", {"120", "sh", "-c",
                                   R"("$0" watch "$1" --format jsonl >"$2" &
                                      until [ -s "$2" ]; do sleep 0.05; done
                                      kill $! && wait $! && cat "$2")",
                                   QCoreApplication::applicationDirPath().toStdString() + "/tracefin", path,
                                   scratchFile("watched.jsonl")});
        QCOMPARE(watch.status, 0);
        QCOMPARE(watch.out, runTracefin({"table", "spikes", path, "--format", "jsonl"}).out);
    }

    void watchPrintsAllSpikesOfAFileThatComesAtOnce()
    {
        const std::string text = runTracefin({"report", dataFile("dat/inversion.dat")}).out;
        const std::string spikes = runTracefin({"table", "spikes", "-", "--format", "csv"}, text).out;
        QVERIFY(linesOf(spikes).size() > 3);
        const std::string program = QCoreApplication::applicationDirPath().toStdString() + "/tracefin";
        QCOMPARE(runProgram("sh", {"-c", "exec \"$0\" watch - --format csv <\"$1\"", program,
                                   writeScratch("at-once.txt", text)})
                     .out,
                 spikes);
    }

    void watchSaysWhatItCouldNotSee()
    {
        ControlLoop loop;
        const Outcome healthy = runTracefin({"watch", "-"}, loop.steady(500));
        QCOMPARE(healthy.out, "");
        VERIFY_CONTAINS(healthy.err, "no findings. From 100.000 s to 100.498 s: Nothing stands out");
        VERIFY_CONTAINS(runTracefin({"watch", "-"}, loop.marker(1)).err, "cannot tell of delays");
        VERIFY_CONTAINS(runTracefin({"watch", "-", "--over", "ctl=5us"}, loop.steady(500)).out, "ctl-50");
    }

    void watchHandsTheRecorderItsFlags()
    {
        const std::string stream =
            writeScratch("board.stream", StreamReplay(dataFile("dat/inversion.dat")).whole(20ms));
        const std::string recorder = writeScratch(
            "recorder",
            "#!/bin/sh\nprintf '<%s>' \"$@\" >&2; echo >&2; cat " + stream +
                "\necho '{\"type\":\"error\",\"text\":\"the link to board broke\"}' >&2; exit 1\n");
        chmod(recorder.c_str(), 0700);
        const Outcome watched =
            runProgram("env", {"TRACEFIN_RECORDER=" + recorder,
                               QCoreApplication::applicationDirPath().toStdString() + "/tracefin", "watch",
                               "-e", "irq_*", "--host", "board", "--format", "jsonl", "-f", "irq > 3", "-Fc",
                               "--", "ls", "-o", "[a,b]"});
        VERIFY_CONTAINS(
            watched.err,
            "<--host><board><-e><irq_*><-f><irq > 3><-Fc><--stream><--progress><json><--stop-on-eof>"
            "<--><ls><-o><[a,b]>");
        VERIFY_CONTAINS(watched.err, "board: the link to board broke.");
        QCOMPARE(watched.status, 1);
        QVERIFY(!rowsIn(watched.out).empty());
    }

    void refusesWhatCannotBeFollowed_data()
    {
        QTest::addColumn<QByteArray>("input");
        QTest::addColumn<QString>("message");
        QTest::newRow("nothing") << QByteArray() << "nothing arrived";
        QTest::newRow("prose") << QByteArray("Permission denied\n") << "it starts with \"Permission denied\"";
        QTest::newRow("a trace.dat") << QByteArray::fromStdString(readFile(dataFile("fuzz/sample.dat")))
                                     << "cannot be followed";
        QTest::newRow("a later version") << QByteArray("tracefin-live 2\n") << "version \"2\"";
        QTest::newRow("junk in a stream")
            << QByteArray("tracefin-live 1\nWelcome to the board!") << "is damaged";
    }
    void refusesWhatCannotBeFollowed()
    {
        QFETCH(QByteArray, input);
        QFETCH(QString, message);
        const Outcome watched = runTracefin({"watch", "-"}, input.toStdString());
        QCOMPARE(watched.status, 1);
        VERIFY_CONTAINS(watched.err, "standard input: ");
        VERIFY_CONTAINS(watched.err, message.toStdString());
    }
};

TRACEFIN_SUITE(LiveTest)
#include "live_test.moc"
