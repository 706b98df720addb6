// The frame, and lanes by the dozen.

#include "model/view/finding_lanes.h"
#include "tests/support/dat_builder.h"
#include "tests/support/uftrace_files.h"
#include "tests/widgets/window_driver.h"
#include "widgets/common/theme.h"
#include "widgets/docks/findings_list.h"
#include "widgets/flame/flame_graph.h"
#include "widgets/inspector/inspector.h"
#include "widgets/timeline/timeline.h"

#include <QLabel>
#include <QMenu>
#include <QTabWidget>
#include <QTableView>
#include <QTextBlock>
#include <QTextBrowser>
#include <QToolButton>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

/// Task 100 + N runs on CPU N from 1 s on, for N + 1 ms. One more CPU has no events.
std::string manyCpus()
{
    DatBuilder builder;
    builder.cpuCount = 65;
    for (uint32_t cpu = 0; cpu < 64; ++cpu) {
        const DatBuilder::Task task{static_cast<int32_t>(100 + cpu)};
        builder.addSwitch(cpu, 1'000'000'000, {}, 0, task);
        builder.addSwitch(cpu, 1'001'000'000 + 1'000'000 * uint64_t{cpu}, task, 1, {});
    }
    return writeScratch("many.dat", builder.build());
}

QTreeWidgetItem& trackItem(WindowDriver& ui, const QString& start)
{
    return *ui.find<QTreeWidget>("Tracks").findItems(start, Qt::MatchStartsWith | Qt::MatchRecursive).at(0);
}

void tick(QTreeWidgetItem& item)
{
    QTreeWidget& tree = *item.treeWidget();
    tree.scrollToItem(&item);
    WindowDriver::click(*tree.viewport(),
                        {tree.visualItemRect(&item).left() + 9, tree.visualItemRect(&item).center().y()});
}

QString frontTab(WindowDriver& ui)
{
    const auto& tabs = ui.find<QTabWidget>("Tables");
    return tabs.tabText(tabs.currentIndex());
}

LaneKey laneOf(WindowDriver& ui, const std::string& task)
{
    return LaneKey::of(0, ui.session().documents()[0]->threads().matching(task).at(0));
}

} // namespace

class LanesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void spaceGoesToContent()
    {
        WindowDriver ui({dataFile("dat/inversion.dat")});
        const auto& tabs = ui.find<QTabWidget>("Tables");
        ui.press("N");
        QVERIFY(ui.find<Timeline>().laneLayout().plot.width() > 1280 * 0.6);
        QCOMPARE(tabs.width(), 1280);
        ui.press("X");
        QVERIFY(tabs.height() > 640);
        ui.press("X");
        QVERIFY(ui.find<Timeline>().isVisible() && ui.find<FindingsList>().isVisible());

        ui.open({dataFile("causes/healthy-idle.dat.zst")});
        QVERIFY(!ui.find<FindingsList>().isVisible());
        QVERIFY(tabs.height() > 270);
        VERIFY_CONTAINS(ui.inspected(), "Busiest tasks");
        VERIFY_CONTAINS(ui.inspected(), "Real-time tasks");
        ui.open({dataFile("dat/inversion.dat")});
        QVERIFY(ui.find<FindingsList>().isVisible());
    }

    void theLayoutSuitsTheTrace()
    {
        WindowDriver ui({dataFile("calls/perf-cpu-clock.txt.zst")});
        QCOMPARE(frontTab(ui), "Flame graph");
        QVERIFY(ui.find<FlameGraph>().height() > 400 && ui.find<FlameGraph>().width() > 1200);
        for (const auto& [file, tab] : {std::pair{uftraceSample("allocate.data"), "Functions"},
                                        {dataFile("spi/sabrelite-spidev.dat"), "SPI"},
                                        {dataFile("dat/small.dat"), "Events"}}) {
            ui.open({file});
            QCOMPARE(frontTab(ui), tab);
        }
    }

    // The ground truth of the scene "chain": A-high waits for M-link, which waits for B-low, which C-mid
    // preempts.
    void theCardNamesEveryPartAndBreaksNoName()
    {
        WindowDriver ui({dataFile("dat/inversion.dat")});
        ui.press("N");
        ui.press("N");
        VERIFY_CONTAINS(ui.inspected(), "33.328 ms\nPriority inversion  proved");
        VERIFY_CONTAINS(ui.inspected(), "Late\n■ A-high-166 FIFO 80\nWaits for\n■ M-link-169 FIFO 60\nWaits "
                                        "for\n■ B-low-167 FIFO 10\nBlame\n■ C-mid-168 FIFO 50");
        for (QTextBlock block = ui.find<Inspector>().browser().document()->begin(); block.isValid();
             block = block.next()) {
            for (int line = 1; line < block.layout()->lineCount(); ++line)
                QVERIFY2(block.text()[block.layout()->lineAt(line).textStart() - 1].isSpace(),
                         qPrintable(block.text()));
        }
    }

    void theNextFindingReplacesTheGroupAndAPinKeepsALane()
    {
        WindowDriver ui({dataFile("dat/inversion.dat")});
        const QStringList cpus = ui.laneTitles();
        ui.press("N");
        QCOMPARE(ui.laneTitles(), QStringList({"This finding", "Critical path", "A-high-158", "B-low-159",
                                               "C-mid-160", "CPU 1", "CPU 0", "CPU 2", "CPU 3"}));
        QCOMPARE(ui.session().workspace().findingLanes->waitCaption,
                 "blocked on a lock of B-low-159, 33.388 ms");
        auto& timeline = ui.find<Timeline>();
        ui.click(*timeline.viewport(), timeline.laneLayout().boxOf(laneOf(ui, "C-mid-160"))->pin.center());
        ui.press("N");
        QVERIFY(ui.laneTitles().front() == "C-mid-160" && !ui.laneTitles().contains("A-high-158"));
        ui.press("Esc");
        QCOMPARE(ui.laneTitles(), QStringList{"C-mid-160"} + cpus);
    }

    void aFindingUnfoldsIntoItsOccurrences()
    {
        WindowDriver ui({dataFile("dat/inversion.dat")});
        auto& list = ui.find<FindingsList>();
        ui.click(*list.viewport(), list.visualItemRect(list.topLevelItem(0)).topLeft() + QPoint(6, 12));
        QCOMPARE(list.topLevelItem(0)->childCount(), 3);
        ui.click(*list.viewport(), list.visualItemRect(list.topLevelItem(0)->child(2)).center());
        QCOMPARE(ui.find<QLabel>("Position in the list").text(), "3 of 3 occurrences");
        // The program itself measured its shortest wait from 12.699948.
        QVERIFY(std::chrono::abs(*ui.session().workspace().markers[0] - timestamp(12'699'948'000)) < 50us);
        ui.press("[");
        QCOMPARE(list.currentItem(), list.topLevelItem(0)->child(1));
    }

    void sixtyFourCpusFitAndFiveRemainInTwoSteps()
    {
        WindowDriver ui({manyCpus()});
        auto& timeline = ui.find<Timeline>();
        const auto& boxes = timeline.laneLayout().boxes;
        QCOMPARE(ui.laneTitles().front(), "CPUs (64 of 65)");
        QVERIFY(boxes.size() == 65 && boxes.back().visible == boxes.back().rect);

        ui.drag(*timeline.viewport(), ui.at({0, "cpu/10"}, timestamp(1'005'000'000)),
                ui.at({0, "cpu/14"}, timestamp(1'013'000'000)));
        QVERIFY(ui.showTab("Tasks"));
        QCOMPARE(ui.find<QTableView>("Tasks").model()->rowCount(), 5);
        ui.click(ui.find<QToolButton>("Only these lanes"), {5, 5});
        QCOMPARE(ui.laneTitles().mid(1), QStringList({"CPU 10", "CPU 11", "CPU 12", "CPU 13", "CPU 14"}));
        QVERIFY(boxes.back().rect.height() > 20);

        ui.press("Esc");
        ui.command("Reset the Lanes");
        ui.filter("cpu:3,20-22");
        ui.click(ui.find<QToolButton>("Only these lanes"), {5, 5});
        QCOMPARE(ui.laneTitles(), QStringList({"CPU 3", "CPU 20", "CPU 21", "CPU 22"}));
    }

    void lanesAreHandledInBulk()
    {
        WindowDriver ui({manyCpus()});
        QWidget& lanes = *ui.find<Timeline>().viewport();
        ui.session().setZoom({timestamp(1'060'500'000), timestamp(1'064'000'000)});
        ui.command("Hide Empty");
        QCOMPARE(ui.laneTitles(), QStringList({"CPU 60", "CPU 61", "CPU 62", "CPU 63"}));
        const auto name = [&](const char* id) { return QPoint(50, ui.at({0, id}, kMinTime).y()); };
        ui.click(lanes, name("cpu/60"), Qt::ControlModifier);
        ui.click(lanes, name("cpu/62"), Qt::ControlModifier);
        ui.choose(lanes, name("cpu/62"), "Hide These Lanes");
        QCOMPARE(ui.laneTitles(), QStringList({"CPU 61", "CPU 63"}));

        ui.press("Ctrl+T");
        ui.type("t15");
        ui.press("Return");
        QCOMPARE(ui.laneTitles().size(), 2 + 10);
        ui.press("Esc");
        tick(trackItem(ui, "CPUs"));
        QCOMPARE(ui.laneTitles().size(), 1 + 65 + 10);
        ui.command("Fold All");
        QCOMPARE(ui.laneTitles().size(), 1 + 10);

        ui.find<QToolButton>("Sort and arrange the lanes").menu()->actions().at(1)->trigger();
        ui.settle();
        QCOMPARE(trackItem(ui, "Tasks").child(0)->text(0), "t163-163");
        QCOMPARE(trackItem(ui, "Tasks").child(0)->text(1), "64 ms");
    }

    // The kernel's text has the tgid 333 on the lines of five threads.
    void aProcessLeadsToItsThreads()
    {
        WindowDriver ui({dataFile("text/small.record-tgid.txt.zst")});
        QVERIFY(ui.showTab("Processes"));
        ui.clickCell(ui.find<QTableView>("Processes"), "333", "Running");
        const ShownLane heading = ui.session().lanes().front();
        QVERIFY(heading.isHeading && heading.lane.title == "hackbench 333" && heading.remark == "5 threads");
        Duration summed{};
        for (const SpanLayer& layer : heading.lane.layers)
            layer.spans->forEach({}, [&](const Span& span) { summed += span.duration; });
        QCOMPARE(QString::fromStdString(formatDuration(summed)),
                 ui.find<QTableView>("Processes").currentIndex().data());
        const qsizetype unfolded = ui.laneTitles().size();
        ui.click(*ui.find<Timeline>().viewport(), {40, ui.at(heading.key, kMinTime).y()});
        QCOMPARE(ui.laneTitles().size(), unfolded - 5);
    }

    void aRunTellsWhomItWokeAndLightsItsOtherRuns()
    {
        DatBuilder builder;
        for (const uint64_t start : {1'000'000U, 3'000'000U}) {
            builder.addSwitch(0, start, {}, 0, {7});
            builder.addWakeup("sched_waking", 0, start + 500'000, 7, {8}, 1);
            builder.addSwitch(0, start + 1'000'000, {7}, 1, {});
            builder.addSwitch(1, start + 600'000, {}, 0, {8});
            builder.addSwitch(1, start + 900'000, {8}, 1, {});
        }
        WindowDriver ui({writeScratch("wakes.dat", builder.build())});
        QWidget& lanes = *ui.find<Timeline>().viewport();
        const QPoint other = ui.at({0, "cpu/0"}, timestamp(3'200'000));
        const auto edge = [&] {
            return lanes.grab().toImage().pixelColor(
                other.x(), static_cast<int>(ui.find<Timeline>().laneLayout().boxes[0].row(0).first));
        };
        QCOMPARE(edge(), Theme::colourOfName("t7"));
        QTest::mouseMove(ui.window.windowHandle(),
                         lanes.mapTo(&ui.window, ui.at({0, "cpu/0"}, timestamp(1'200'000))));
        QTRY_COMPARE(edge(), Theme::current().text);

        ui.click(lanes, other);
        VERIFY_CONTAINS(ui.inspected(), "It woke  and they waited\n■\nt8-8\n100.000 µs");
        ui.press("Shift+K");
        QCOMPARE(ui.session().focus().details.title, "t8-8: runnable");
    }

    void aRangeGivesACountersMinimumMeanAndMaximum()
    {
        std::string log;
        for (const char* line :
             {"1.000000: tracing_mark_write: C|7|depth|10", "2.000000: tracing_mark_write: C|7|depth|40",
              "4.000000: tracing_mark_write: C|7|depth|20", "9.000000: tracing_mark_write: C|7|depth|90"})
            log += std::string("  app-7 [000] ..... ") + line + '\n';
        WindowDriver ui({writeScratch("counter.txt", log)});
        ui.session().selectRange({timestamp(1'000'000'000), timestamp(5'000'000'000)}, {}, nullptr);
        ui.settle();
        VERIFY_CONTAINS(ui.inspected(), "Minimum\n10\nMean\n27.5\nMaximum\n40");
    }
};

TRACEFIN_SUITE(LanesTest)
#include "lanes_test.moc"
