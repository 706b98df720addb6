#include "model/view/view_file.h"
#include "tests/support/uftrace_files.h"
#include "tests/widgets/window_driver.h"
#include "widgets/bars/bars.h"
#include "widgets/calls/symbol_bar.h"
#include "widgets/flame/flame_graph.h"

#include <QAbstractButton>
#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QTableView>
#include <QTreeWidget>
#include <QXmlStreamReader>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

QRect frameOf(const FlameGraph& graph, const std::string& name)
{
    const CallTree& tree = *graph.flame().tree;
    const auto node =
        std::ranges::find(tree.nodes, tree.calls->functions.find(name), &CallTree::Node::function);
    return node == tree.nodes.end() ? QRect() : graph.rectOf(tree.indexOf(*node));
}

QTreeWidgetItem* rowOf(const QTreeWidget& list, const QString& text)
{
    return list.findItems(text, Qt::MatchExactly | Qt::MatchRecursive).value(0);
}

size_t rowsOfCalls(const Session& session)
{
    const auto lane =
        std::ranges::find(session.lanes(), "calls", [](const ShownLane& each) { return each.lane.id; });
    return lane == session.lanes().end() ? 0 : lane->lane.layers.size();
}

} // namespace

class CallPanelsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void zoomsAndSearchesTheFlameGraph()
    {
        WindowDriver driver({uftraceSample("allocate.data")});
        QVERIFY(driver.showTab("Flame graph"));
        WindowDriver::settle();
        auto& graph = driver.find<FlameGraph>();
        const int whole = frameOf(graph, "main").width();
        QVERIFY(std::abs(frameOf(graph, "allocate1").width() - whole * 9616 / 19593) <= 2);
        QTest::mouseDClick(graph.viewport(), Qt::LeftButton, {}, frameOf(graph, "allocate1").center());
        QCOMPARE(frameOf(graph, "allocate1").width(), whole);
        QTest::keyClick(&graph, Qt::Key_Escape);
        QCOMPARE(graph.flame().zoom, 0U);

        QTest::keyClicks(driver.window.findChild<QLineEdit*>("flameSearch"), "allocate");
        QCOMPARE(driver.window.findChild<QLabel*>("share")->text(), "56.8% matched");
        QTest::keyClick(&driver.find<QComboBox>("Direction"), Qt::Key_Down);
        WindowDriver::settle();
        QCOMPARE(frameOf(graph, "operator new[]").top(), frameOf(graph, "atoi").top());
    }

    void aFilteredProfileDoesNotLookHealthy()
    {
        WindowDriver ui({dataFile("perf/dwarf.data.zst")});
        ui.filter("task:encoder");
        VERIFY_CONTAINS(ui.inspected(), "Within the filter");
        VERIFY_CONTAINS(ui.inspected(), "cannot tell of delays");
        ui.push("Copy report");
        VERIFY_CONTAINS(QApplication::clipboard()->text().toStdString(), "cannot tell of delays");
    }

    void asksForSymbolsAndKeepsTheFolder()
    {
        WindowDriver driver({dataFile("perf/dwarf.data.zst")});
        QVERIFY(driver.showTab("Flame graph"));
        WindowDriver::settle();
        const auto missing = [&] {
            return driver.find<SymbolBar>("Missing symbols").findChild<QLabel*>()->text();
        };
        QVERIFY(missing().contains("mixer"));
        QVERIFY(!driver.find<NoticeBar>().message().contains("library+offset"));
        QVERIFY(frameOf(driver.find<FlameGraph>(), "audio::mix_voices").isNull());

        driver.answerNextDialog(QString::fromStdString(dataFile("perf/sysroot")));
        QTest::mouseClick(&driver.find<QAbstractButton>("Choose the folder with the symbols"),
                          Qt::LeftButton);
        WindowDriver::settle();
        QVERIFY(driver.showTab("Flame graph"));
        WindowDriver::settle();
        QVERIFY(!missing().contains("mixer"));
        QVERIFY(!frameOf(driver.find<FlameGraph>(), "audio::mix_voices").isNull());

        const std::string view = scratchFile("symbols.json");
        QVERIFY(writeView(SavedView::of(driver.session().workspace()), view).has_value());
        WindowDriver later({view});
        QVERIFY(later.session()
                    .documents()
                    .at(0)
                    ->shared<Calls>()
                    ->functions.find("audio::mix_voices")
                    .has_value());
    }

    void foldsIdleAway()
    {
        WindowDriver driver({dataFile("perf/cpus.data.zst")});
        QVERIFY(driver.showTab("Flame graph"));
        WindowDriver::settle();
        QVERIFY(!frameOf(driver.find<FlameGraph>(), "<idle>").isNull());
        auto& idle = driver.find<QCheckBox>("Show idle");
        WindowDriver::click(idle, {8, idle.height() / 2});
        WindowDriver::settle();
        QVERIFY(frameOf(driver.find<FlameGraph>(), "<idle>").isNull());
        QVERIFY(!frameOf(driver.find<FlameGraph>(), "cycler").isNull());
    }

    void filtersEveryViewFromTheBarAndTheMenu()
    {
        WindowDriver driver({uftraceSample("allocate.data")});
        QCOMPARE(rowsOfCalls(driver.session()), 3);
        QVERIFY(driver.showTab("Flame graph"));
        auto& bar = driver.find<QLineEdit>("Call filters");
        QTest::keyClicks(&bar, "-D 2");
        QTest::keyClick(&bar, Qt::Key_Return);
        QTRY_COMPARE(rowsOfCalls(driver.session()), 2);
        WindowDriver::settle();
        auto& graph = driver.find<FlameGraph>();
        QVERIFY(frameOf(graph, "operator new[]").isEmpty());
        WindowDriver::choose(*graph.viewport(), frameOf(graph, "allocate1").center(),
                             "Only This and Its Callees");
        QTRY_COMPARE(bar.text(), "-D 2 -F allocate1");
    }

    void replayLeadsToTheCall()
    {
        WindowDriver driver({uftraceSample("args.data")});
        QVERIFY(driver.showTab("Calls"));
        auto& replay = driver.find<QTreeWidget>("Replay");
        QTRY_VERIFY(rowOf(replay, "letter('a') = 'b'"));
        QTreeWidgetItem* row = rowOf(replay, "letter('a') = 'b'");
        replay.scrollToItem(row);
        WindowDriver::click(*replay.viewport(), replay.visualItemRect(row).center());
        QCOMPARE(driver.session().focus().details.title, "letter");
        QCOMPARE(driver.session().focus().details.facts.front().value, "'a'");
    }

    void tableLeadsToCallersAndTheSlowestCall()
    {
        WindowDriver driver({uftraceSample("allocate.data")});
        QVERIFY(driver.showTab("Functions"));
        WindowDriver::settle();
        auto& table = driver.find<QTableView>("Functions");
        const QModelIndex row =
            table.model()->match(table.model()->index(0, 0), Qt::DisplayRole, "allocate1").value(0);
        WindowDriver::click(*table.viewport(), table.visualRect(row).center());
        WindowDriver::click(driver.find<QAbstractButton>("Show callers"), {5, 5});
        QTRY_VERIFY(rowOf(driver.find<QTreeWidget>("Callers and callees"), "main"));
        QCOMPARE(driver.session().focus().span.value().span.duration, 7954ns);
    }

    void whyAnswersForACallFromAnotherTrace()
    {
        const UftraceWriter writer{
            .records = {{{UftraceWriter::Entry, 1'000'000, 0, 0}, {UftraceWriter::Exit, 9'000'000, 0, 0}}}};
        const auto change = [](const std::string& time, const std::string& from, const std::string& to) {
            const auto task = [](const std::string& side, const std::string& name) {
                return side + "_comm=" + name + ' ' + side + "_pid=" + (name == "hog" ? "9 " : "700 ") +
                       side + "_prio=120";
            };
            return from + (from == "hog" ? "-9" : "-700") + " [000] d..2. " + time +
                   ": sched_switch: " + task("prev", from) + " prev_state=R ==> " + task("next", to) + '\n';
        };
        const std::string switches =
            change("100.000000", "hog", "demo") + change("100.002000", "demo", "hog") +
            change("100.008000", "hog", "demo") + change("100.010000", "demo", "hog");
        WindowDriver driver({writer.write("held.data"), writeScratch("held.txt", switches)});
        const Timestamp start = timestamp(100'001'000'000);
        driver.session().goTo(0, {{start, start + 8ms}, ThreadId{0}});
        QTRY_VERIFY(driver.session().explanation());
        VERIFY_CONTAINS(driver.session().explanation()->culprits.front().name, "hog");
        QCOMPARE(driver.session().explanation()->culprits.front().time, 6ms);
    }

    void rendersNamesAsTextInSvg()
    {
        const std::string path = scratchFile("flame.svg");
        QCOMPARE(runTracefin({"render", uftraceSample("rust.data"), "--view", "flame", "-F", "shapes::main",
                              "-o", path})
                     .status,
                 0);
        QXmlStreamReader xml(QString::fromStdString(readFile(path)));
        QStringList names;
        while (!xml.atEnd()) {
            if (xml.readNext() == QXmlStreamReader::StartElement && xml.name() == u"title")
                names.append(xml.readElementText().section('\n', 0, 0));
        }
        QVERIFY(!xml.hasError());
        QCOMPARE(names.value(1), "shapes::main");
        QVERIFY(names.contains("<shapes::geometry::Square as shapes::geometry::Area>::area"));
    }
};

TRACEFIN_SUITE(CallPanelsTest)
#include "call_panels_test.moc"
