// What people expect of any window, without reading its manual. Each test takes the steps that they would.

#include "model/calls/calls.h"
#include "tests/support/dat_builder.h"
#include "tests/support/documents.h"
#include "tests/support/uftrace_files.h"
#include "tests/widgets/window_driver.h"
#include "widgets/bars/bars.h"
#include "widgets/bars/filter_edit.h"
#include "widgets/common/theme.h"
#include "widgets/docks/findings_list.h"
#include "widgets/panels/events/event_table.h"
#include "widgets/timeline/painting.h"
#include "widgets/timeline/timeline.h"

#include <QApplication>
#include <QComboBox>
#include <QHeaderView>
#include <QMenu>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSplitter>
#include <QTabWidget>
#include <QTableView>
#include <QToolButton>

#include <filesystem>
#include <future>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

struct Example : WindowDriver {
    explicit Example(const std::string& path = sourceFile("resources/example.dat")) : WindowDriver({path}) {}

    QWidget& lanes = *find<Timeline>().viewport();
    const Workspace& workspace = session().workspace();

    QString currentTab()
    {
        return find<QTabWidget>("Tables").tabText(find<QTabWidget>("Tables").currentIndex());
    }
    void saveView(const std::string& path)
    {
        answerNextDialog(QString::fromStdString(path));
        press("Ctrl+Shift+S");
    }
};

/// Keeps a file being written until it goes.
class SlowExport {
public:
    SlowExport(Session& session, const std::string& path)
    {
        session.write(path, "it", [path, released = m_release.get_future().share()](Progress&) {
            released.wait();
            writeScratch(std::filesystem::path(path).filename(), "done");
            return std::vector<std::string>();
        });
    }

private:
    /// Breaking it wakes the writer.
    std::promise<void> m_release;
};

} // namespace

class HabitsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void escapeLeavesTheFilterBarAndNothingElse()
    {
        Example ui;
        ui.press("N");
        ui.filter("cpu:3");
        ui.press("Esc");
        const Duration before = ui.session().zoom().length();
        ui.press("W");
        QVERIFY(ui.session().zoom().length() < before);
        QCOMPARE(ui.find<FilterEdit>().text(), "");
        QVERIFY(ui.workspace.markers[0] == kWorst.start && ui.workspace.markers[1] == kWorst.end);
        VERIFY_CONTAINS(ui.inspected(), "hog-119");
    }

    void whatWasTypedGoesWithClearOrAnotherFile()
    {
        Example ui;
        for (const bool opensAnother : {false, true}) {
            ui.press("Ctrl+T");
            ui.type("hog");
            ui.filter("nxt_pid == 1");
            QVERIFY(ui.find<FilterEdit>().error());
            opensAnother ? ui.open({dataFile("dat/small.dat")}) : ui.press("Ctrl+Shift+L");
            QVERIFY(!ui.find<FilterEdit>().error());
            QCOMPARE(ui.find<FilterEdit>().text(), "");
            QCOMPARE(ui.find<QLineEdit>("Find a lane").text(), "");
        }
    }

    void allOfTheWindowFollowsTheTheme()
    {
        Example ui;
        ui.press("N");
        ui.filter("nxt_pid == 1");
        ui.command("Theme Dark");
        const QImage picture = ui.window.grab().toImage();
        int light = 0;
        for (int pixel = 0; pixel < picture.width() * picture.height(); ++pixel)
            light += qGray(picture.pixel(pixel % picture.width(), pixel / picture.width())) > 235;
        QVERIFY2(light < picture.width() * picture.height() / 200, std::to_string(light).c_str());
        QVERIFY(ui.find<QLabel>("Mistake in the filter").text().contains(Theme::current().alarm.name()));
        QCOMPARE(ui.find<QTreeWidget>("Tracks").palette().base().color(), Theme::current().base);
        ui.command("Theme Light");
        QVERIFY(ui.find<QLabel>("Mistake in the filter").text().contains(Theme::current().alarm.name()));
    }

    void eachStepIsUndone()
    {
        for (const char* back : {"Alt+Left", "Ctrl+Z"}) {
            Example ui;
            ui.filter("cpu:1");
            ui.press("Ctrl+Shift+L");
            ui.drag(ui.lanes, ui.at({0, "cpu/1"}, kWorst.start - 90ms),
                    ui.at({0, "cpu/1"}, kWorst.end + 90ms));
            ui.press(back);
            QVERIFY(!ui.workspace.selectedRange && !ui.workspace.markers[0] &&
                    ui.workspace.arrangement.filter.empty());
            ui.press("Ctrl+L");
            ui.press(back);
            QVERIFY(!ui.workspace.selectedRange && ui.workspace.arrangement.filter == "cpu:1");
            ui.press("Alt+Right");
            ui.press("Ctrl+Shift+Z");
            QVERIFY(ui.workspace.selectedRange && ui.workspace.arrangement.filter.empty());
        }
    }

    void theInspectorAndTheMarkersFollowTheSelection()
    {
        Example ui;
        ui.press("N");
        ui.press("Ctrl+F");
        ui.type("next_comm=hog");
        ui.press("Return");
        QVERIFY(!ui.session().explanation() && !ui.workspace.markers[1]);
        QVERIFY(ui.inspected().starts_with("sched:sched_switch"));

        ui.press("Esc");
        ui.press("N");
        ui.click(ui.lanes, ui.at({0, "cpu/1"}, kWorst.start + 10ms));
        QVERIFY2(ui.inspected().starts_with("hog-119: running"), ui.inspected().c_str());
        QVERIFY((TimeRange{*ui.workspace.markers[0], *ui.workspace.markers[1]} ==
                 ui.session().focus().span->span.range()));
        ui.press("Alt+Left");
        QVERIFY(ui.inspected().starts_with("sched:sched_switch"));
    }

    void aFindingIsExportedAsATraceThatStillShowsIt()
    {
        Example ui;
        ui.press("N");
        ui.answerNextDialog(QString::fromStdString(scratchFile("finding.dat")));
        ui.command("Selection as a Trace");
        const auto part = openDocument(scratchFile("finding.dat"));
        QVERIFY(part->trace().range().length() < 2 * kWorst.length());
        const auto worst = part->explainer()->worstDelay({});
        QVERIFY(worst->place.range == kWorst && worst->blame->name == "hog");
        // Good news has a colour of its own.
        QCOMPARE(ui.find<NoticeBar>().grab().toImage().pixelColor(2, 2), Theme::current().success);
    }

    void aViewKeepsTheFindingTheTabAndTheUsersLanes()
    {
        Example ui;
        QVERIFY(ui.session().setFilter("event:sched_stat_runtime"));
        ui.settle();
        ui.choose(*ui.find<EventTable>().viewport(), ui.find<EventTable>().cellRect(0, 2).center(),
                  "Plot a Field");
        QTest::keyClick(&ui.find<QComboBox>("Field"), Qt::Key_Return);
        ui.press("Ctrl+Shift+L");
        ui.command("Tabs SQL");
        ui.type("select ts_ns, latency_ns duration_ns from wakeups");
        ui.press("Ctrl+Return");
        ui.click(ui.find<QToolButton>("Show as track"), {5, 5});
        ui.press("Esc");
        ui.press("N");
        ui.press("]");
        ui.press("W");
        QSplitterHandle& handle =
            *qobject_cast<QSplitter*>(ui.find<QTabWidget>("Tables").parentWidget()->parentWidget())
                 ->handle(1);
        ui.drag(handle, handle.rect().center(), handle.rect().center() - QPoint(0, 60));
        ui.saveView(scratchFile("all.view.json"));
        QVERIFY(ui.laneTitles().contains("Query 1") &&
                ui.laneTitles().join(' ').contains("sched_stat_runtime"));

        Example again(scratchFile("all.view.json"));
        again.settle();
        QCOMPARE(again.laneTitles(), ui.laneTitles());
        QCOMPARE(again.inspected(), ui.inspected());
        QVERIFY(again.session().currentFinding() == 0U && again.session().selected().instance == 1);
        QVERIFY(again.session().zoom() == ui.session().zoom() &&
                again.workspace.markers == ui.workspace.markers);
        QCOMPARE(again.currentTab(), "SQL");
        QVERIFY(ui.workspace.lanesPercent && again.workspace.lanesPercent == ui.workspace.lanesPercent);
        ui.click(ui.find<QToolButton>("Dismiss"), {5, 5});
        QVERIFY(std::abs(again.lanes.height() - ui.lanes.height()) < 8);
    }

    void aViewKeepsASelectedSpanAndTheCallFilters()
    {
        Example ui(uftraceSample("allocate.data"));
        QTest::keyClicks(&ui.find<QLineEdit>("Call filters"), "-D 2");
        QTest::keyClick(&ui.find<QLineEdit>("Call filters"), Qt::Key_Return);
        ui.settle();
        const ShownLane calls = *std::ranges::find(ui.session().lanes(), "calls",
                                                   [](const ShownLane& each) { return each.lane.id; });
        const Span last = *calls.lane.layers.front().spans->before(kMaxTime);
        ui.click(ui.lanes, ui.at(calls.key, last.start + last.duration / 2));
        QVERIFY(ui.session().focus().span);
        ui.saveView(scratchFile("calls.view.json"));

        Example again(scratchFile("calls.view.json"));
        QCOMPARE(again.find<QLineEdit>("Call filters").text(), "-D 2");
        QCOMPARE(again.session().documents()[0]->shared<Calls>()->view().filter.depth, 2);
        QVERIFY(again.session().focus().span->span == ui.session().focus().span->span);
    }

    void exportsRunSideBySideAndQuittingAsks()
    {
        Example ui;
        std::optional<SlowExport> first(std::in_place, ui.session(), scratchFile("slow.txt"));
        ui.answerNextDialog(QString::fromStdString(scratchFile("second.dat")));
        QMenu& menu = *ui.window.findChild<QMenu*>("export");
        menu.popup({});
        QTest::keyClick(&menu, Qt::Key_V);
        QTRY_VERIFY(std::filesystem::exists(scratchFile("second.dat")));
        QVERIFY(ui.session().isWriting());

        for (const Qt::Key answer : {Qt::Key_Escape, Qt::Key_Return}) {
            bool wasAsked = false;
            QTimer::singleShot(0, &ui.window, [&] {
                auto* question = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
                wasAsked = question != nullptr;
                QTest::keyClick(question, answer);
            });
            QVERIFY(!ui.window.close() && wasAsked);
        }
        first.reset();
        QTRY_VERIFY(!ui.window.isVisible());
        QCOMPARE(readFile(scratchFile("slow.txt")), "done");
    }

    // From the ground truth of inversion.dat: A-high 158 sets itself to FIFO 80, and waits 33,388,216 ns for
    // its lock.
    void theLatencyTabAgreesWithTheAnswer()
    {
        Example ui(dataFile("dat/inversion.dat"));
        const Cells row = rowWhere(rowsOf(*ui.session().documents()[0], "latency"), "pid", "158");
        QCOMPARE(row.text("priority"), "FIFO 80");
        QCOMPARE(row.number("max_lock_ns"), 33'388'216);
        QVERIFY(ui.showTab("Latency"));
        ui.clickCell(ui.find<QTableView>("Latency"), "158", "For a lock");
        QVERIFY2(ui.inspected().find("33.388 ms\nPriority inversion") != std::string::npos,
                 ui.inspected().c_str());
        QCOMPARE(ui.find<QLabel>("What is listed").text(), "3 waits for a lock: A-high");
    }

    void aFlagCanBeDragged()
    {
        Example ui;
        ui.press("N");
        const TimelineLayout& layout = ui.find<Timeline>().laneLayout();
        const QPoint flag = flagOf(1, ui.workspace, layout).center().toPoint();
        ui.drag(ui.lanes, flag, flag - QPoint(100, 0));
        QVERIFY(ui.workspace.markers[0] == kWorst.start && !ui.workspace.selectedRange);
        QVERIFY(std::abs(layout.x(kWorst.end) - layout.x(*ui.workspace.markers[1]) - 100) < 1);
    }

    void aTabThatIsOpenedByNameHasTheFocus()
    {
        Example ui;
        for (const char* title : {"Tasks", "Interrupts", "Pivot", "Events"}) {
            ui.command(QString("Tabs ") + title);
            QCOMPARE(ui.window.focusWidget()->accessibleName(), title);
        }
    }

    // trace-cmd report prints 691 events of the buffer "irqs".
    void instancesHaveAColumnAndAField()
    {
        Example ui(dataFile("dat/instances.v6.dat"));
        const auto column =
            std::ranges::find(ui.workspace.columns, "Instance") - ui.workspace.columns.begin();
        ui.filter("common_instance == irqs");
        QCOMPARE(ui.session().rows().events().size(), 691);
        QCOMPARE(ui.find<EventTable>().lines().at(0).cells.value(column), "irqs");
        QCOMPARE(std::ranges::count(Example().workspace.columns, "Instance"), 0);
    }

    void findingsSayWhichTraceTheyAreOf()
    {
        Example ui;
        ui.open({dataFile("dat/inversion.dat")}, true);
        auto& list = ui.find<FindingsList>();
        for (int row = 0; const auto& [trace, finding] : *ui.session().findings())
            QVERIFY(list.topLevelItem(row++)
                        ->data(0, Qt::AccessibleTextRole)
                        .toString()
                        .contains(trace == 0 ? "in 1: example.dat" : "in 2: inversion.dat"));
        ui.press("N");
        VERIFY_CONTAINS(ui.inspected(), "in " + ui.session().traces()[ui.session().focus().trace].name());
    }

    void labelsAreApartAndPlain()
    {
        Example ui(dataFile("dat/inversion.dat"));
        const auto& tabs = ui.find<QTabWidget>("Tables");
        QStringList titles;
        for (int index = 0; index < tabs.count(); ++index)
            titles << tabs.tabText(index);
        QVERIFY(titles.contains("Event types") && !titles.contains("Counts"));
        QCOMPARE(titles.filter("system calls", Qt::CaseInsensitive).size(), 1);

        // Between the end of "Time" and the start of "Task" lie at least ten columns of pixels without any
        // ink.
        auto& header = *ui.find<EventTable>().findChild<QHeaderView*>();
        const QImage picture = header.grab().toImage();
        for (int pixel = 0; pixel < 9 * picture.height(); ++pixel)
            QVERIFY(qGray(picture.pixel(header.sectionPosition(3) - 5 + pixel % 9, pixel / 9)) > 200);

        ui.choose(ui.lanes, {40, ui.at({0, "cpu/1"}, kMinTime).y()}, "Filter Out CPU 1");
        QCOMPARE(ui.workspace.arrangement.filter, "-cpu:1");
    }

    void systemCallsThatWereRecordedTwiceShowOnce()
    {
        std::string log;
        for (const char* line :
             {"1.000000: sys_enter: NR 0 (3, 0, 1, 0, 0, 0)", "1.000001: sys_read(fd: 3, buf: 0, count: 1)",
              "1.000005: sys_exit: NR 0 = 1", "1.000006: sys_read -> 0x1",
              "1.000010: sys_enter: NR 3 (3, 0, 1, 0, 0, 0)", "1.000015: sys_exit: NR 3 = 0"})
            log += std::string("  cat-7 [000] ..... ") + line + '\n';
        Example ui(writeScratch("twice.txt", log));
        ui.press("Ctrl+T");
        ui.type("cat");
        ui.press("Return");
        QCOMPARE(std::ranges::count(ui.session().lanes(), "System calls",
                                    [](const ShownLane& each) { return each.lane.title; }),
                 1);
        // The raw events have a call that the named ones lack.
        QVERIFY(ui.showTab("System calls"));
        QCOMPARE(ui.find<QTableView>("System calls").model()->rowCount(), 2);
    }

    void noKeyMeansTwoThings()
    {
        Example ui;
        QStringList keys;
        for (const QAction* action : ui.window.findChildren<QAction*>()) {
            for (const QKeySequence& key : action->shortcuts())
                keys << key.toString();
        }
        QVERIFY(keys.size() > 40 && keys.removeDuplicates() == 0);
    }

    void theRulerOfALongUptimeHasWholeTimes()
    {
        DatBuilder builder;
        builder.addSwitch(0, 157'479'500'000'000, {}, 0, {7});
        builder.addSwitch(0, 157'481'500'000'000, {7}, 1, {});
        const std::string svg = scratchFile("ruler.svg");
        QCOMPARE(runTracefin({"render", writeScratch("uptime.dat", builder.build()), "-o", svg}).status, 0);
        VERIFY_CONTAINS(readFile(svg), ">157479.6 s<");
        QVERIFY(!contains(readFile(svg), ">+"));
    }
};

TRACEFIN_SUITE(HabitsTest)
#include "habits_test.moc"
