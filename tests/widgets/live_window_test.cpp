// The window on a trace that is still being written.

#include "app/window/live_view.h"
#include "tests/support/documents.h"
#include "tests/support/live_source.h"
#include "tests/support/stream_replay.h"
#include "tests/widgets/window_driver.h"
#include "widgets/bars/bars.h"
#include "widgets/common/files.h"
#include "widgets/docks/findings_list.h"
#include "widgets/timeline/timeline.h"

#include <QPushButton>
#include <QTableView>
#include <QToolButton>

#include <fstream>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

constexpr int kPatienceMs = 60'000;

/// A window that follows a file.
struct LiveWindow : WindowDriver {
    explicit LiveWindow(uint64_t memory = live::kUsualMemory)
    {
        window.liveView().follow({.path = path, .memory = memory});
        add(loop.steady(1200));
    }

    /// Waits until it has arrived and, unless the view is paused, until it is shown.
    void add(const std::string& text)
    {
        std::ofstream(path, std::ios::app) << text;
        const size_t colon = text.find(": ", text.rfind('\n', text.size() - 2) + 1);
        const size_t blank = text.rfind(' ', colon);
        const Timestamp end = *parseTime(text.substr(blank + 1, colon - blank - 1), {});
        QVERIFY(QTest::qWaitFor(
            [&] {
                return status().held && status().held->end > end &&
                       (status().isPaused ||
                        (!session().isEmpty() && session().workspace().range().end == end));
            },
            kPatienceMs));
        settle();
    }
    void resume()
    {
        press("L");
        QVERIFY(QTest::qWaitFor([&] { return session().workspace().range().end + 1ns == status().held->end; },
                                kPatienceMs));
        settle();
    }
    const LiveView::Status& status() { return window.liveView().status(); }
    QString state() { return find<QLabel>("State of the live trace").text(); }
    LaneKey laneOf(int32_t pid)
    {
        return LaneKey::of(0, *session().documents()[0]->threads().find(Pid{pid}, kMaxTime));
    }
    void clickFinding() { click(*find<FindingsList>().viewport(), {60, 12}); }

    std::string path = writeScratch("live.txt", "");
    ControlLoop loop;
};

} // namespace

class LiveWindowTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void scrollsWithThePresentUntilAClick()
    {
        LiveWindow ui;
        QCOMPARE(ui.state(), "Live");
        QVERIFY(ui.session().findings()->empty());
        std::string text = ui.loop.steady(6000);
        text += ui.loop.spike(30);
        ui.add(text + ui.loop.steady(300));
        QVERIFY(ui.session().zoom().contains(ui.session().workspace().range().end));
        QVERIFY(!ui.session().zoom().contains(ui.session().workspace().range().start));
        QCOMPARE(ui.find<FindingsList>().topLevelItemCount(), 1);

        ui.clickFinding();
        QCOMPARE(ui.state(), "Paused, still recording");
        const TimeRange zoom = ui.session().zoom();
        const Document* shown = ui.session().documents()[0];
        text = ui.loop.spike(50, "backup", 70);
        ui.add(text + ui.loop.steady(300));
        QCOMPARE(ui.session().zoom(), zoom);
        QCOMPARE(ui.session().documents()[0], shown);
        VERIFY_CONTAINS(ui.find<QLabel>("Source of the live trace").text().toStdString(), "1 new finding");

        ui.resume();
        QCOMPARE(ui.state(), "Live");
        QCOMPARE(ui.find<FindingsList>().topLevelItemCount(), 2);
        QVERIFY(ui.session().zoom().length() > 4s);
        VERIFY_CONTAINS(ui.inspected(), "hog-60");
        ui.press("Alt+Left");
        QCOMPARE(ui.session().zoom(), zoom);
        QVERIFY(ui.status().isPaused);
    }

    void anyZoomPauses()
    {
        LiveWindow ui;
        ui.press("W");
        QVERIFY(ui.status().isPaused);
        ui.resume();
        WindowDriver::wheel(*ui.find<Timeline>().viewport(), {400, 60}, 1);
        QVERIFY(ui.status().isPaused);
        WindowDriver::click(ui.find<QToolButton>("Pause"), {8, 8});
        QVERIFY(!ui.status().isPaused);
    }

    /// One of the tasks has no events at all later, so the others get other ThreadIds.
    void keepsTheSelectionTheLanesAndTheFilter()
    {
        LiveWindow ui(4 << 20);
        std::string text = ui.loop.spike(1, "early", 40);
        ui.add(text + ui.loop.steady(100));
        ui.session().showLane(ui.laneOf(40));
        ui.session().showLane(ui.laneOf(50));
        ui.press("Ctrl+L");
        ui.type("event:sched_waking\r");
        QVERIFY(!ui.status().isPaused);
        const QStringList lanes = ui.laneTitles();
        QVERIFY(lanes.contains("early-40"));

        text = ui.loop.steady(9000);
        text += ui.loop.spike(30);
        ui.add(text + ui.loop.steady(300));
        QVERIFY(ui.session().workspace().range().start > timestamp(102'000'000'000));
        QCOMPARE(ui.laneTitles(), lanes);
        QCOMPARE(ui.session().rows().events().size(),
                 eventsOf(ui.session().traces()[0].document, "event:sched_waking").size());

        const TimeRange wait{timestamp(ui.loop.lastSpike), timestamp(ui.loop.lastSpike) + 30ms};
        ui.session().setZoom({wait.start - 30ms, wait.end + 30ms});
        WindowDriver::click(*ui.find<Timeline>().viewport(), ui.at(ui.laneOf(50), wait.start + 15ms));
        QCOMPARE(ui.session().focus().span->span.range(), wait);
        const std::string inspected = ui.inspected();
        ui.resume();
        ui.add(ui.loop.steady(1000));
        QCOMPARE(ui.session().focus().span->span.range(), wait);
        QCOMPARE(ui.session().focus().lane, ui.laneOf(50));
        QCOMPARE(ui.session().workspace().markers[0], wait.start);
        QCOMPARE(ui.inspected(), inspected);
    }

    void aTableGrowsAndKeepsItsRow()
    {
        LiveWindow ui;
        QVERIFY(ui.showTab("Latency"));
        QVERIFY(!ui.status().isPaused);
        auto& table = ui.find<QTableView>("Latency");
        WindowDriver::clickCell(table, "ctl", "Task");
        const auto current = [&] {
            QStringList cells;
            for (int column = 0; column < table.model()->columnCount(); ++column)
                cells << table.currentIndex().siblingAtColumn(column).data().toString();
            return cells;
        };
        QVERIFY(current().contains("600"));
        ui.resume();
        ui.add(ui.loop.steady(400));
        QVERIFY2(current().contains("ctl") && current().contains("800"), qPrintable(current().join('|')));
        QVERIFY(table.selectionModel()->hasSelection());
    }

    void aFindingOutlivesTheStretchThatIsHeld()
    {
        LiveWindow ui(4 << 20);
        std::string text = ui.loop.spike(30);
        ui.add(text + ui.loop.steady(20'000));
        const Timestamp spike = timestamp(ui.loop.lastSpike);
        QVERIFY(ui.session().workspace().range().start > spike + 10s);
        QCOMPARE(ui.find<FindingsList>().topLevelItemCount(), 1);

        ui.clickFinding();
        QVERIFY(QTest::qWaitFor([&] { return ui.session().zoom().contains(spike); }, kPatienceMs));
        WindowDriver::settle();
        QVERIFY(ui.session().zoom().length() < 100ms);
        QCOMPARE(ui.session().focus().span->span.range(), (TimeRange{spike, spike + 30ms}));
        VERIFY_CONTAINS(ui.inspected(), "hog-60");
        QCOMPARE(ui.find<FindingsList>().topLevelItemCount(), 1);

        const std::string path = scratchFile("saved.dat");
        ui.answerNextDialog(QString::fromStdString(path));
        ui.press("Ctrl+S");
        QCOMPARE(rowWhere(rowsOf(*openDocument(path), "spikes"), "blame_name", "hog").number("ts_ns"),
                 nanos(spike));
    }

    /// The snapshot has the spike, but too little before it to judge it.
    void aFilterListsNoFindingTwice()
    {
        LiveWindow ui(4 << 20);
        std::string text = ui.loop.spike(30);
        ui.add(text + ui.loop.steady(1500));
        const Timestamp spike = timestamp(ui.loop.lastSpike);
        QVERIFY(ui.session().setFilter("task:ctl"));
        while (ui.session().workspace().range().start < spike) {
            ui.add(ui.loop.steady(400));
            QCOMPARE(ui.find<FindingsList>().topLevelItemCount(), 1);
        }
    }

    void showsTheEndThoughThePluginsChangedMeanwhile()
    {
        LiveWindow ui;
        ui.press("L");
        ui.add(ui.loop.steady(500));
        WindowDriver::click(ui.find<QToolButton>("Stop"), {8, 8});
        QVERIFY(QTest::qWaitFor([&] { return ui.state() == "Ended"; }, kPatienceMs));
        ui.session().traces()[0].document->setEnabled("power", false);
        ui.session().reanalyse();
        WindowDriver::settle();
        ui.resume();
        QVERIFY(!ui.session().documents()[0]->isEnabled("power"));
    }

    void watchesABoardFromTheDialog()
    {
        const std::string stream = StreamReplay(dataFile("dat/inversion.dat")).whole(20ms);
        const size_t size = stream.size() - StreamReplay::end().size();
        const std::string recorder =
            writeScratch("recorder", fmt::format("#!/bin/sh\necho \"$@\" >\"$0.arguments\"\nhead -c {0} {1}; "
                                                 "cat >/dev/null; tail -c +$(({0} + 1)) {1}\n",
                                                 size, writeScratch("board.stream", stream)));
        chmod(recorder.c_str(), 0700);
        qputenv("TRACEFIN_RECORDER", recorder.c_str());
        WindowDriver ui;
        ui.press("Ctrl+R");
        ui.type("root@board");
        WindowDriver::click(ui.find<QPushButton>("Watch Live"), {9, 9});
        QVERIFY(QTest::qWaitFor([&] { return ui.session().findings() && !ui.session().findings()->empty(); },
                                kPatienceMs));
        qunsetenv("TRACEFIN_RECORDER");
        Settings().remove("record");
        VERIFY_CONTAINS(readFile(recorder + ".arguments"), "--host root@board --preset latency --stream");
        QCOMPARE(ui.window.windowTitle(), "root@board – Tracefin");
        QVERIFY(ui.showTab("Latency"));
        ui.keepPicture("live");

        WindowDriver::click(ui.find<QToolButton>("Stop"), {8, 8});
        const int64_t count = openDocument(dataFile("dat/inversion.dat"))->trace().eventCount();
        QVERIFY(QTest::qWaitFor([&] { return ui.session().documents()[0]->trace().eventCount() == count; },
                                kPatienceMs));
        QCOMPARE(ui.find<QLabel>("State of the live trace").text(), "Ended");
        QCOMPARE(ui.find<NoticeBar>().message(), "");
    }

    void aDroppedLinkLeavesWhatHadArrived()
    {
        const std::string stream = StreamReplay(dataFile("dat/inversion.dat")).whole(20ms);
        const std::string recorder = writeScratch(
            "recorder",
            "#!/bin/sh\ncat " + writeScratch("cut.stream", stream.substr(0, stream.size() - 9000)) +
                "\necho '{\"type\":\"error\",\"text\":\"the link to board broke\"}' >&2; exit 1\n");
        chmod(recorder.c_str(), 0700);
        WindowDriver ui;
        Q_EMIT ui.session().watchWanted("board", {QString::fromStdString(recorder)});
        QVERIFY(QTest::qWaitFor(
            [&] { return ui.find<QLabel>("State of the live trace").text() == "Broken off"; }, kPatienceMs));
        WindowDriver::settle();
        VERIFY_CONTAINS(ui.find<NoticeBar>().message().toStdString(),
                        "the link to board broke. What had arrived can still be saved.");
        QVERIFY(QTest::qWaitFor(
            [&] { return !ui.session().documents()[0]->trace().streams()[0].gaps.empty(); }, kPatienceMs));

        ui.window.liveView().save("/dev/full");
        WindowDriver::settle();
        VERIFY_CONTAINS(ui.find<NoticeBar>().message().toStdString(), "No space left");
        const std::string path = scratchFile("arrived.dat");
        ui.window.liveView().save(path);
        WindowDriver::settle();
        QCOMPARE(openDocument(path)->trace().eventCount(), ui.session().documents()[0]->trace().eventCount());
    }

    void openingAFileEndsIt()
    {
        LiveWindow ui;
        WindowDriver::click(ui.find<QToolButton>("Stop"), {8, 8});
        QVERIFY(QTest::qWaitFor([&] { return ui.state() == "Ended"; }, kPatienceMs));
        ui.open({dataFile("dat/small.dat")});
        QVERIFY(!ui.window.liveView().isOpen());
        QVERIFY(!ui.find<QLabel>("State of the live trace").isVisible());
    }
};

TRACEFIN_SUITE(LiveWindowTest)
#include "live_window_test.moc"
