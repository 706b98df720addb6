// Printed fields, and what rules do with text, formulas and outliers.

#include "model/kernel/printed_message.h"
#include "model/rules/formula.h"
#include "tests/support/drivers.h"

#include <rapidcheck.h>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

std::string fieldsIn(const std::string& text)
{
    PrintedMessage message{.text = text};
    message.parse();
    std::string all;
    for (const PrintedField& field : message.fields)
        all += fmt::format("{}{}={}", all.empty() ? "" : "|", field.name, toText(field.value));
    return all;
}

/// `buf` is 00 01 02 ff fe 80, and `n` is 12.
std::string computed(const std::string& text)
{
    const auto formula = rules::parseFormula(text);
    if (!formula)
        return formula.error();
    return toText(rules::bindFormula(*formula, [](const std::string& name, bool) -> rules::Reader {
        return [=](const Event&) {
            return name == "n" ? Value(int64_t{12}) : NumberList{{0, 1, 2, 0xff, 0xfe, 0x80}};
        };
    })(Event()));
}

std::string counterRule(const std::string& keys)
{
    return "version = 1\n[[counter]]\nname = 'mine'\n" + keys;
}

std::string valuesOf(const std::vector<Cells>& rows)
{
    std::string all;
    for (const Cells& row : rows)
        all += row.text("value") + ' ';
    return all;
}

std::string samplesOf(const std::string& path, const std::string& keys)
{
    return valuesOf(rowsWhere(rowsOf(*openWithRules(path, counterRule(keys)), "counters"), "name", "mine"));
}

/// One argument of one of the module's formats, over all its lines.
std::string printedTruth(const QString& format, qsizetype argument)
{
    std::string all;
    for (const QJsonValue entry : busTruth("printk").toArray()) {
        for (const QJsonValue arguments : entry["format"] == format ? entry["args"].toArray() : QJsonArray())
            all += std::to_string(arguments[argument].toInteger()) + ' ';
    }
    return all;
}

} // namespace

class PrintedTest : public QObject {
    Q_OBJECT

private slots:
    void aNumberIsNamedByTheWordBeforeIt()
    {
        for (const auto& [text, fields] : std::map<std::string, std::string>{
                 {"fifo level=3", "level=3"},
                 {"pos 0, err -16 us", "pos=0|err=-16"},
                 {"zone board inlet temp 61", "zone=board inlet|temp=61"},
                 {"temp: 40.5C vdd = 3300mV (retry #2).", "temp=40.5|vdd=3300|retry=2"},
                 {"len=3/4 xyz 1 2", "len=3|len_2=4|xyz=1|xyz_2=2"},
                 {"status=0x1f reg 9a", "status=31|reg=154"},
                 {"comm=kworker/u12:3 cnt:4", "comm=kworker/u12:3|cnt=4"},
                 {"7 left", "value=7"},
                 {"dev=1-002e ip=10.0.0.1 at=12:30:45", "dev=1-002e|ip=10.0.0.1|at=12:30:45"},
                 {"mode=add cpu0", "mode=add"},
                 {"big=18446744073709551615", "big=18446744073709551615"}})
            QCOMPARE(fieldsIn(text), fields);
    }

    void anyTextHasFieldsOfDistinctNames()
    {
        QVERIFY(rc::check([] {
            PrintedMessage message{.text = *rc::gen::container<std::string>(
                                       rc::gen::elementOf(std::string("ab x019 =:,.-/#%\n\xff")))};
            message.parse();
            std::set<std::string> names;
            for (const PrintedField& field : message.fields)
                RC_ASSERT(!field.name.empty() && names.insert(field.name).second);
            RC_ASSERT(message.openingLength <= message.text.size());
        }));
    }

    void valuesAreThoseThatWerePrinted()
    {
        std::string markers;
        for (const QJsonValue value : busTruth("marker")["values"].toArray())
            markers += std::to_string(value.toInteger()) + ' ';
        const std::map<std::string, std::string> expected{
            {"fan_update level", printedTruth("level=%d rpm=%u", 0)},
            {"fan_update rpm", printedTruth("level=%d rpm=%u", 1)},
            {"fan_update status", printedTruth("status=%x", 0)},
            {"servo_step pos", printedTruth("pos %d, err %d us", 0)},
            {"servo_step err", printedTruth("pos %d, err %d us", 1)},
            {"zone_report temp", printedTruth("zone %s temp %d", 1)},
            {"tracing_mark_write level", markers}};
        auto paths = busRecordings();
        paths.push_back(writeScratch("report.txt", runProgram("trace-cmd", {"report", paths[0]}).out));
        for (const std::string& path : paths) {
            std::map<std::string, std::string> found;
            for (const Cells& row : rowsOf(*openDocument(path), "printed_values"))
                found[row.text("source") + ' ' + row.text("name")] += row.text("value") + ' ';
            QCOMPARE(found, expected);
        }
    }

    void oneRuleFitsBothFormats()
    {
        for (const std::string& path : busRecordings()) {
            QCOMPARE(samplesOf(path, "event = 'fan_update'\nvalue = 'status'"), printedTruth("status=%x", 0));
            QCOMPARE(samplesOf(path, "event = 'fan_update'\nvalue = 'level'"),
                     printedTruth("level=%d rpm=%u", 0));
            QCOMPARE(samplesOf(path, "event = 'bprint'\nvalue = 'err'"),
                     printedTruth("pos %d, err %d us", 1));
            QCOMPARE(samplesOf(path, "event = 'fan_update'\nmatch = '^status=(?<s>\\w+)'\nvalue = 'hex(s)'"),
                     printedTruth("status=%x", 0));
            const auto zones = openWithRules(
                path, counterRule("event = 'zone_report'\nvalue = 'temp'\ntrack = '{event} {zone}'"));
            QCOMPARE(rowsWhere(rowsOf(*zones, "counters"), "name", "zone_report board inlet").size(), 13);
            QCOMPARE(zones->warnings().size(), 0);
            VERIFY_CONTAINS(
                openWithRules(path, counterRule("event = 'fan_update'\nvalue = 'rmp'"))->warnings().at(0),
                "fan_update has no field \"rmp\"");
        }
    }

    void printedNumbersFilter()
    {
        const auto countOf = [](const std::string& values, const std::function<bool(int)>& holds) {
            return std::ranges::count_if(QString::fromStdString(values).split(' ', Qt::SkipEmptyParts),
                                         [&](const QString& each) { return holds(each.toInt()); });
        };
        for (const std::string& path : busRecordings()) {
            const auto document = openDocument(path);
            QCOMPARE(eventsOf(document, "rpm > 2000").size(),
                     countOf(printedTruth("level=%d rpm=%u", 1), [](int rpm) { return rpm > 2000; }));
            QCOMPARE(eventsOf(document, "err < 0").size(),
                     countOf(printedTruth("pos %d, err %d us", 1), [](int err) { return err < 0; }));
            QCOMPARE(eventsOf(document, "status == 0x99").size(), 2);
            QCOMPARE(eventsOf(document, "event:fan_update level < 100").size(), 40);
            QCOMPARE(eventsOf(document, "event:bprint zone == \"board inlet\"").size(), 13);
            const Outcome listed = runTracefin(
                {"report", path, "--filter", "event:fan_update status == 0x99", "--format", "jsonl"});
            VERIFY_CONTAINS(listed.out, "\"status\":153}");
            QCOMPARE(listed.err, "");
            VERIFY_CONTAINS(runTracefin({"report", path, "--filter", "statsu > 1"}).err,
                            "Did you mean \"status\"");
        }
    }

    void formulasCompute()
    {
        for (const auto& [formula, result] :
             std::map<std::string, std::string>{{"1 + 2 * 3 - 4 / 8", "6.5"},
                                                {"10 - 3 - 2", "5"},
                                                {"buf[3..5]", "16776832"},
                                                {"signed(buf[3..5])", "-384"},
                                                {"le(buf[1..2])", "513"},
                                                {"signed(le(buf[4..5]))", "-32514"},
                                                {"signed(buf[3])", "-1"},
                                                {"signed(n, 4)", "-4"},
                                                {"n >> 2 & 1 | 0x10", "17"},
                                                {"~n", "-13"},
                                                {"-n % 5", "-2"},
                                                {"max(abs(-n), 3)", "12"},
                                                {"buf[5..6]", ""},
                                                {"n / 0", ""},
                                                {"1 << 64", ""}})
            QCOMPARE(computed(formula), result);
        VERIFY_CONTAINS(computed("signed(n)"), "needs the number of bits");
        VERIFY_CONTAINS(computed("buf[5..3]"), "the first before the last");
        VERIFY_CONTAINS(computed("(n + 1"), "at character 7: a ) should be here");
    }

    void aRuleReadsASampleFromTheBytes()
    {
        Log log;
        for (const auto& [tx, rx] : {std::pair{"12", "ff-fe-80"}, {"40", "00-00-07"}, {"12", "00-01-00"}})
            log.add(fmt::format(
                "spi_transfer_stop: spi0.0 00000000d20a0a4d len=6 tx=[{}-00-00-00-00-00] rx=[00-00-00-{}]",
                tx, rx));
        QCOMPARE(samplesOf(log.path(), "event = 'spi_transfer_stop'\nfields = { command = 'tx_buf[0]' "
                                       "}\nfilter = 'command == 0x12'\n"
                                       "value = 'signed(rx_buf[3..5]) / 256'"),
                 "-1.5 1 ");
        for (const auto& [keys, message] : std::map<std::string, std::string>{
                 {"value = 'a +'", ":5: in \"a +\""},
                 {"match = '('\nvalue = 'a'", ":5: match is no regular expression"}})
            VERIFY_CONTAINS(runTracefin({"info", log.path(), "--rules",
                                         writeScratch("bad.toml", counterRule("event = 'e'\n" + keys))})
                                .err,
                            message);
    }

    void aCounterSaysWhatItSkips()
    {
        Log log;
        log.add("poll: v=1").add("poll: v=none").add("poll: other=2").add("poll: v=3");
        for (const std::string value : {"v", "v * 2"})
            VERIFY_CONTAINS(openWithRules(log.path(), counterRule("event = 'poll'\nvalue = '" + value + "'"))
                                ->warnings()
                                .at(0),
                            "1 of 4 events skipped");
    }

    void messagesPairByTheirGroups()
    {
        const auto document = openWithRules(dataFile("drivers/generated-buses.txt.zst"),
                                            "version = 1\n[[span]]\nname = 'dma'\nstart = { event = "
                                            "'bprint', match = 'start seq=(?P<n>\\d+)', key = 'n' }\n"
                                            "end = { event = 'motor_dma_irq', key = 'seq' }");
        QCOMPARE(cellsOf(*document, "dma_summary", {"count", "median_ns", "max_ns", "incomplete"}),
                 "200 200000 4000000 0");
        QCOMPARE(cellsOf(*document, "net_queues_summary", {"track", "count", "max_ns"}),
                 "eth0 transmit queue 200 50000");
        const Cells slow = rowWhere(rowsOf(*document, "spikes"), "kind", "slow_span");
        VERIFY_CONTAINS(
            slow.text("summary"),
            "on mmc0 at 101.001001 s took 34.000 ms, where 1.500 ms is usual. It ended in an interrupt");
        QCOMPARE(slow.text("cause"), "unknown");
    }

    void anOutlierIsExplainedByTheTaskThatEndsIt()
    {
        Log log;
        log.add(switchEvent(9, "S", 7), 9);
        for (int job = 0; job < 12; ++job) {
            log.add("job_in: id=1").wait(10);
            if (job == 6 || job == 9)
                log.add(switchEvent(7, "R", 9)).wait(job == 6 ? 4999 : 1999).add(switchEvent(9, "S", 7), 9);
            log.add("job_out: id=1").wait(100);
        }
        const std::string rule =
            "version = 1\n[[span]]\nname = 'job'\nstart = 'job_in'\nend = 'job_out'\nkey = 'id'\n";
        const auto document = openWithRules(log.path(), rule);
        const Cells finding = rowWhere(rowsOf(*document, "spikes"), "kind", "slow_span");
        VERIFY_CONTAINS(finding.text("summary"),
                        "where 11.000 µs is usual. Its thread, task7-7, was held up by task9-9 for 5.000 ms");
        QCOMPARE(finding.number("count"), 2);
        const Cells lesser = rowsOf(*document, "job").at(9);
        const auto why = QJsonDocument::fromJson(
            runTracefin({"explain", log.path(), "--rules", writeScratch("job.toml", rule), "--json", "--at",
                         formatSeconds(timestamp(lesser.number("ts_ns") + 500'000))})
                .out.c_str());
        QCOMPARE(why["kind"].toString(), "slow_span");
        QCOMPARE(why["duration_ns"].toInteger(), lesser.number("duration_ns"));
        QCOMPARE(why["blame"]["pid"].toInteger(), 9);
        QVERIFY(rowsWhere(rowsOf(*openWithRules(log.path(), rule + "findings = false"), "spikes"), "kind",
                          "slow_span")
                    .empty());
    }
};

TRACEFIN_SUITE(PrintedTest)
#include "printed_test.moc"
