// regmap, GPIO, flash operations and VCD.

#include "tests/support/drivers.h"

using namespace tracefin;
using namespace tracefin::testing;

namespace {

/// The annotations that sigrok's decoder makes of an export, with blanks between them.
std::string decodedBySigrok(const std::string& trace, const std::string& decoder,
                            const std::string& annotations)
{
    const std::string path = scratchFile("buses.vcd");
    runTracefin({"export", trace, "-o", path});
    std::string all;
    for (const std::string& line : linesOf(runProgram("sigrok-cli", {"-I", "vcd:compress=100", "-i", path,
                                                                     "-P", decoder, "-A", annotations})
                                               .out))
        all += QString::fromStdString(line.substr(line.rfind(' ') + 1)).toLower().toStdString();
    return all;
}

/// With `fills`, a direction that is not used reads as zeros, as on SPI.
std::string joined(const std::vector<Cells>& rows, const std::string& column, bool fills = false)
{
    std::string all;
    for (const Cells& row : rows)
        all += row.text(column).empty() && fills
                   ? std::string(row.text("tx").size() + row.text("rx").size(), '0')
                   : row.text(column);
    return all;
}

void addFrame(Log& log, const std::string& tx, const std::string& rx = "")
{
    for (const char* edge : {"start", "stop"})
        log.add(fmt::format("spi_transfer_{}: spi1.0 00000000d20a0a4d len={} tx=[{}] rx=[{}]", edge,
                            (tx.size() + 1) / 3, tx, rx));
}

void addInterrupt(Log& log, int number, const std::string& inside)
{
    log.add(fmt::format("irq_handler_entry: irq={0} name=line{0}", number));
    if (!inside.empty())
        log.add(inside);
    log.add("sched_waking: comm=task9 pid=9 prio=120 target_cpu=000")
        .add(fmt::format("irq_handler_exit: irq={} ret=handled", number));
    log.wait(20).add(switchEvent(7, "R", 9)).add(switchEvent(9, "S", 7), 9);
}

} // namespace

class DriversTest : public QObject {
    Q_OBJECT

private slots:
    void registersAreThoseThatTheDriverSaw()
    {
        std::string expected;
        for (const QJsonValue entry : busTruth("regmap")["log"].toArray()) {
            const QString operation = entry["op"].toString();
            const QJsonArray values =
                entry["val"].isArray() ? entry["val"].toArray() : QJsonArray{entry["val"]};
            for (int64_t address = entry["reg"].toInteger(); const QJsonValue value : values)
                expected += fmt::format("1-002e {} {} {} {}|", operation == "write" ? "write" : "read",
                                        address++, value.toInteger(),
                                        operation == "bulk_read"    ? "bulk"
                                        : operation == "read_cache" ? "cache"
                                                                    : "bus");
        }
        for (const std::string& path : busRecordings())
            QCOMPARE(
                cellsOf(*openDocument(path), "registers", {"device", "access", "register", "value", "via"}) +
                    '|',
                expected);
    }

    void registersHaveNamesAndValuesOverTime()
    {
        const auto document = openWithRules(
            busRecordings()[1], "version = 1\n[[regmap]]\ndevice = '1-002e'\nregisters = { 0x10 = 'DUTY' }\n"
                                "[[i2c]]\ndevice = '1-002e'\nregisters = { 0x10 = 'OTHER', 0x2a = 'SPEED' }");
        QCOMPARE(rowWhere(rowsOf(*document, "register_summary"), "name", "SPEED").number("reads"), 40);
        const Lane duty = laneNamed(document->lanes(), "regmap/1-002e/10");
        QCOMPARE(duty.title, "DUTY");
        QCOMPARE(duty.counters.at(0)->value(9), 0xbeef);
    }

    void aBulkAccessIsSplitOnlyWhereItsStrideIsKnown()
    {
        Log log;
        log.add("regmap_hw_read_start: adc reg=8 count=2").add("regmap_bulk_read: adc reg=8 val=01 02 03 04");
        log.add("regmap_bulk_read: adc reg=10 val=05 06");
        log.add("regmap_reg_read: adc reg=20 val=7")
            .add("regmap_reg_read: adc reg=24 val=8")
            .add("regmap_bulk_read: adc reg=20 val=07 08");
        QCOMPARE(cellsOf(*openDocument(log.path()), "registers", {"name", "hex", "bytes"}),
                 "0x08 0x201 01020304|0x10  0506|0x20 0x07 |0x24 0x08 ");
        VERIFY_CONTAINS(
            cellsOf(*openWithRules(log.path(), "version = 1\n[[regmap]]\ndevice = 'adc'\naddress_step = 4"),
                    "registers", {"name", "hex"}),
            "0x08 0x201|0x0c 0x403|0x10 |");
    }

    void edgesAreTheChangesThatTheDriverMade()
    {
        std::string expected;
        std::map<int64_t, int64_t> levels;
        for (const QJsonValue entry : busTruth("gpio")["log"].toArray()) {
            const int64_t level = entry["value"].toInteger();
            if (std::exchange(levels.try_emplace(entry["gpio"].toInteger(), level).first->second, level) !=
                level)
                expected += fmt::format("{} {} {} |", entry["gpio"].toInteger(), level,
                                        entry["op"].toString().toStdString());
        }
        for (const std::string& path : busRecordings()) {
            const auto document = openWithRules(path, "version = 1\n[gpio.names]\n400 = 'BUSY'");
            QCOMPARE(cellsOf(*document, "gpio_edges", {"gpio", "level", "access", "irq"}) + '|', expected);
            QCOMPARE(laneNamed(document->lanes(), "gpio/400").title, "BUSY");
            QCOMPARE(rowsWhere(rowsOf(*document, "counters"), "name", "GPIO 400").size(), 80);
        }
    }

    void aPulseAcrossALossHasNoWidth()
    {
        Log log;
        log.add("gpio_value: 5 set 0")
            .add("gpio_value: 5 set 1")
            .wait(9)
            .add("gpio_value: 5 set 1")
            .add("gpio_value: 5 set 0");
        log.add("gpio_value: 5 get -5").lose().add("gpio_value: 5 set 1");
        QCOMPARE(cellsOf(*openDocument(log.path()), "gpio_edges", {"level", "duration_ns"}), "1 11000|0 |1 ");
    }

    void anEdgeLeadsToItsInterruptAndItsThread()
    {
        const auto logOf = [](int cycles) {
            Log log;
            log.add(switchEvent(9, "S", 7), 9).add("gpio_value: 5 set 0").add("gpio_value: 6 get 0");
            for (int cycle = 0; cycle < cycles; ++cycle) {
                log.add("gpio_value: 5 set 1").wait(cycle == 1 ? 499 : 9);
                addInterrupt(log, 61, "");
                log.wait(1000).add("gpio_value: 5 set 0").wait(1000);
            }
            addInterrupt(log, 62, "gpio_value: 6 get 1");
            return log.path();
        };
        const std::vector<std::string> columns{"irq", "irq_latency_ns", "thread", "thread_latency_ns",
                                               "link"};
        const std::string inferred = cellsOf(*openDocument(logOf(6)), "gpio_edges", columns);
        VERIFY_CONTAINS(
            inferred,
            "irq 61 line61 10000 task9-9 33000 timing|    |irq 61 line61 500000 task9-9 523000 timing|");
        VERIFY_CONTAINS(inferred, "|irq 62 line62  task9-9 24000 handler");
        QVERIFY(!contains(cellsOf(*openDocument(logOf(3)), "gpio_edges", columns), "line61"));
        VERIFY_CONTAINS(cellsOf(*openWithRules(logOf(3), "version = 1\n[gpio.interrupts]\n5 = 'line61'"),
                                "gpio_edges", columns),
                        "irq 61 line61 10000 task9-9 33000 rule|    |");
    }

    /// One run of mtd_debug erases a sector, and another one writes to it.
    void theTimeBetweenTwoProgramsIsNoGapInAJob()
    {
        const auto findings = rowsOf(*openDocument(dataFile("spi/sabrelite-spi.dat")), "spikes");
        QCOMPARE(rowsWhere(findings, "kind", "spi_gap").size(), 0U);
    }

    void aTimerThatEndsASleepIsNoDevice()
    {
        const Finding slow = openDocument(dataFile("drivers/buses-a.dat"))->findings({}).front();
        QCOMPARE(slow.explanation->culprits.front().kind, "sleep");
    }

    /// The kernel's text has prev_comm=sh on CPU 0, and next_comm=sh on CPU 1. It becomes dd only afterwards.
    void aFindingHasTheNameThatItsTaskHadThen()
    {
        const Cells row =
            rowWhere(rowsOf(*openDocument(dataFile("drivers/buses-a.dat")), "spikes"), "pid", "108");
        QCOMPARE(row.text("comm"), "sh");
        VERIFY_CONTAINS(row.text("summary"), "on CPU 0 for 11.441 ms at 3.298719 s, and then ran on CPU 1.");
    }

    void aSlowFlashHasItsPollingItsGapAndItsPreemption()
    {
        const auto document = openDocument(dataFile("drivers/generated-slow-flash.txt.zst"));
        const auto findings = rowsOf(*document, "spikes");
        const auto milliseconds = [&](const char* kind) {
            return (rowWhere(findings, "kind", kind).number("duration_ns") + 500'000) / 1'000'000;
        };
        QCOMPARE(milliseconds("slow_flash_operation"), 62);
        QCOMPARE(milliseconds("spi_gap"), 30);
        QCOMPARE(milliseconds("slow_spi_transfer"), 6);
        QCOMPARE(rowWhere(findings, "kind", "slow_flash_operation").text("cause"), "device_busy");
        QCOMPARE(rowWhere(findings, "kind", "slow_flash_operation").number("count"), 1);
        QCOMPARE(cellsOf(*document, "flash_summary", {"operation", "count", "bytes"}),
                 "page program 60 15360");

        const CounterSeries& rate = *laneNamed(document->lanes(), "spi/spi1.0/throughput").counters.at(0);
        double kilobytes = 0;
        for (size_t index = 1; index < rate.size(); ++index)
            kilobytes += rate.value(index - 1) * share(rate.time(index) - rate.time(index - 1), 1s);
        QVERIFY(std::abs(kilobytes - 15.36) < 0.05);
    }

    void aLatePollIsNotBlamedOnTheFlash()
    {
        Log log;
        for (int sector = 0; sector < 6; ++sector) {
            addFrame(log, "06");
            addFrame(log, fmt::format("20-00-{}0-00", sector));
            addFrame(log, "05-00", "00-03");
            addFrame(log.wait(sector == 3 ? 9000 : 100), "05-00", "00-00");
        }
        const auto document = openDocument(log.path());
        QCOMPARE(cellsOf(*document, "spikes", {"kind", "cause"}), "slow_flash_operation unknown");
        QCOMPARE(cellsOf(*document, "flash_summary", {"operation", "count", "polls", "median_ns"}),
                 "erase 4 KiB sector 6 12 107000");
    }

    void aRealFlashHasItsEraseAndItsPrograms()
    {
        const auto rows = rowsOf(*openDocument(dataFile("spi/sabrelite-spi.dat")), "flash_operations");
        QCOMPARE(rowWhere(rows, "operation", "erase 4 KiB sector").number("address"), 0x10000);
        QCOMPARE(rowsWhere(rows, "operation", "page program").size(), 12);
    }

    void sigrokDecodesTheExportedWires()
    {
        for (const std::string& path : busRecordings()) {
            const auto rows = rowsWhere(rowsWhere(rowsOf(*openDocument(path), "i2c_transfers"), "bus", "1"),
                                        "status", "ok");
            const std::string decoder = "i2c:scl=i2c1_scl:sda=i2c1_sda";
            QCOMPARE(decodedBySigrok(path, decoder, "i2c=data-read"), joined(rows, "rx"));
            QCOMPARE(decodedBySigrok(path, decoder, "i2c=data-write"), joined(rows, "tx"));
        }
        const std::string path = dataFile("spi/sabrelite-spidev.dat");
        const auto rows = rowsOf(*openDocument(path), "spi");
        const std::string decoder = "spi:clk=spi0_sck:mosi=spi0_mosi:miso=spi0_miso:cs=spi0_0_cs";
        QCOMPARE(decodedBySigrok(path, decoder, "spi=mosi-data"), joined(rows, "tx", true));
        QCOMPARE(decodedBySigrok(path, decoder, "spi=miso-data"), joined(rows, "rx", true));
    }

    void aVcdHasTheLevelsOfItsRange()
    {
        Log log;
        log.add("gpio_value: 5 set 1")
            .wait(9)
            .add("gpio_value: 6 get 0")
            .wait(9)
            .add("gpio_value: 5 set 0")
            .wait(9)
            .add("gpio_value: 5 set 1");
        const Outcome outcome = runTracefin(
            {"export", log.path(), "--from", "1.000005", "--to", "1.000025", "--as", "vcd", "-o", "-"});
        VERIFY_CONTAINS(outcome.out, "$var wire 1 a gpio5 $end");
        QVERIFY2(outcome.out.ends_with("#0\n1a\nxb\n#5\n0b\n#15\n0a\n#20\n"), outcome.out.c_str());
        VERIFY_CONTAINS(
            runTracefin({"export", dataFile("text/small.dat"), "-o", scratchFile("none.vcd")}).err,
            "no SPI transfers");
    }
};

TRACEFIN_SUITE(DriversTest)
#include "drivers_test.moc"
