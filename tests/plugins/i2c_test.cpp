#include "tests/support/drivers.h"

#include <rapidcheck.h>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

/// Bytes are written as the kernel does: "2a-00".
void addI2c(Log& log, const std::string& tx, const std::string& rx, int64_t time = 100,
            std::optional<int> error = {}, const char* address = "048")
{
    int count = 0;
    if (!tx.empty())
        log.add(fmt::format("i2c_write: i2c-1 #{} a={} f=0000 l={} [{}]", count++, address,
                            (tx.size() + 1) / 3, tx));
    const std::string read = fmt::format("i2c-1 #{} a={} f=0001 l={}", count, address, (rx.size() + 1) / 3);
    if (!rx.empty())
        log.add("i2c_read: " + read);
    count += rx.empty() ? 0 : 1;
    log.wait(time);
    if (!rx.empty() && !error)
        log.add(fmt::format("i2c_reply: {} [{}]", read, rx));
    log.add(fmt::format("i2c_result: i2c-1 n={} ret={}", count, error.value_or(count)));
}

} // namespace

class I2cTest : public QObject {
    Q_OBJECT

private slots:
    void transfersAreThoseThatTheAdapterSaw()
    {
        const QJsonArray truth = busTruth("i2c")["log"].toArray();
        for (const std::string& path : busRecordings()) {
            const auto rows = rowsWhere(rowsOf(*openDocument(path), "i2c_transfers"), "bus", "1");
            QCOMPARE(std::ssize(rows), truth.size());
            for (qsizetype index = 0; const Cells& row : rows) {
                const QJsonValue expected = truth[index++];
                QCOMPARE(row.number("address"), expected["addr"].toInteger());
                QCOMPARE(row.number("result"), expected["ret"].toInteger());
                std::map<QString, QString> bytes;
                for (const QJsonValue message : expected["messages"].toArray())
                    bytes[message["dir"].toString()] += message["bytes"].toString().remove(' ');
                // The kernel's text keeps 64 bytes.
                const qsizetype digits = path.ends_with(".dat") ? 1000 : 128;
                QCOMPARE(row.text("tx"), bytes["write"].toStdString());
                QCOMPARE(row.text("rx"), bytes["read"].left(digits).toStdString());
                QCOMPARE(row.number("truncated"), bytes["read"].size() > digits);
            }
        }
    }

    void anSmbusCallIsListedOnce()
    {
        const QJsonArray truth = busTruth("smbus")["log"].toArray();
        for (const std::string& path : busRecordings()) {
            auto rows = rowsOf(*openDocument(path), "i2c_transfers");
            std::erase_if(rows, [](const Cells& row) { return row.text("protocol").empty(); });
            QCOMPARE(std::ssize(rows), truth.size());
            for (qsizetype index = 0; const Cells& row : rows) {
                const QJsonValue call = truth[index++];
                QCOMPARE(row.number("bus"), call["adapter"].toInteger());
                QCOMPARE(row.text("protocol"), call["protocol"].toString().toStdString());
                QCOMPARE(std::min<int64_t>(row.number("result"), 0), call["ret"].toInteger());
                if (call["ret"] == 0)
                    VERIFY_CONTAINS(row.text("decoded"),
                                    fmt::format(fmt::runtime(call["protocol"] == "WORD_DATA"
                                                                 ? "{} word 0x{:02x} = 0x{:04x}"
                                                                 : "{} 0x{:02x} = {:02x}"),
                                                call["dir"].toString().toStdString(),
                                                call["command"].toInteger(), call["value"].toInteger()));
            }
        }
    }

    void statisticsLeaveOutWhatFailed()
    {
        const QJsonObject truth = busTruth("i2c")["by_address"].toObject();
        const auto document = openDocument(busRecordings()[0]);
        for (const QString& address : truth.keys()) {
            const Cells row =
                rowWhere(rowsOf(*document, "i2c_devices"), "device", "1-00" + address.mid(2).toStdString());
            for (const auto& [column, key] : std::map<std::string, const char*>{{"transfers", "transfers"},
                                                                                {"naks", "naks"},
                                                                                {"tx_bytes", "bytes_written"},
                                                                                {"rx_bytes", "bytes_read"}})
                QCOMPARE(row.number(column), truth[address][key].toInteger());
        }
        QCOMPARE(rowWhere(rowsOf(*document, "i2c_devices"), "device", "1-003c").text("min_ns"), "");
        const SpanLayer absent = laneNamed(document->lanes(), "i2c/1-003c").layers.at(0);
        QCOMPARE(absent.legend->look(spansOf(absent).at(0).label).ink, Ink::Alarm);
    }

    void traceCmdsReportKeepsItsErrorsAndInventsNoBytes()
    {
        const auto document = openDocument(
            writeScratch("report.txt", runProgram("trace-cmd", {"report", busRecordings()[0]}).out));
        const auto binary = openDocument(busRecordings()[0]);
        QCOMPARE(cellsOf(*document, "i2c_transfers", {"device", "result"}),
                 cellsOf(*binary, "i2c_transfers", {"device", "result"}));
        // Some versions of libtraceevent cannot print the bytes of an SMBus call.
        const Cells gauge = rowWhere(rowsOf(*document, "i2c_transfers"), "device", "2-000b");
        QVERIFY(gauge.text("rx") == "fe2f" || (gauge.text("rx").empty() && gauge.number("truncated") == 1));
    }

    void rawFieldsAreReadInTheirBase()
    {
        const auto raw = openDocument(
            writeScratch("raw.txt", runProgram("trace-cmd", {"report", "-R", busRecordings()[0]}).out));
        const auto binary = openDocument(busRecordings()[0]);
        QCOMPARE(cellsOf(*raw, "i2c_transfers", {"device", "decoded", "result"}),
                 cellsOf(*binary, "i2c_transfers", {"device", "decoded", "result"}));
        QCOMPARE(cellsOf(*raw, "registers", {"device", "register", "value"}),
                 cellsOf(*binary, "registers", {"device", "register", "value"}));
    }

    void theSlowTransferIsFoundAndExplainedAtItsTime()
    {
        const QJsonValue slow = busTruth("i2c")["slow"];
        const int64_t middle = slow["ts_ns"].toInteger() + slow["duration_ns"].toInteger() / 2;
        for (const std::string& path : busRecordings()) {
            const Cells finding =
                rowWhere(rowsOf(*openDocument(path), "spikes"), "kind", "slow_i2c_transfer");
            VERIFY_CONTAINS(finding.text("summary"), "0x48 on i2c-1");
            QVERIFY(std::abs(finding.number("duration_ns") - slow["duration_ns"].toInteger()) < 1'000'000);
            VERIFY_CONTAINS(
                runTracefin({"explain", path, "--json", "--at", formatSeconds(timestamp(middle))}).out,
                "\"slow_i2c_transfer\"");
        }
    }

    void failuresAreFindingsAndAScanIsOne()
    {
        Log log;
        addI2c(log, "00", "19-20");
        addI2c(log, "00", "19-20", 10, -121);
        addI2c(log, "00", "19-20", 1'000'000, -110);
        for (const char* address : {"010", "011", "012", "013", "014", "015"})
            addI2c(log, "", "00", 10, -6, address);
        const auto document = openDocument(log.path());
        QCOMPARE(cellsOf(*document, "spikes", {"kind", "count", "blame_name"}),
                 "i2c_nak 1 1-0048|i2c_error 1 1-0048|i2c_nak 6 1-0010");
        QCOMPARE(rowsOf(*document, "i2c_transfers")[2].text("decoded"), "timed out: read 2 bytes at 0x00");
        QVERIFY(!laneNamed(document->lanes(), "i2c/1-0012").shownAtFirst);
    }

    void rulesNameRegisters()
    {
        Log log;
        addI2c(log, "00", "19-20-00-60");
        addI2c(log, "01-00-61", "");
        addI2c(log, "01", "");
        addI2c(log, "", "00-61");
        addI2c(log, "", "00-62");
        QCOMPARE(cellsOf(*openDocument(log.path()), "i2c_transfers", {"decoded"}),
                 "read 0x00 = 19 20 00 60|write 0x01 = 00 61|select 0x01|read 0x01 = 00 61|read 2 bytes");
        QCOMPARE(cellsOf(*openWithRules(log.path(), "version = 1\n[[i2c]]\ndevice = '*-0048'\nvalue_bytes = "
                                                    "2\nregisters = { 0 = 'TEMP', 1 = 'CONFIG' }"),
                         "i2c_transfers", {"decoded"}),
                 "read TEMP = 0x1920, CONFIG = 0x0060|write CONFIG = 0x0061|select CONFIG|read CONFIG = "
                 "0x0061|read 2 bytes");
        VERIFY_CONTAINS(runTracefin({"info", log.path(), "--rules",
                                     writeScratch("bad.toml", "version = 1\n[[i2c]]\ndevice = '0x48'")})
                            .err,
                        "bad.toml:3: a device is named by its bus");
    }

    void smbusProtocolsHaveTheirBytesOnTheWire()
    {
        Log log;
        for (const char* event :
             {"write: @ c=0 QUICK l=0 []", "result: @ c=0 QUICK wr res=0", "read: @ c=0 BYTE",
              "reply: @ c=0 BYTE l=1 [7f]", "result: @ c=0 BYTE rd res=0",
              "write: @ c=1a I2C_BLOCK_DATA l=3 [02-aa-bb]", "result: @ c=1a I2C_BLOCK_DATA wr res=0",
              "read: @ c=20 BLOCK_DATA", "reply: @ c=20 BLOCK_DATA l=3 [02-48-69]",
              "result: @ c=20 BLOCK_DATA rd res=-74"})
            log.add("smbus_" + QString(event).replace("@", "i2c-3 a=00b f=0000").toStdString());
        QCOMPARE(cellsOf(*openDocument(log.path()), "i2c_transfers", {"tx", "rx", "status"}),
                 "  ok| 7f ok|1aaabb  ok|20  bad checksum");
    }

    void incompleteTransfersSaySo()
    {
        Log log;
        log.add("i2c_reply: i2c-1 #1 a=048 f=0001 l=1 [05]").add("i2c_result: i2c-1 n=2 ret=2");
        log.add("i2c_write: i2c-1 #0 a=048 f=0000 l=1 [01]").lose().add("i2c_result: i2c-1 n=1 ret=-6");
        addI2c(log, "02", "00", 10, 1);
        log.add("i2c_write: i2c-1 #0 a=048 f=0000 l=1 [03]");
        QCOMPARE(cellsOf(*openDocument(log.path()), "i2c_transfers", {"status", "duration_ns"}),
                 "no start |events lost |short 12000|no result ");
    }

    void anyOrderOfEventsKeepsEveryStart()
    {
        const std::vector<std::string> events{"i2c_write: i2c-1 #0 a=048 f=0000 l=1 [01]",
                                              "i2c_read: i2c-1 #0 a=050 f=0001 l=2",
                                              "i2c_read: i2c-1 #1 a=048 f=0001 l=2",
                                              "i2c_reply: i2c-1 #1 a=048 f=0001 l=2 [01-02]",
                                              "i2c_result: i2c-1 n=2 ret=2",
                                              "i2c_result: i2c-1 n=1 ret=-6",
                                              "smbus_read: i2c-1 a=048 f=0000 c=1 WORD_DATA",
                                              "smbus_reply: i2c-1 a=048 f=0000 c=1 WORD_DATA l=2 [01-02]",
                                              "smbus_result: i2c-1 a=048 f=0000 c=1 WORD_DATA rd res=-74"};
        QVERIFY(rc::check([&] {
            Log log;
            std::set<int64_t> starts;
            for (const size_t pick : *rc::gen::nonEmpty(rc::gen::container<std::vector<size_t>>(
                     rc::gen::resize(100, rc::gen::inRange<size_t>(0, events.size()))))) {
                if (pick < 2)
                    starts.insert(1000 * log.microseconds);
                log.add(events[pick], *rc::gen::element(7, 7, 7, 8));
            }
            const auto document = openDocument(log.add(events[4]).add(events[3]).path());
            for (const Cells& row : rowsOf(*document, "i2c_transfers"))
                starts.erase(row.number("ts_ns"));
            RC_ASSERT(starts.empty());
            document->findings({});
            for (const SpanLayer& layer : laneNamed(document->lanes(), "i2c/1-0048").layers) {
                for (const Span& span : spansOf(layer))
                    RC_ASSERT(span.duration >= 0ns && !layer.legend->details(span).title.empty());
            }
        }));
    }
};

TRACEFIN_SUITE(I2cTest)
#include "i2c_test.moc"
