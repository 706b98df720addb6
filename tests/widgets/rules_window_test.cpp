#include "model/open/extensions.h"
#include "tests/support/documents.h"
#include "tests/widgets/window_driver.h"
#include "widgets/panels/events/event_table.h"

#include <QComboBox>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTableView>

#include <filesystem>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

void rightClick(WindowDriver& driver, const std::string& event, const QString& entry)
{
    QVERIFY(driver.session().setFilter("event:" + event));
    WindowDriver::settle();
    auto& table = driver.find<EventTable>();
    WindowDriver::choose(*table.viewport(), table.cellRect(0, 2).center(), entry);
}

QPushButton& button(WindowDriver& driver, const QString& text)
{
    const auto buttons = driver.find<QDialog>().findChildren<QPushButton*>();
    return **std::ranges::find(buttons, text,
                               [](const QPushButton* each) { return each->text().remove('&'); });
}

void push(WindowDriver& driver, const QString& text)
{
    WindowDriver::click(button(driver, text), {5, 5});
    WindowDriver::settle();
}

std::vector<Lane> shownLanesOf(WindowDriver& driver, const std::string& rule)
{
    std::vector<Lane> lanes;
    for (const ShownLane& each : driver.session().lanes()) {
        if (contains(each.key.id, "rule/" + rule))
            lanes.push_back(each.lane);
    }
    return lanes;
}

} // namespace

// The counts are those of trace-cmd report.
class RulesWindowTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void cleanup() { std::filesystem::remove_all(userRuleFolder()); }

    void plotsAFieldByCpu()
    {
        WindowDriver driver({dataFile("text/small.dat")});
        rightClick(driver, "sched_stat_runtime", "Plot a Field");
        QTest::keyClicks(&driver.find<QComboBox>("Field"), "runtime");
        QTest::keyClicks(&driver.find<QComboBox>("Split by"), "the C");
        QTest::keyClick(&driver.find<QComboBox>("Split by"), Qt::Key_Return);
        WindowDriver::settle();
        size_t samples = 0;
        for (const Lane& lane : shownLanesOf(driver, "sched_stat_runtime_runtime_by_cpu")) {
            QCOMPARE(lane.parent, cpuLaneId(*lane.cpu));
            samples += lane.counters.at(0)->size();
        }
        QCOMPARE(samples, 507);
        QVERIFY(!std::filesystem::exists(userRuleFolder()));
    }

    void pairsEventsAndSavesTheRule()
    {
        const std::string name = "softirq_entry_to_softirq_exit";
        WindowDriver driver({dataFile("text/small.dat")});
        rightClick(driver, "softirq_entry", "Pair with");
        QCOMPARE(driver.find<QComboBox>("Ends at").currentText(), "softirq_exit");
        QCOMPARE(driver.find<QComboBox>("Key of the end").currentText(), "the CPU and vec");
        QTRY_VERIFY(driver.find<QLabel>("Matches").text().startsWith("842 spans"));
        push(driver, "Save and Show");
        QCOMPARE(shownLanesOf(driver, name).size(), 1);
        QVERIFY(driver.showTab("softirq_entry → softirq_exit summary"));
        VERIFY_CONTAINS(
            runTracefin({"table", name + "_summary", dataFile("text/small.dat"), "--format", "csv"}).out,
            "softirq_entry,842,");

        driver.open({dataFile("text/small.txt.zst")});
        QTRY_COMPARE(rowsOf(*driver.session().documents().front(), name).size(), 842);
    }

    void plotsAPrintedNumber()
    {
        for (const auto& [file, event] :
             {std::pair{"drivers/buses-a.dat", "print"}, {"drivers/buses-a.txt.zst", "servo_step"}}) {
            WindowDriver driver({dataFile(file)});
            const bool isMarker = event == std::string_view("print");
            rightClick(driver, event, isMarker ? "Plot level" : "Plot err");
            push(driver, "Show");
            QCOMPARE(
                shownLanesOf(driver, isMarker ? "fifo_level" : "servo_step_err").at(0).counters.at(0)->size(),
                isMarker ? 24 : 40);
        }
    }

    void countsPairsAsTheKeyIsChosen()
    {
        WindowDriver driver({dataFile("drivers/generated-buses.txt.zst")});
        rightClick(driver, "motor_dma_kick", "Pair with");
        QCOMPARE(driver.find<QComboBox>("Ends at").currentText(), "motor_dma_irq: dma done seq");
        QCOMPARE(driver.find<QComboBox>("Key of the end").currentText(), "seq");
        QTRY_VERIFY(driver.find<QLabel>("Matches").text().startsWith("200 spans, usually of 200.000 µs"));
        for (int step = 0; step < 2; ++step)
            QTest::keyClick(&driver.find<QComboBox>("Key of the start"), Qt::Key_Up);
        QCOMPARE(driver.find<QComboBox>("Key of the end").currentText(), "the task");
        QTRY_COMPARE(driver.find<QLabel>("Matches").text(), "No start finds an end. Try another key.");
    }

    void findsI2cTransfersByTheirBytes()
    {
        WindowDriver driver({dataFile("drivers/buses-a.dat")});
        QVERIFY(driver.showTab("I²C"));
        QTest::keyClicks(&driver.find<QLineEdit>("Find bytes"), "tx: \"TF-0042\"");
        QTRY_COMPARE(driver.find<QTableView>("I²C").model()->rowCount(), 1);
    }

    void aWrongRuleCannotBeRun()
    {
        WindowDriver driver({dataFile("text/small.dat")});
        rightClick(driver, "cpu_idle", "Plot a Field");
        auto& text = driver.find<QPlainTextEdit>("Rule");
        QTest::keyClick(&text, Qt::Key_End, Qt::ControlModifier);
        QTest::keyClicks(&text, "units = 'V'");
        QCOMPARE(driver.find<QLabel>("Problem").text(),
                 "Line 8: \"units\" means nothing here; did you mean unit?");
        QVERIFY(!button(driver, "Show").isEnabled());
    }

    void findsTransfersByTheirBytes()
    {
        WindowDriver driver({dataFile("spi/sabrelite-spidev.dat")});
        QVERIFY(driver.showTab("SPI"));
        const QAbstractItemModel& rows = *driver.find<QTableView>("SPI").model();
        QTRY_COMPARE(rows.rowCount(), 8);
        QTest::keyClicks(&driver.find<QLineEdit>("Find bytes"), "bf ?? 4");
        QVERIFY(driver.find<QLabel>("Problem with the bytes").text().contains("two hex digits"));
        QTest::keyClicks(&driver.find<QLineEdit>("Find bytes"), "1");
        WindowDriver::settle();
        QCOMPARE(rows.rowCount(), 2);
    }
};

TRACEFIN_SUITE(RulesWindowTest)
#include "rules_window_test.moc"
