// The tabs SQL and Compare, and File > Export.

#include "model/view/view_file.h"
#include "tests/support/dat_builder.h"
#include "tests/support/documents.h"
#include "tests/widgets/window_driver.h"
#include "widgets/flame/flame_graph.h"
#include "widgets/panels/events/event_table.h"

#include <QApplication>
#include <QLabel>
#include <QMenu>
#include <QPlainTextEdit>
#include <QTabWidget>
#include <QTableView>
#include <QToolButton>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

void ask(WindowDriver& driver, const QString& query)
{
    WindowDriver::click(*driver.find<QPlainTextEdit>("Query").viewport(), {5, 5});
    driver.press("Ctrl+A");
    driver.type(query + ' ');
    // The driver's own keys would wait for the query to end.
    QTest::keyClick(&driver.find<QPlainTextEdit>("Query"), Qt::Key_Return, Qt::ControlModifier);
}

} // namespace

class SqlPanelsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void runsAQueryAndShowsItOnTheTimeline()
    {
        WindowDriver driver({dataFile("text/small.dat")});
        QVERIFY(driver.showTab("SQL"));
        ask(driver, "select * from wakeups order by latency_ns desc limit 30");
        WindowDriver::settle();
        auto& result = driver.find<QTableView>("Result");
        QCOMPARE(result.model()->rowCount(), 30);

        const Cells worst = std::ranges::max(rowsOf(*driver.session().documents().front(), "wakeups"), {},
                                             [](const Cells& row) { return row.number("latency_ns"); });
        WindowDriver::click(*result.viewport(), {5, 5});
        QCOMPARE(nanos(*driver.session().workspace().markers[0]), worst.number("ts_ns"));
        driver.push("Show as track");
        QCOMPARE(std::ranges::count(driver.session().lanes(), "Query 1",
                                    [](const ShownLane& shown) { return shown.lane.title; }),
                 1);
        QCOMPARE(result.model()->rowCount(), 30);

        // The query, not its rows, goes into the view.
        const std::string view = scratchFile("query.json");
        QVERIFY(writeView(SavedView::of(driver.session().workspace()), view));
        driver.open({view});
        const auto lane = std::ranges::find(driver.session().lanes(), "sql/Query 1",
                                            [](const ShownLane& shown) { return shown.lane.id; });
        QVERIFY(lane != driver.session().lanes().end());
        QVERIFY(std::ranges::any_of(lane->lane.layers, [&](const SpanLayer& layer) {
            const auto span = layer.spans->at(timestamp(worst.number("ts_ns")));
            return span && nanos(span->duration) == worst.number("latency_ns");
        }));

        QMenu* history = driver.find<QToolButton>("History").menu();
        Q_EMIT history->aboutToShow();
        QVERIFY(history->actions().front()->text().startsWith("select * from wakeups"));
    }

    void completesExplainsAndStops()
    {
        WindowDriver driver({dataFile("text/small.dat")});
        QVERIFY(driver.showTab("SQL"));
        auto& editor = driver.find<QPlainTextEdit>("Query");
        WindowDriver::click(*editor.viewport(), {5, 5});
        driver.type("sched_sw");
        QVERIFY(QApplication::activePopupWidget());
        QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_Tab);
        QCOMPARE(editor.toPlainText(), "sched_switch");

        ask(driver, "select * from sched_swich");
        WindowDriver::settle();
        VERIFY_CONTAINS(driver.find<QLabel>("Outcome").text().toStdString(), "Did you mean sched_switch?");
        ask(driver, "with recursive n(x) as (select 1 union all select x + 1 from n) select count(*) from n");
        driver.push("Run");
        QCOMPARE(driver.find<QLabel>("Outcome").text(), "Stopped.");
    }

    void comparesWithAnEarlierRun()
    {
        WindowDriver driver({writeScratch("later.json", R"([{"ph":"X","name":"a","ts":0,"dur":9}])")});
        driver.command("Tabs Compare");
        driver.answerNextDialog(QString::fromStdString(
            writeScratch("earlier.json", R"([{"ph":"X","name":"a","ts":0,"dur":6}])")));
        driver.push("Earlier run");
        const QAbstractItemModel& changes = *driver.find<QTableView>("Changes").model();
        QCOMPARE(changes.rowCount(), 1);
        QCOMPARE(changes.index(0, 1).data().toString(), "6.000 µs");
        QCOMPARE(changes.index(0, 3).data().toString(), "3.000 µs");
        const auto graphs = driver.window.findChildren<FlameGraph*>();
        QCOMPARE(std::ranges::count_if(graphs, &FlameGraph::isVisible), 1);
    }

    void refusesAnEarlierRunThatDoesNotFit()
    {
        WindowDriver driver({dataFile("dat/small.dat")});
        driver.command("Tabs Compare");
        driver.answerNextDialog(
            QString::fromStdString(writeScratch("steady.dat", DatBuilder::steady().build())));
        // Files could hold it, but none can be written there.
        const QByteArray folder = qgetenv("TMPDIR");
        qputenv("TMPDIR", "/proc");
        qputenv("TRACEFIN_MEMORY", "50");
        driver.push("Earlier run");
        qunsetenv("TRACEFIN_MEMORY");
        folder.isEmpty() ? qunsetenv("TMPDIR") : qputenv("TMPDIR", folder);
        QVERIFY(std::ranges::any_of(driver.window.findChildren<QLabel*>(), [](const QLabel* label) {
            return label->text().contains("steady.dat: its") && label->text().contains("of memory");
        }));
    }

    void theTraceCroppedToAFindingStillExplainsIt()
    {
        WindowDriver driver({dataFile("dat/inversion.dat")});
        driver.press("N");
        const std::string path = scratchFile("cropped.dat");
        driver.answerNextDialog(QString::fromStdString(path));
        driver.command("in View as a Trace");
        QVERIFY(openDocument(path)->trace().range().length() <= driver.session().zoom().length());
        VERIFY_CONTAINS(runTracefin({"explain", path}).out, "Priority inversion: A-high-158");
    }

    void anotherTraceStartsAtItsFirstRowWithItsTabsInOrder()
    {
        WindowDriver driver({dataFile("dat/inversion.dat")});
        driver.press("N");
        driver.open({dataFile("spi/sabrelite-spi.dat")});
        QCOMPARE(driver.find<EventTable>().lines().at(0).cells[0], "0");
        QVERIFY(driver.showTab("SPI"));
        const auto& tabs = driver.find<QTabWidget>("Tables");
        QCOMPARE(tabs.tabText(tabs.currentIndex() + 1), "SPI messages");
        QCOMPARE(tabs.tabText(tabs.currentIndex() + 2), "SPI devices");
    }

    void exportsWhatTheFilterKeeps()
    {
        WindowDriver driver({dataFile("text/small.dat")});
        QVERIFY(driver.session().setFilter("event:sched_switch"));
        const std::string path = scratchFile("switches.dat");
        driver.answerNextDialog(QString::fromStdString(path));
        driver.command("Selection as a Trace");
        WindowDriver::settle();
        QCOMPARE(openDocument(path)->trace().eventCount(),
                 eventsOf(openDocument(dataFile("text/small.dat")), "event:sched_switch").size());
    }
};

TRACEFIN_SUITE(SqlPanelsTest)
#include "sql_panels_test.moc"
