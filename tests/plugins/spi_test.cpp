#include "model/query/event_details.h"
#include "tests/support/logs.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <rapidcheck.h>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

QJsonObject truthOf(const std::string& name)
{
    return QJsonDocument::fromJson(readFile(dataFile("spi/" + name + ".truth.json")).c_str()).object();
}

/// Bytes are written as the kernel does: "9f-00".
std::string transferEvent(const char* edge, const std::string& tx, const std::string& rx,
                          const char* device = "spi1.0")
{
    return fmt::format("spi_transfer_{}: {} 00000000d20a0a4d len={} tx=[{}] rx=[{}]", edge, device,
                       (std::max(tx.size(), rx.size()) + 1) / 3, tx, rx);
}

void addTransfer(Log& log, const std::string& tx, const std::string& rx = "", int64_t time = 9)
{
    log.add(transferEvent("start", tx, rx)).wait(time).add(transferEvent("stop", tx, rx));
}

std::string decodedOf(const std::vector<std::pair<std::string, std::string>>& transfers,
                      const std::string& rules = "version = 1")
{
    Log log;
    for (const auto& [tx, rx] : transfers)
        addTransfer(log, tx, rx);
    return cellsOf(*openWithRules(log.path(), rules), "spi", {"decoded"});
}

Details detailsOf(const Document& document, const std::string& device, size_t layer, size_t index)
{
    const SpanLayer found = laneNamed(document.lanes(), "spi/" + device).layers.at(layer);
    return found.legend->details(spansOf(found).at(index));
}

} // namespace

class SpiTest : public QObject {
    Q_OBJECT

private slots:
    void totalsEqualTheKernelsCounters()
    {
        for (const std::string name : {"sabrelite-spi", "sabrelite-spidev"}) {
            for (const char* ending : {".dat", ".txt.zst"}) {
                const QJsonObject truth = truthOf(name);
                const auto document = openDocument(dataFile("spi/" + name + ending));
                const Cells device = rowWhere(rowsOf(*document, "spi_devices"), "device", "spi0.0");
                for (const char* column : {"messages", "transfers", "tx_bytes", "rx_bytes"})
                    QCOMPARE(device.number(column), truth[column].toInteger());
                QCOMPARE(device.number("bytes"), truth["total_bytes"].toInteger());
                QCOMPARE(device.number("incomplete"), truth["errors"].toInteger());
                QCOMPARE(std::ranges::count_if(rowsOf(*document, "spi"),
                                               [](const Cells& row) { return row.number("truncated") == 1; }),
                         truth["truncated_transfers"].toInteger());
                QCOMPARE(2 * spansOf(laneNamed(document->lanes(), "spi/spi0.0").layers.at(3)).size(),
                         truth["spi_events"]["spi_set_cs"].toInteger() / 2 * 2);
            }
        }
    }

    void bytesAreThoseThatTheProgramSaw()
    {
        const QJsonArray truth = truthOf("sabrelite-spidev")["transfer_list"].toArray();
        for (const char* file :
             {"spi/sabrelite-spidev.dat", "spi/sabrelite-spidev.txt.zst",
              "text/sabrelite-spidev.perf-script.txt", "text/sabrelite-spidev.perf-trace-libtraceevent.txt",
              "text/sabrelite-spidev.perf-trace.txt"}) {
            const auto rows = rowsOf(*openDocument(dataFile(file)), "spi");
            const qsizetype digits = std::string_view(file).ends_with("perf-trace.txt") ? 0 : 128;
            QCOMPARE(std::ssize(rows), truth.size());
            for (qsizetype index = 0; const Cells& row : rows) {
                const QJsonValue expected = truth[index++];
                QCOMPARE(row.number("len"), expected["length"].toInteger());
                QCOMPARE(row.number("message"), expected["message"].toInteger());
                QCOMPARE(row.text("tx"), expected["tx"].toString().left(digits).toStdString());
                QCOMPARE(row.text("rx"), expected["rx"].toString().left(digits).toStdString());
            }
        }
    }

    void twoBusesWithTransferEventsAlone()
    {
        NEEDS_CORPUS();
        const auto document = openDocument(corpusFile("public/blog/rockchip-spi.txt"));
        QCOMPARE(cellsOf(*document, "spi", {"device", "duration_ns"}),
                 "spi0.0 51000|spi4.0 53000|spi0.0 53000|spi4.0 53000|spi0.0 53000|spi4.0 52000");
        QCOMPARE(rowsOf(*document, "spi")[0].text("rx"), "000000dd90a7ff9d9e");
        QCOMPARE(rowsOf(*document, "spi_devices")[0].number("period_ns") / 1'000'000, 45'056);
        QCOMPARE(laneNamed(document->lanes(), "spi/spi4.0").parent, "spi/spi4");
    }

    void flashCommandsDecodeByThemselves()
    {
        const std::string decoded =
            cellsOf(*openDocument(dataFile("spi/sabrelite-spi.dat")), "spi_messages", {"decoded"});
        for (const char* command :
             {"read JEDEC id: bf2541|read status: 0x00 (ready)|read 16 bytes at 0x000000|",
              "read 65 bytes at 0x000200|read 4,096 bytes at 0x001000|",
              "write enable|erase 4 KiB sector at 0x010000|", "page program 2 bytes at 0x010016|",
              "|read 32 bytes at 0x010000"})
            VERIFY_CONTAINS(decoded, command);
    }

    void flashCommandsNeedNoMessages()
    {
        for (const std::string name : {"spi/sabrelite-spi.txt.zst", "spi/sabrelite-spidev.txt.zst"}) {
            const auto whole = openDocument(dataFile(name));
            const auto bare = openDocument(writeScratch("bare.txt", reportOf(whole, "event:spi_transfer_*")));
            QVERIFY(rowsOf(*bare, "spi_messages").empty());
            QCOMPARE(cellsOf(*bare, "spi", {"decoded"}), cellsOf(*whole, "spi", {"decoded"}));
        }
    }

    void flashAddressesFollowTheMode()
    {
        QCOMPARE(decodedOf({{"06", ""}, {"b7", ""}, {"20-01-02-30-00", ""}, {"e9", ""}, {"d8-01-00-00", ""}}),
                 "write enable|enter 4-byte addressing|erase 4 KiB sector at 0x01023000|"
                 "leave 4-byte addressing|erase block at 0x010000");
    }

    void otherDevicesAreNoFlash()
    {
        // A CAN controller, which has the same opcodes with an address of one byte; then a sensor.
        QCOMPARE(decodedOf({{"03-0e-00", "00-00-80"}, {"02-0f-80", ""}, {"05-2c-01-00", ""}}), "||");
        QCOMPARE(decodedOf({{"05-00", "00-11"}, {"03-00-00-00-00", "00-01-02-03-04"}}), "|");
    }

    void rulesDescribeRegisters()
    {
        const std::string rule = "version = 1\n[[spi]]\ndevice = 'spi1.0'\n";
        QCOMPARE(decodedOf({{"8f-00", "00-33"}, {"20-47", ""}, {"e8", ""}, {"", "01-02"}},
                           rule + "address_bits = 6\nregisters = { 0x0f = 'WHO_AM_I', 0x28 = 'OUT_L' }"),
                 "read WHO_AM_I = 0x33|write 0x20 = 0x47|read OUT_L = 0x01, 0x29 = 0x02|read OUT_L = 0x01, "
                 "0x29 = 0x02");
        QCOMPARE(decodedOf({{"10-10-00-00-00-00-00", "00-00-ff-34-12-78-56"}, {"90-30-cd-ab", ""}},
                           readFile(dataFile("rules/version-1.toml"))),
                 "read X = 0x1234, Y = 0x5678|write Y = 0xabcd");
        QCOMPARE(decodedOf({{"06", ""}}, rule + "protocol = 'nor'"), "write enable");
        QCOMPARE(decodedOf({{"9f-00-00-00", "00-ef-40-18"}}, rule + "protocol = 'none'"), "");
    }

    void detailsMarkWhatChanged()
    {
        Log log;
        addTransfer(log, "b0-00-00", "00-11-22");
        addTransfer(log, "a0-00-00", "99-99-99");
        // One buffer for both directions.
        log.add(transferEvent("start", "b0-00-00", "b0-00-00"))
            .add(transferEvent("stop", "00-11-23", "00-11-23"));
        const Details details = detailsOf(*openDocument(log.path()), "spi1.0", 0, 2);
        QCOMPARE(details.dumps.at(0).bytes, (std::vector<uint8_t>{0xb0, 0, 0}));
        QCOMPARE(details.dumps.at(1).bytes, (std::vector<uint8_t>{0, 0x11, 0x23}));
        QCOMPARE(details.dumps.at(1).marked, (std::vector{false, false, true}));
        VERIFY_CONTAINS(
            detailsOf(*openDocument(dataFile("spi/sabrelite-spidev.dat")), "spi0.0", 2, 2).dumps.at(1).note,
            "first 64 of 104 bytes");
    }

    void theRxOfAStartIsMarkedAsStale()
    {
        Log log;
        addTransfer(log, "b0-00", "00-11");
        const auto document = openDocument(log.path());
        const EventList events = eventsOf(document);
        for (const int64_t row : {0, 1}) {
            const EventHandle event = events.read(*events.row(Row{row}));
            QCOMPARE(contains(infoText(*document, *event), "stale rx=[00-11]"), row == 0);
            QCOMPARE(contains(tracefin::detailsOf(*document, *event).dumps.at(1).note, "Stale"), row == 0);
        }
    }

    void incompleteTransfersSaySo()
    {
        Log log;
        log.add(transferEvent("stop", "01", "")).add(transferEvent("start", "02", ""));
        addTransfer(log, "03");
        log.add(transferEvent("start", "04", "")).lose().add(transferEvent("stop", "04", ""));
        log.add(transferEvent("start", "05", "ee"));
        const auto document = openDocument(log.path());
        QCOMPARE(cellsOf(*document, "spi", {"status", "duration_ns", "rx"}),
                 "no start  |never stopped  |ok 10000 |events lost  |no stop  ");
        QCOMPARE(cellsOf(*document, "spi_devices", {"transfers", "incomplete", "total_ns"}), "5 4 10000");
        QCOMPARE(rowWhere(rowsOf(*document, "spikes"), "kind", "spi_transfer_never_stopped").number("ts_ns"),
                 1'000'001'000);
    }

    void aSlowTransferNamesWhoHeldItUp()
    {
        const auto change = [](int from, int to) {
            return fmt::format("sched_switch: prev_comm=task{0} prev_pid={0} prev_prio=120 prev_state=R ==> "
                               "next_comm=task{1} next_pid={1} next_prio=120",
                               from, to);
        };
        Log log;
        log.add(change(9, 7), 9);
        for (int count = 0; count < 20; ++count)
            addTransfer(log, "b0-00");
        log.add(transferEvent("start", "b0-00", "")).add(change(7, 9)).wait(4999).add(change(9, 7), 9);
        log.add(transferEvent("stop", "b0-00", ""));
        VERIFY_CONTAINS(rowWhere(rowsOf(*openDocument(log.path()), "spikes"), "kind", "slow_spi_transfer")
                            .text("summary"),
                        "took 5.002 ms, where 10.000 µs is usual. Its thread, task7-7, was held up by "
                        "task9-9 for 5.000 ms");
        const Outcome why = runTracefin({"explain", log.path(), "--json"});
        VERIFY_CONTAINS(why.out, "slow_spi_transfer");
        VERIFY_CONTAINS(why.out, "\"task9\"");
    }

    void aLongWaitNamesWhoHadTheBus()
    {
        Log log;
        for (int count = 0; count < 10; ++count) {
            log.add("spi_message_submit: spi1.1 00000000000000aa", 8);
            if (count == 6)
                addTransfer(log, "b0", "", 2999);
            log.add("spi_message_start: spi1.1 00000000000000aa")
                .add("spi_message_done: spi1.1 00000000000000aa len=1/2");
        }
        const auto document = openDocument(log.path());
        const std::string summary =
            rowWhere(rowsOf(*document, "spikes"), "kind", "spi_queue_wait").text("summary");
        VERIFY_CONTAINS(summary, "from task8-8 to spi1.1 waited 3.002 ms");
        VERIFY_CONTAINS(summary, "spi1.0 had the bus for 3.000 ms");
        QCOMPARE(rowsOf(*document, "spi_messages")[0].text("status"), "short");
    }

    void searchesWholeBytes()
    {
        Log log;
        addTransfer(log, "9f-00-25", "48-69-00");
        addTransfer(log, "09-f0-02");
        const auto found = [&](const std::string& pattern) {
            return linesOf(
                       runTracefin({"table", "spi", log.path(), "--bytes", pattern, "--format", "jsonl"}).out)
                .size();
        };
        for (const char* pattern : {"9F", "9f ?? 25", "^0x9f * 2?$", "rx: \"Hi\"", "f002"})
            QCOMPARE(found(pattern), 1);
        for (const char* pattern : {"rx: 9f", "^25", "9f 25"})
            QCOMPARE(found(pattern), 0);
        QCOMPARE(runTracefin({"table", "spi", log.path(), "--bytes", "9"}).status, 2);
    }

    void anyOrderOfEventsKeepsEveryStart()
    {
        const std::vector<std::string> events{transferEvent("start", "03", ""),
                                              transferEvent("start", "", "00-00"),
                                              transferEvent("stop", "03", ""),
                                              transferEvent("stop", "", "01-02"),
                                              "spi_message_submit: spi1.0 (ptrval)",
                                              "spi_message_start: spi1.0 (ptrval)",
                                              "spi_message_done: spi1.0 (ptrval) len=1/1",
                                              "spi_set_cs: spi1.0 activate",
                                              "spi_set_cs: spi1.0 deactivate",
                                              "spi_controller_busy: spi1",
                                              "spi_controller_idle: spi1"};
        QVERIFY(rc::check([&] {
            Log log;
            log.add(events[0]);
            size_t starts = 1;
            for (const size_t pick : *rc::gen::container<std::vector<size_t>>(
                     rc::gen::resize(100, rc::gen::inRange<size_t>(0, events.size() + 1)))) {
                pick == events.size() ? log.lose() : log.add(events[pick]).wait(-*rc::gen::inRange(0, 2));
                starts += pick < 2;
            }
            const auto document = openDocument(log.path());
            RC_ASSERT(starts == static_cast<size_t>(
                                    std::ranges::count_if(rowsOf(*document, "spi"), [](const Cells& row) {
                                        return row.text("status") != "no start";
                                    })));
            for (const SpanLayer& layer : laneNamed(document->lanes(), "spi/spi1.0").layers) {
                Timestamp end = kMinTime;
                for (const Span& span : spansOf(layer)) {
                    RC_ASSERT(span.start >= std::exchange(end, span.end()));
                    RC_ASSERT(span.duration >= 0ns && !layer.legend->details(span).title.empty());
                }
            }
        }));
    }
};

TRACEFIN_SUITE(SpiTest)
#include "spi_test.moc"
