#include "model/view/view_file.h"
#include "tests/support/dat_builder.h"
#include "tests/widgets/window_driver.h"
#include "widgets/bars/bars.h"
#include "widgets/bars/filter_edit.h"
#include "widgets/docks/findings_list.h"
#include "widgets/inspector/inspector.h"
#include "widgets/panels/events/event_table.h"
#include "widgets/panels/periodic/cycle_overlay.h"
#include "widgets/tables/distribution_chart.h"
#include "widgets/timeline/timeline.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QMessageBox>
#include <QPushButton>
#include <QTableView>
#include <QTextBrowser>
#include <QTimer>
#include <QToolButton>

#include <filesystem>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

struct Example : WindowDriver {
    explicit Example(const std::string& path = sourceFile("resources/example.dat")) : WindowDriver({path}) {}

    Timeline& timeline = find<Timeline>();
    QWidget& lanes = *timeline.viewport();
    EventTable& table = find<EventTable>();
    const Workspace& workspace = session().workspace();

    QPoint at(const std::string& lane, Timestamp time) { return WindowDriver::at({0, lane}, time); }
    void clickRow(size_t line, Qt::KeyboardModifiers modifiers = {})
    {
        click(*table.viewport(), table.cellRect(line, 3).center(), modifiers);
    }
};

} // namespace

class WindowTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void oneClickNamesTheCause()
    {
        Example ui;
        auto& findings = ui.find<FindingsList>();
        ui.click(*findings.viewport(), findings.visualItemRect(findings.topLevelItem(0)).center());
        QVERIFY(ui.workspace.markers[0] == kWorst.start && ui.workspace.markers[1] == kWorst.end);
        QVERIFY(ui.session().zoom().clippedTo(kWorst) == kWorst &&
                ui.session().zoom().length() < 2 * kWorst.length());
        QCOMPARE(std::ranges::count(ui.session().lanes(), "cyclictest-123",
                                    [](const ShownLane& each) { return each.lane.title; }),
                 1);
        VERIFY_CONTAINS(ui.inspected(), "hog-119 (FIFO 99)");

        ui.press(",");
        QCOMPARE(ui.session().focus().span->span.end(), kWorst.start);
        VERIFY_CONTAINS(ui.inspected(), "interrupt local_timer");
        QCOMPARE(ui.session().focus().details.links.size(), 1U);
        ui.press("K");
        QCOMPARE(ui.session().focus().details.title, "interrupt local_timer");
    }

    void zoomsToANanosecondAndBack()
    {
        Example ui;
        QVERIFY(ui.session().zoom() == ui.workspace.paddedRange());
        const QPoint point = ui.at("cpu/1", kWorst.start);
        const Timestamp under = ui.timeline.laneLayout().time(point.x());
        ui.wheel(ui.lanes, point, 80);
        QVERIFY(ui.session().zoom().length() < 10ns &&
                std::chrono::abs(ui.session().zoom().start - under) < 10ns);
        ui.press("Alt+Left");
        QVERIFY(ui.session().zoom() == ui.workspace.paddedRange());
        ui.press("W");
        const TimeRange zoomed = ui.session().zoom();
        ui.drag(ui.lanes, point, point - QPoint(40, 0), Qt::MiddleButton);
        QVERIFY(ui.session().zoom().start > zoomed.start && ui.session().zoom().length() == zoomed.length());
        ui.press("0");
        QVERIFY(ui.session().zoom() == ui.workspace.paddedRange());
    }

    void filtersByRightClickAndByTyping()
    {
        Example ui;
        ui.choose(ui.lanes, ui.at("cpu/1", kWorst.start + 10ms), "Only Task hog");
        QVERIFY(ui.table.lines().size() > 3 && ui.session().rows().events().size() < 1000);
        ui.click(ui.find<QToolButton>("Remove task:hog"), {5, 5});
        QCOMPARE(ui.session().rows().events().size(), 38'101);

        ui.filter("nxt_pid == 119");
        QCOMPARE(ui.find<FilterEdit>().error()->suggestion, "next_pid");
        QCOMPARE(ui.session().rows().events().size(), 38'101);
        ui.press("Tab");
        ui.press("Return");
        QVERIFY(ui.table.lines().at(0).cells.last().contains("next_pid=119"));
        ui.type("task:cyclic");
        ui.press("Tab");
        QCOMPARE(ui.find<FilterEdit>().text(), "task:cyclictest");
    }

    void measuresAndCopiesRows()
    {
        Example ui;
        ui.clickRow(1);
        ui.clickRow(4, Qt::ShiftModifier);
        QCOMPARE(QString::fromStdString(formatSeconds(*ui.workspace.markers[1])),
                 ui.table.lines()[4].cells[2]);
        QVERIFY(ui.find<QLabel>("Markers").text().contains(
            QString::fromStdString(formatDuration(*ui.workspace.markers[1] - *ui.workspace.markers[0]))));
        ui.press("Ctrl+Shift+C");
        QCOMPARE(QApplication::clipboard()->text().count('\n'), 5);
        ui.press("End");
        QCOMPARE(ui.table.lines().back().cells[0], "38100");
        QTest::mouseDClick(&ui.lanes, Qt::LeftButton, {}, ui.at("cpu/1", kWorst.start + 10ms));
        QCOMPARE(ui.workspace.markers[0], kWorst.start);
        QVERIFY(ui.session().zoom().length() < 2 * kWorst.length());
    }

    void aFindingShowsItsPathAndItsEvidence()
    {
        Example ui(dataFile("causes/chain-disk.dat.zst"));
        ui.press("N");
        const auto showsPath = [&] {
            return ui.timeline.laneLayout().boxOf({0, "critical-path"}) != nullptr;
        };
        QVERIFY(showsPath());
        VERIFY_CONTAINS(ui.inspected(), "Disk I/O");
        VERIFY_CONTAINS(ui.inspected(), "Critical path");
        ui.click(ui.lanes, ui.at("critical-path", timestamp(56'670'803'047)));
        QCOMPARE(ui.session().focus().details.title, "worker-3684: disk 8,0");

        auto& why = ui.find<Inspector>().browser();
        QVERIFY(why.find("block_rq_complete"));
        ui.click(*why.viewport(), why.cursorRect().center() - QPoint(12, 0));
        QCOMPARE(ui.session().focus().details.title, "block:block_rq_complete");
        QVERIFY(showsPath() && ui.session().explanation());
        ui.press("Esc");
        QVERIFY(!showsPath());
    }

    void aPeriodicTaskHasChartsAndALimit()
    {
        Example ui;
        QVERIFY(ui.showTab("Periodic"));
        auto& overlay = ui.find<CycleOverlay>();
        ui.click(overlay, overlay.longestPoint());
        QVERIFY((TimeRange{*ui.workspace.markers[0], *ui.workspace.markers[1]}.clippedTo(kWorst) == kWorst));
        VERIFY_CONTAINS(ui.inspected(), "hog-119");

        // The hog's three spikes last 20 ms each, so a limit above that leaves none of them.
        const auto isOfTask = [](const TraceFinding& each) {
            return contains(each.finding.title, "cyclictest held up by hog");
        };
        QVERIFY(std::ranges::any_of(*ui.session().findings(), isOfTask));
        ui.click(ui.find<QLineEdit>("Limit"), {5, 5});
        ui.type("25 ms");
        ui.press("Return");
        QCOMPARE(ui.workspace.goals.limits.at("cyclictest-123"), 25ms);
        QVERIFY(std::ranges::none_of(*ui.session().findings(), isOfTask));
        QVERIFY(writeView(SavedView::of(ui.workspace), scratchFile("limit.view")));
        QVERIFY(readView(scratchFile("limit.view"))->goals == ui.workspace.goals);

        // A file of filters alone names no trace, and leaves the limit as it is.
        Workspace filtered = ui.workspace;
        SavedView().applyTo(filtered);
        QCOMPARE(filtered.goals.limits.at("cyclictest-123"), 25ms);
    }

    void aRangeLimitsEverything()
    {
        Example ui;
        ui.drag(ui.lanes, ui.at("cpu/1", kWorst.start - 20ms), ui.at("cpu/1", kWorst.end + 20ms));
        QVERIFY(ui.session().rows().events().size() < 2000);
        QCOMPARE(ui.session().findings()->at(0).finding.count, 1);
        QVERIFY(ui.showTab("Tasks"));
        QCOMPARE(ui.find<QTableView>("Tasks").model()->index(0, 1).data().toString(), "hog");
        ui.press("Z");
        QVERIFY(ui.session().zoom() == ui.workspace.selectedRange);
    }

    void tablesAndChartsLeadToTheMaximum()
    {
        Example ui;
        QVERIFY(ui.showTab("Latency"));
        for (const char* name : {"Histogram", "Over time"}) {
            auto& chart = ui.find<DistributionChart>(name);
            ui.press("Esc");
            ui.click(chart, chart.longestPoint());
            QVERIFY(*ui.workspace.markers[1] - *ui.workspace.markers[0] >= kWorst.length());
        }
        QVERIFY(ui.showTab("Interrupts"));
        auto& view = ui.find<QTableView>("Interrupts");
        ui.click(*view.viewport(), view.visualRect(view.model()->index(0, 1)).center());
        QCOMPARE(QString::fromStdString(formatDuration(*ui.workspace.markers[1] - *ui.workspace.markers[0])),
                 view.model()->index(0, 7).data().toString());
    }

    void searchesRowText()
    {
        Example ui;
        ui.press("Ctrl+F");
        ui.type("next_comm=hog");
        ui.press("Return");
        ui.press("F3");
        QVERIFY(ui.find<QLabel>("Hits").text().startsWith("2 of "));
        VERIFY_CONTAINS(ui.inspected(), "hog");
    }

    void arrangesLanes()
    {
        Example ui;
        const auto name = [&](const std::string& lane) { return QPoint(60, ui.at(lane, kMinTime).y()); };
        ui.drag(ui.lanes, name("cpu/2"), name("cpu/0") - QPoint(0, 6));
        QCOMPARE(ui.session().lanes().front().lane.title, "CPU 2");
        ui.choose(ui.lanes, name("cpu/3"), "Pin");
        QCOMPARE(ui.session().lanes().front().lane.title, "CPU 3");
        const QRect before = ui.timeline.laneLayout().boxes.front().rect;
        ui.drag(ui.lanes, {60, before.bottom()}, {60, before.bottom() + 30});
        QVERIFY(ui.timeline.laneLayout().boxes.front().rect.height() > before.height() + 25);
        ui.choose(ui.lanes, name("cpu/0"), "Hide Lane");
        QVERIFY(!ui.workspace.isShown({0, "cpu/0"}));
        ui.press("Alt+Left");
        QVERIFY(ui.workspace.isShown({0, "cpu/0"}));
        ui.press("Ctrl+T");
        ui.type("hog");
        ui.press("Return");
        QCOMPARE(ui.session().lanes().back().lane.title, "hog-119");
    }

    void aSavedViewOpensElsewhere()
    {
        std::filesystem::create_directory(scratchFile("here"));
        Example ui(writeScratch("here/trace.dat", readFile(sourceFile("resources/example.dat"))));
        ui.press("N");
        ui.answerNextDialog("the spike");
        ui.press("M");
        ui.answerNextDialog(QString::fromStdString(scratchFile("here/view.json")));
        ui.press("Ctrl+S");
        std::filesystem::rename(scratchFile("here"), scratchFile("there"));
        const Example colleague(scratchFile("there/view.json"));
        QVERIFY(colleague.workspace.arrangement.zoom == ui.workspace.arrangement.zoom &&
                colleague.workspace.arrangement.order == ui.workspace.arrangement.order);
        QCOMPARE(colleague.workspace.bookmarks.at(0).note, "the spike");
    }

    void theLastViewComesBack()
    {
        MainWindow window({});
        const auto open = [&](const char* name) {
            window.opener().open({{dataFile(name)}});
            WindowDriver::settle();
        };
        open("dat/small.dat");
        QVERIFY(window.session().setFilter("cpu:2"));
        open("dat/lost.dat");
        QCOMPARE(window.session().workspace().arrangement.filter, "");
        open("dat/small.dat");
        QCOMPARE(window.session().workspace().arrangement.filter, "cpu:2");
    }

    void linesUpTwoTraces()
    {
        Example ui;
        ui.open({dataFile("dat/small.dat")}, true);
        QCOMPARE(ui.session().rows().events().size(), 38'101 + 5871);
        ui.clickRow(0);
        ui.press("Shift+End");
        ui.command("event at B");
        QCOMPARE(ui.session().traces()[1].document->trace().range().end + ui.session().traces()[1].offset,
                 ui.session().traces()[0].document->trace().range().start);
    }

    void putsAGuestBesideItsHostThread()
    {
        DatBuilder host;
        DatBuilder guest;
        const auto word = [&](uint64_t value) { return host.number(value, 4); };
        const auto wide = [&](uint64_t value) { return host.number(value, 8); };
        host.options = {{11, wide(1)}, {13, std::string("vm\0", 3) + wide(2) + word(1) + word(0) + word(50)}};
        host.addSwitch(0, 9000, {}, 0, {50});
        host.addSwitch(0, 9900, {50}, 1, {});
        guest.options = {{11, wide(2)},
                         {12, wide(1) + word(0) + word(1) + word(1) + wide(0) + wide(9000) + wide(1)}};
        guest.addSwitch(0, 500, {}, 0, {7});
        WindowDriver ui({writeScratch("host.dat", host.build()), writeScratch("guest.dat", guest.build())});
        QCOMPARE(ui.find<EventTable>().lines().at(1).cells[2], "0.000009500");
        QCOMPARE(ui.laneTitles(), QStringList({"CPU 0", "CPU 0", "t50-50"}));
    }

    void keepsFiltersChoosesColumnsAndExports()
    {
        Example ui;
        QVERIFY(ui.session().setFilter("task:hog"));
        ui.answerNextDialog("culprit");
        ui.command("Keep This Filter");
        ui.press("Ctrl+Shift+L");
        ui.command("Saved culprit");
        QCOMPARE(ui.workspace.arrangement.filter, "task:hog");

        ui.choose(*ui.table.findChild<QHeaderView*>()->viewport(), {5, 5}, "Flags");
        ui.answerNextDialog(QString::fromStdString(scratchFile("rows.csv")));
        ui.choose(*ui.table.viewport(), {50, 5}, "Export All Rows");
        const auto rows = linesOf(readFile(scratchFile("rows.csv")));
        QCOMPARE(rows.at(0), "#,CPU,Time,Task,PID,Event,Info");
        QCOMPARE(std::ssize(rows), ui.session().rows().events().size() + 1);
        ui.answerNextDialog(QString::fromStdString(scratchFile("picture.png")));
        ui.press("Ctrl+E");
        QVERIFY(QImage(QString::fromStdString(scratchFile("picture.png"))).width() >= 1200);
    }

    void aPictureNeverReplacesItsTrace()
    {
        const std::string content = readFile(sourceFile("resources/example.dat"));
        const std::string path = writeScratch("misnamed.png", content);
        WindowDriver ui({path});
        ui.answerNextDialog(QString::fromStdString(path));
        QTimer confirming;
        connect(&confirming, &QTimer::timeout, [] {
            if (auto* question = qobject_cast<QMessageBox*>(QApplication::activeModalWidget()))
                QTest::mouseClick(question->button(QMessageBox::Yes), Qt::LeftButton);
        });
        confirming.start(5);
        ui.press("Ctrl+E");
        VERIFY_CONTAINS(ui.find<NoticeBar>().message().toStdString(), "the file that is being read");
        QVERIFY(readFile(path) == content);
    }

    void aFilterDoesNotHideWhatTheTraceCannotShow()
    {
        WindowDriver ui({writeScratch(
            "switches.txt", "<idle>-0 [000] 1.000000: sched_switch: swapper/0:0 [120] R ==> ctl:7 [19]\n"
                            "ctl-7 [000] 1.000100: sched_switch: ctl:7 [19] S ==> swapper/0:0 [120]\n")});
        ui.filter("task:ctl");
        VERIFY_CONTAINS(ui.inspected(), "in the chosen part");
        VERIFY_CONTAINS(ui.inspected(), "cannot show late");
        ui.push("Copy report");
        VERIFY_CONTAINS(QApplication::clipboard()->text().toStdString(), "cannot show late");
    }

    void aFailedOpenLeavesTheTraceInPlace()
    {
        Example ui;
        ui.open({writeScratch("empty.dat", "")});
        VERIFY_CONTAINS(ui.find<NoticeBar>().message().toStdString(), "empty.dat: the file is empty");
        QCOMPARE(ui.session().rows().events().size(), 38'101);
        QApplication::clipboard()->setText(
            "  sh-7 [000] d..2 3.000000: sched_waking: comm=a pid=8 prio=120 target_cpu=000\n");
        ui.press("Ctrl+V");
        QCOMPARE(ui.table.lines().at(0).cells[3], "sh");
    }
};

TRACEFIN_SUITE(WindowTest)
#include "window_test.moc"
