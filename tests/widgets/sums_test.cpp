// From a sum to what was summed, pivots, comparing, and handing over.

#include "tests/support/documents.h"
#include "tests/widgets/window_driver.h"
#include "widgets/tables/distribution_chart.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QPlainTextEdit>
#include <QTableView>
#include <QToolButton>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

Duration fromAToB(WindowDriver& ui)
{
    const auto& [a, b] = ui.session().workspace().markers;
    return a && b ? *b - *a : -1ns;
}

QString cell(const QTableView& view, int row, int column)
{
    return view.model()->index(row, column).data().toString();
}

void chooseIn(QComboBox& choice, const QString& text)
{
    QTest::mouseClick(&choice, Qt::LeftButton);
    QTest::keyClicks(choice.view(), text);
    QTest::keyClick(choice.view(), Qt::Key_Return);
    WindowDriver::settle();
    QCOMPARE(choice.currentText(), text);
}

} // namespace

class SumsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theTenSlowestCallsByKeyboardAlone()
    {
        WindowDriver ui({dataFile("dat/inversion.dat")});
        std::vector<Duration> lengths;
        for (const Cells& row : rowsOf(*ui.session().documents()[0], "syscalls"))
            lengths.emplace_back(row.number("duration_ns"));
        std::ranges::sort(lengths, std::greater());

        ui.command("System calls");
        ui.press("Ctrl+F");
        ui.type("futex");
        ui.press("Return");
        ui.press("Return");
        for (size_t rank = 0; rank < 10; ++rank) {

            QCOMPARE(nanos(fromAToB(ui)), nanos(lengths[rank]));
            QCOMPARE(ui.session().focus().details.title, "futex");
            ui.press(rank % 2 ? "Down" : "]");
        }
        QCOMPARE(ui.find<QTableView>("Instances").currentIndex().row(), 10);
    }

    void aCellLeadsToWhatItShows()
    {
        WindowDriver ui({sourceFile("resources/example.dat")});
        for (const auto& [tab, key, title] : {std::tuple{"Latency", "123", "Median"},
                                              {"Latency", "123", "99%"},
                                              {"Tasks", "123", "Worst wake-up"},
                                              {"Interrupts", "local_timer", "99%"},
                                              {"Interrupts", "RCU", "Longest wait"}}) {
            QVERIFY(ui.showTab(tab));
            auto& view = ui.find<QTableView>(tab);
            ui.clickCell(view, key, title);
            QCOMPARE(QString::fromStdString(formatDuration(fromAToB(ui))), view.currentIndex().data());
        }
    }

    void anEmptyCellListsNothing()
    {
        WindowDriver ui({dataFile("dat/inversion.dat")});
        QVERIFY(ui.showTab("Latency"));
        auto& view = ui.find<QTableView>("Latency");
        ui.clickCell(view, "rcu_preempt", "For a lock");
        QCOMPARE(view.currentIndex().data().toString(), "");
        QVERIFY(!ui.find<QLabel>("What is listed").isVisible());
        QVERIFY(!ui.session().workspace().markers[0]);
        ui.clickCell(view, "A-high", "For a lock");
        QVERIFY(ui.find<QLabel>("What is listed").isVisible());
    }

    // The ground truth has three delays of 19 to 21 ms.
    void aBarListsItsInstances()
    {
        WindowDriver ui({sourceFile("resources/example.dat")});
        QVERIFY(ui.showTab("Latency"));
        ui.clickCell(ui.find<QTableView>("Latency"), "123", "Task");
        auto& chart = ui.find<DistributionChart>("Histogram");
        ui.click(chart, chart.longestPoint());
        QCOMPARE(ui.find<QLabel>("What is listed").text(),
                 "3 waits for a CPU: cyclictest, 15.849 ms to 25.119 ms");
        ui.press("]");
        QCOMPARE(fromAToB(ui), 19'195'376ns);
        ui.keepPicture("instances");
    }

    void searchesTheTableThatHasTheFocus()
    {
        WindowDriver ui({sourceFile("resources/example.dat")});
        ui.command("Tabs Tasks");
        const auto& view = ui.find<QTableView>("Tasks");
        const int all = view.model()->rowCount();
        ui.press("Ctrl+F");
        ui.type("HOG");
        QVERIFY(view.model()->rowCount() == 1 && cell(view, 0, 1) == "hog");
        ui.press("Esc");
        QVERIFY(view.model()->rowCount() == all && view.hasFocus());
    }

    // trace-cmd report has 31 futex calls that return 0, 9 that return 1, and one that fails.
    void pivotsAnEventAndDrillsDown()
    {
        WindowDriver ui({dataFile("dat/inversion.dat")});
        QVERIFY(ui.showTab("Pivot"));
        auto& rows = ui.find<QTableView>("Pivot");
        chooseIn(ui.find<QComboBox>("Table"), "sys_exit_futex");
        chooseIn(ui.find<QComboBox>("Group 1"), "ret");
        QCOMPARE(QStringList({cell(rows, 0, 1), cell(rows, 1, 1), cell(rows, 2, 1)}),
                 QStringList({"31", "9", "1"}));

        ui.click(ui.find<QToolButton>("Show the SQL"), {5, 5});
        const std::string query = ui.find<QPlainTextEdit>("The pivot's SQL").toPlainText().toStdString();
        QCOMPARE(runTracefin({"sql", dataFile("dat/inversion.dat"), query, "--format", "csv"}).out,
                 "ret,count\n0,31\n1,9\n-1,1\n");

        ui.clickCell(rows, "9", "Count");
        QCOMPARE(rows.model()->rowCount(), 9);
        ui.click(*rows.viewport(), rows.visualRect(rows.model()->index(2, 0)).center());
        QCOMPARE(QString::fromStdString(formatSeconds(*ui.session().workspace().markers[0])),
                 cell(rows, 2, 0));
        ui.click(ui.find<QToolButton>("Back to the groups"), {5, 5});
        QVERIFY(ui.session().setFilter("task:A-high-158"));
        ui.settle();
        QVERIFY(cell(rows, 0, 1).toInt() < 31);
    }

    void compareSaysWhetherLatencyGotWorse()
    {
        WindowDriver ui({dataFile("causes/healthy-idle.dat.zst"), sourceFile("resources/example.dat")});
        QVERIFY(ui.showTab("Compare"));
        const QLabel& outcome = ui.find<QLabel>("Outcome of the comparison");
        VERIFY_CONTAINS(outcome.text().toStdString(),
                        "<b>Latency got worse.</b> Real-time tasks, waits for a CPU: median");
        VERIFY_CONTAINS(outcome.text().toStdString(), "→ 20.022 ms");
        QVERIFY(outcome.text().contains(
            QRegularExpression("Before: <b>healthy-idle.dat.zst</b> .* After: <b>example.dat</b>")));

        chooseIn(ui.find<QComboBox>("Compared table"), "Findings");
        const auto& rows = ui.find<QTableView>("Changes");
        QCOMPARE(cell(rows, 0, 0) + ' ' + cell(rows, 0, 1), "new cyclictest held up by hog");

        QVERIFY(ui.session().setFilter("task:rcu_preempt"));
        ui.settle();
        QVERIFY(!outcome.text().contains("20.022 ms"));
    }

    // By the ground truth, a kernel thread keeps preemption off in the later run, and nothing happens in the
    // earlier.
    void comparesWithARunThatIsNotOpen()
    {
        WindowDriver ui({dataFile("causes/preempt-off.dat.zst")});
        QVERIFY(ui.showTab("Compare"));
        ui.answerNextDialog(QString::fromStdString(dataFile("causes/healthy-idle.dat.zst")));
        ui.click(ui.find<QToolButton>("Earlier run"), {5, 5});
        ui.settle();
        QVERIFY(ui.find<QLabel>("Outcome of the comparison").text().startsWith("<b>Latency got worse."));
        ui.clickCell(ui.find<QTableView>("Changes"), "Real-time tasks", "Task");
        VERIFY_CONTAINS(ui.inspected(), "Preemption off");
        ui.keepPicture("compare");
    }

    void aReportTakesThreeSteps()
    {
        WindowDriver ui({dataFile("dat/inversion.dat")});
        ui.press("N");
        ui.answerNextDialog("seen on <b>rev B</b> | boards");
        ui.press("M");
        QCOMPARE(ui.session().workspace().bookmarks.at(0).length, 33'388'216ns);
        ui.click(ui.find<QToolButton>("Copy report"), {5, 5});
        const std::string markdown = QApplication::clipboard()->text().toStdString();
        QVERIFY(markdown.starts_with("## Priority inversion: 33.388 ms\n"));
        for (const char* part : {"| Blame | C-mid-160 | FIFO 50 |", "### Critical path",
                                 "| 33.388 ms | seen on \\<b\\>rev B\\</b\\> \\| boards |",
                                 "| File | inversion.dat |", "| Kernel | 6.1."})
            VERIFY_CONTAINS(markdown, part);

        ui.answerNextDialog(QString::fromStdString(scratchFile("report.html")));
        ui.click(ui.find<QToolButton>("Export report…"), {5, 5});
        const QByteArray html = QByteArray::fromStdString(readFile(scratchFile("report.html")));
        QVERIFY(html.contains("<td>seen on &lt;b&gt;rev B&lt;/b&gt; | boards</td>") &&
                !html.contains("<script") && !html.contains("http"));
        const QByteArray picture = html.mid(html.indexOf("base64,") + 7).split('"').front();
        QCOMPARE(QImage::fromData(QByteArray::fromBase64(picture)).width(), 2240);

        ui.press("Ctrl+Shift+E");
        QVERIFY(QApplication::clipboard()->image().width() >= 1200);
    }

    void aPictureHasWholeNotesAndTheDistance()
    {
        WindowDriver ui({dataFile("dat/inversion.dat")});
        ui.press("N");
        const QString note = "The mutex of the ring buffer is taken without priority inheritance, as the "
                             "patch of last week left it";
        ui.answerNextDialog(note);
        ui.press("M");
        ui.answerNextDialog(QString::fromStdString(scratchFile("noted.svg")));
        ui.press("Ctrl+E");
        const QString svg = QString::fromStdString(readFile(scratchFile("noted.svg")));
        QVERIFY(svg.contains(note) && svg.contains(">33.388 ms<"));
    }
};

TRACEFIN_SUITE(SumsTest)
#include "sums_test.moc"
