// The readers of Perfetto and Chrome, with the plugin that draws their track events.

#include "model/formats/chrome/chrome.h"
#include "model/formats/perfetto/perfetto.h"
#include "model/sql/query.h"
#include "tests/support/documents.h"
#include "tests/support/testing.h"

#include <fmt/format.h>
#include <rapidcheck.h>
#include <zlib.h>
#include <zstd.h>

using namespace tracefin;
using namespace tracefin::testing;
using namespace std::string_literals;

namespace {

Input inputOf(const std::string& content)
{
    const auto file = File::temporary();
    file->append(content);
    return Input::of("input", file);
}

std::shared_ptr<Document> documentOf(const std::string& content)
{
    Progress progress;
    return openDocument(openRecording(inputOf(content), progress));
}

/// Rows with a semicolon between them, and cells with a blank.
std::string ask(const std::shared_ptr<Document>& document, const std::string& query)
{
    std::vector<std::string> rows;
    const auto add = [&](const TableRow& row) {
        std::vector<std::string> cells;
        std::ranges::transform(row.cells, std::back_inserter(cells), toText);
        rows.push_back(fmt::format("{}", fmt::join(cells, " ")));
        return true;
    };
    Progress progress;
    const auto outcome = sql::runQuery(*document, query, {[](const auto&) {}, add}, progress);
    return outcome ? fmt::format("{}", fmt::join(rows, "; ")) : outcome.error().message;
}

std::string warningsOf(const std::shared_ptr<Document>& document)
{
    return fmt::format("{}", fmt::join(document->warnings(), "\n"));
}

std::string perfettoSample()
{
    const std::string folder = dataFile("perfetto");
    return runProgram("protoc", {"--encode=Trace", "-I", folder, "sample.proto"},
                      readFile(folder + "/sample.textproto"))
        .out;
}

std::string chromeSample()
{
    return readFile(dataFile("perfetto/sample.json"));
}

std::string varint(uint64_t number)
{
    return number < 0x80 ? std::string(1, static_cast<char>(number))
                         : static_cast<char>(number | 0x80) + varint(number >> 7);
}

std::string wire(uint64_t field, uint64_t number)
{
    return varint(field << 3) + varint(number);
}

std::string wire(uint64_t field, const std::string& bytes)
{
    return varint(field << 3 | 2) + varint(bytes.size()) + bytes;
}

/// Whatever the bytes, the reader either refuses them or gives what it gives in any other pieces.
void checkMutations(const std::string& sample,
                    const std::function<std::shared_ptr<Recording>(const Input&, size_t)>& open)
{
    QVERIFY(rc::check([&] {
        std::string bytes = sample;
        for (int edits = *rc::gen::inRange(0, 4); edits > 0; --edits)
            bytes[*rc::gen::resize(100, rc::gen::inRange<size_t>(0, bytes.size()))] =
                *rc::gen::arbitrary<char>();
        const auto read = [&](size_t pieceSize) {
            const auto text = attempt("", [&] {
                const auto document = openDocument(open(inputOf(bytes), pieceSize));
                // After a damaged bundle, only the survey may know who runs.
                return bytes == sample ? reportOf(document) + ask(document, "select * from slices")
                                       : ask(document, "select ts_ns, cpu, event from events");
            });
            return text.value_or("refused");
        };
        RC_ASSERT(read(*rc::gen::inRange<size_t>(20, 200)) == read(1 << 20));
    }));
}

} // namespace

class TrackFormatsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void givesPerfettosKernelEventsTheirUsualFields()
    {
        const auto document = documentOf(perfettoSample());
        QCOMPARE(ask(document, "select ts_ns, prev_comm, prev_pid, next_pid from sched_switch"),
                 "1001000   10; 1009000 hog 10 20; 1012000 motor 20 0"s);
        QCOMPARE(ask(document, "select latency_ns, comm, waker_comm from wakeups"), "7000 motor hog"s);
        QCOMPARE(ask(document, "select function from workqueue_execute_start"), "flush_work"s);
        QCOMPARE(ask(document, "select turns, side from valve"), "-2 left"s);
        QCOMPARE(ask(document, "select field_2 from ftrace_999"), "9"s);
        QCOMPARE(ask(document, "select name, duration_ns from markers"), "step 1000"s);
    }

    void followsPerfettosSequences()
    {
        const auto document = documentOf(perfettoSample());
        QCOMPARE(
            ask(document, "select ts_ns, duration_ns, name, depth, comm, track from slices where name != "
                          "'step' order by 1"),
            "1021000 6000 outer 0 render slices; 1022000 2000 inner 1 render slices; 1028000 6000 upload 0  network"s);
        QCOMPARE(ask(document, "select args from track_begin where name = 'outer'"), R"({"size":3})"s);
        QCOMPARE(ask(document, "select from_name, to_name from flows"), "outer upload"s);
        VERIFY_CONTAINS(warningsOf(document), "1 packet whose names");
        VERIFY_CONTAINS(warningsOf(document), "1 android_log");
    }

    void makesCountersOfStatistics()
    {
        QCOMPARE(ask(documentOf(perfettoSample()), "select name, value from counters order by 1, ts_ns"),
                 "cpufreq cpu0 408000; cpufreq cpu1 1800000; devfreq dmc 528000000; meminfo MemFree 4096; "
                 "process rss 512; "
                 "sent 40; sent 60; sys_stats.100 61; sys_stats.101.2 npu 37"s);
    }

    void readsCompressedAndCutPackets()
    {
        const std::string plain = perfettoSample();
        std::string packed(compressBound(plain.size()), '\0');
        uLongf size = packed.size();
        compress(reinterpret_cast<Bytef*>(packed.data()), &size, asBytes(plain).data(), plain.size());
        QCOMPARE(reportOf(documentOf(wire(1, wire(50, packed.substr(0, size))))),
                 reportOf(documentOf(plain)));
        packed.resize(ZSTD_compressBound(plain.size()));
        packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1));
        QCOMPARE(reportOf(documentOf(wire(1, wire(133, packed)))), reportOf(documentOf(plain)));

        const auto cut = documentOf(plain.substr(0, plain.size() - 3));
        QCOMPARE(cut->trace().eventCount(), documentOf(plain)->trace().eventCount());
        VERIFY_CONTAINS(warningsOf(cut), "cut short");
    }

    void readsTypesThatTheTraceDescribes()
    {
        const auto member = [](const std::string& name, uint64_t number, uint64_t type) {
            return wire(2, wire(1, name) + wire(3, number) + wire(5, type));
        };
        const std::string type =
            wire(1, "fan_speed"s) + member("name", 1, 9) + member("rpm", 2, 4) + member("error", 3, 3);
        const std::string fields = wire(1, "rear"s) + wire(2, 1200) + wire(3, UINT64_MAX);
        const std::string bundle = wire(1, 2) + wire(11, wire(1, 65536) + wire(2, type) + wire(3, "hwmon"s)) +
                                   wire(2, wire(1, 5000) + wire(2, 77) + wire(65536, fields));
        QCOMPARE(ask(documentOf(wire(1, wire(1, bundle))),
                     "select ts_ns, cpu, common_pid, name, rpm, error from fan_speed"),
                 "5000 2 77 rear 1200 -1"s);
    }

    /// An unknown member sends an entry to the JSON parser, and should change nothing else.
    void readsPlainEntriesAsTheParserDoes()
    {
        QVERIFY(rc::check([] {
            const std::string blank = *rc::gen::element(""s, " "s);
            const auto text = [] {
                return '"' + *rc::gen::container<std::string>(rc::gen::elementOf("ab{}:, 1"s)) + '"';
            };
            const auto number = [] {
                return *rc::gen::element("0"s, "12"s, "1.5"s, "12345678901234.25"s, "1e3"s, "\"7\""s);
            };
            std::string members = "\"ph\":" + blank + *rc::gen::element("\"X\""s, "\"i\""s, "\"C\""s);
            for (const auto& [key, value] : {std::pair{"ts", number()},
                                             {"dur", number()},
                                             {"pid", number()},
                                             {"tid", text()},
                                             {"name", text()},
                                             {"cat", text()},
                                             {"tts", number()},
                                             {"args", "{" + text() + ':' + blank + number() + "}"}}) {
                if (key == "ts"s || *rc::gen::arbitrary<bool>())
                    members += fmt::format(",{0}\"{1}\":{0}{2}", blank, key, value);
            }
            RC_ASSERT(reportOf(documentOf("[{" + members + "}]")) ==
                      reportOf(documentOf("[{" + members + ",\"other\":0}]")));
        }));
    }

    void readsEveryKindOfJsonEvent()
    {
        const auto document = documentOf(chromeSample());
        QCOMPARE(warningsOf(document), ""s);
        QCOMPARE(
            ask(document, "select name, ts_ns, duration_ns, depth from slices order by 2, 4"),
            "parent 10000 5000 0; child 10000 2000 1; crossing 14000 4000 2; draw 20000 2500 0; tick 21000 0 1"s);
        QCOMPARE(ask(document, "select distinct comm from slices order by 1"), "a \"}\" b; queue"s);
        QCOMPARE(ask(document, "select name, value from counters order by 1"), "heap free 1.5; heap used 5"s);
        QCOMPARE(ask(document, "select from_name, to_name from flows"), "child draw"s);
        QCOMPARE(ask(document, "select self_ns from functions where name = 'parent'"), "3000"s);
    }

    void keepsWhatIsWholeOfBrokenJson()
    {
        const auto cut = documentOf(chromeSample().substr(0, chromeSample().find("crossing")));
        QCOMPARE(ask(cut, "select name from slices"), "parent; child"s);
        VERIFY_CONTAINS(warningsOf(cut), "cut short");
        for (const std::string lost : {"\"child", "\"dur\":2}"}) {
            std::string text = chromeSample();
            text.erase(text.find(lost) + (lost.ends_with('}') ? lost.size() - 1 : 0), 1);
            QCOMPARE(ask(documentOf(text), "select count(*) from slices"), "4"s);
        }
        VERIFY_CONTAINS(runTracefin({"info", writeScratch("other.json", R"({"name":"x"})")}).err, "no trace");
    }

    void keepsTheNanosecondsOfLargeTimes()
    {
        QCOMPARE(ask(documentOf(R"([{"ph":"X","ts":1700000000123456.789,"dur":0.001}])"),
                     "select ts_ns, duration_ns from slices"),
                 "1700000000123456789 1"s);
    }

    void readsFtraceWithinJson()
    {
        const auto document = documentOf(
            R"({"systemTraceEvents":"# tracer: nop\n a-5 [001] .... 1.000010: cpu_frequency: state=600 cpu_id=1\n",)"
            R"("traceEvents":[{"ph":"i","ts":1000020,"pid":7}]})");
        QCOMPARE(ask(document, "select event, pid, cpu from events"), "cpu_frequency 5 1; track_instant 7 "s);
    }

    void readsTheQuirks()
    {
        for (const auto& [file, durations, warns] : {std::tuple("json-open-array.json", "5000; 7000", true),
                                                     {"json-wide-tids.json", "100000; 100000", false},
                                                     {"json-crossing.json", "10000; 70000", true},
                                                     {"json-leading-comma.json", "250", true},
                                                     {"json-bad-metadata.json", "2500", true},
                                                     {"json-async-id2.json", "20000; 40000", false},
                                                     {"pb-clock-no-sequence.pftrace", "3000", true}}) {
            const auto document = openDocument(dataFile("perfetto/"s + file));
            QCOMPARE(
                ask(document,
                    "select duration_ns from slices union all select duration_ns from cpu_slices order by 1"),
                std::string(durations));
            QCOMPARE(!document->warnings().empty(), warns);
        }
        QCOMPARE(ask(openDocument(dataFile("perfetto/json-wide-tids.json")), "select comm, name from slices"),
                 "left hash; right sort"s);
    }

    void survivesAnyPerfetto()
    {
        checkMutations(perfettoSample(), [](const Input& input, size_t pieceSize) {
            Progress progress;
            return openPerfetto(input, progress, pieceSize);
        });
    }

    void survivesAnyJson()
    {
        checkMutations(chromeSample(), [](const Input& input, size_t pieceSize) {
            Progress progress;
            return openChrome(input, progress, pieceSize);
        });
    }

    /// Two have stack samples too, which their list counts apart: 742 and 355.
    void countsThePublicTracesAsTheirListDoes()
    {
        NEEDS_CORPUS();
        for (const auto& [file, counts] : {std::pair("microsoft/android-sched.perfetto-trace", "35877 1"),
                                           {"microsoft/android-sampling.pftrace", "64657 0"},
                                           {"microsoft/chrome.pftrace", "0 292326"},
                                           {"perfetto/api32-startup-warm.perfetto-trace", "60614 0"},
                                           {"systing/sched-22cpu.pb", "17306 355"},
                                           {"catapult/chromeos-system.json", "0 12"},
                                           {"catapult/flow.json.zst", "0 4999"},
                                           {"catapult/unclosed-slices.json.zst", "0 3364"},
                                           {"catapult/x-events.json.zst", "0 4018"},
                                           {"catapult/nestable-async.json", "0 20"},
                                           {"catapult/webview.json.gz", "0 9291"}}) {
            QCOMPARE(ask(openDocument(corpusFile("public/"s + file)),
                         "select count(cpu), sum(cpu is null and (event != 'track_counter' or not exists "
                         "(select 1 from events where cpu >= 0))) from events"),
                     std::string(counts));
        }
    }
};

TRACEFIN_SUITE(TrackFormatsTest)
#include "track_formats_test.moc"
