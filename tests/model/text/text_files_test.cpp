// Whole files: against trace.dat, as people save them, and damaged.

#include "model/base/text.h"
#include "tests/model/text/listing.h"

#include <fmt/core.h>
#include <rapidcheck.h>
#include <zlib.h>

namespace tracefin::testing {
namespace {

using Edit = std::function<std::string(const std::string&)>;

Edit eachLine(const Edit& edit)
{
    return [edit](const std::string& text) {
        std::string edited;
        for (const std::string& line : linesOf(text))
            edited += edit(line) + '\n';
        return edited;
    };
}

Edit around(const std::string& before, const std::string& after)
{
    return [=](const std::string& text) { return before + text + after; };
}

std::string inUtf16(const std::string& text)
{
    const QString wide = QChar(QChar::ByteOrderMark) + QString::fromStdString(text);
    return {reinterpret_cast<const char*>(wide.utf16()), 2 * static_cast<size_t>(wide.size())};
}

std::string asPackedAtrace(const std::string& text)
{
    uLongf size = compressBound(text.size());
    std::string packed(size, '\0');
    compress(reinterpret_cast<Bytef*>(packed.data()), &size, asBytes(text).data(), text.size());
    return "capturing trace... done\nTRACE:\n" + packed.substr(0, size);
}

std::map<std::string, Edit> waysOfSaving()
{
    const Edit crLf = eachLine(around("", "\r"));
    return {
        {"CR LF", crLf},
        {"CR", [](std::string text) { return std::ranges::replace(text, '\n', '\r'), text; }},
        {"byte-order mark", around("\xef\xbb\xbf", "")},
        {"UTF-16", [=](const std::string& text) { return inUtf16(crLf(text)); }},
        {"colours", eachLine(around("\x1b[01;32m\x1b[K", "\x1b(B\x1b[m"))},
        {"printk's time", eachLine(around("[  123.456789][  T12] ", ""))},
        {"minicom's time", eachLine(around("[2026-01-02 03:04:05.678] ", ""))},
        {"a bare time", eachLine(around("03:04:05.678 -> ", ""))},
        {"syslog", eachLine(around("Jan  2 03:04:05 board kernel: [  1.5] ", ""))},
        {"a prompt", around("\x1b]0;title\aroot@board:~# cat trace\n", "root@board:~# ")},
        {"a note", around("It stalls in run 2 here:\n\n```\n", "```\n\nSee line 5: a bad one\n")},
        {"a quotation", eachLine(around("> ", ""))},
        {"no indentation", eachLine([](const std::string& line) { return std::string(trimmed(line)); })},
        {"blank lines", eachLine(around("", "\n"))},
        {"no header", eachLine([](const std::string& line) { return line.starts_with('#') ? "" : line; })},
        {"no last line end", [](const std::string& text) { return text.substr(0, text.size() - 1); }},
        {"bytes that are not UTF-8", around("\xe9\xff caf\xe9\n", "")},
        {"atrace -z", asPackedAtrace},
        {"atrace -z through a terminal",
         [](const std::string& text) {
             return QByteArray::fromStdString(asPackedAtrace(text)).replace("\n", "\r\n").toStdString();
         }},
    };
}

std::string firstLines(const std::string& sample, size_t count)
{
    const std::string text = sampleText(sample);
    size_t end = 0;
    for (size_t line = 0; line < count; ++line)
        end = text.find('\n', end) + 1;
    return text.substr(0, end);
}

std::vector<std::string> samples()
{
    return {firstLines("small", 80), firstLines("stacks", 80), firstLines("perf-callchains", 80),
            firstLines("funcgraph", 80), readFile(dataFile("text/sabrelite-spidev.perf-trace.txt"))};
}

/// The first difference that the rounding of times and the hashing of pointers do not explain.
std::string differenceOf(const std::string& textFile, const std::string& datFile)
{
    auto text = listOf(openDocument(textFile));
    auto dat = listOf(openDocument(datFile));
    if (text.size() != dat.size())
        return "the number of events";
    for (auto* list : {&text, &dat})
        std::ranges::stable_sort(*list, {}, &Listed::cpu);
    const int64_t shift = contains(textFile, "latency-format") ? dat[0].time - text[0].time : 0;
    // PREEMPT_RT gives one bit another meaning, which only its text knows.
    const bool hasSameFlags =
        !contains(textFile, "noirq") && !contains(textFile, "funcgraph") && !contains(textFile, "/rt-");
    for (size_t index = 0; index < dat.size(); ++index) {
        const Listed& ours = text[index];
        const Listed& theirs = dat[index];
        // The text of a call says how long it took, but for a leaf not when its exit was logged.
        const auto timeOf = [](const Listed& event) {
            const auto field = [&](const char* name) { return std::stoll(event.fields.text(name)); };
            return event.name == "funcgraph_exit" ? field("rettime") - field("calltime") : event.time;
        };
        bool same =
            std::abs(timeOf(ours) + shift - timeOf(theirs)) <=
                (shift || contains(textFile, "funcgraph") ? 2000 : 1000) &&
            std::tie(ours.cpu, ours.pid, ours.name) == std::tie(theirs.cpu, theirs.pid, theirs.name) &&
            (ours.flags == theirs.flags || !hasSameFlags);
        for (const auto& [name, value] : theirs.fields) {
            if (matchesGlob("s[co]*", ours.name) || matchesGlob("irq_h*", ours.name) ||
                ours.name.starts_with("task_") || name == "depth")
                same &= ours.fields.contains(name) && ours.fields.text(name) == toText(value);
        }
        if (!same)
            return fmt::format("{} at {}, not {} at {}", ours.summary(), ours.time, theirs.summary(),
                               theirs.time);
    }
    return "";
}

class TextFilesTest : public QObject {
    Q_OBJECT

private slots:
    void givesTheEventsOfTraceDat()
    {
        for (const std::string form : {"", ".record-tgid", ".noirq-info", ".latency-format"})
            QCOMPARE(differenceOf(dataFile("text/small" + form + ".txt.zst"), dataFile("text/small.dat")),
                     "");
    }

    void givesTheTablesOfTraceDat()
    {
        const auto text = openDocument(dataFile("text/small.txt.zst"));
        const auto dat = openDocument(dataFile("text/small.dat"));
        auto tasks = rowsOf(*text, "tasks");
        auto expectedTasks = rowsOf(*dat, "tasks");
        QCOMPARE(tasks.size(), expectedTasks.size());
        for (auto* rows : {&tasks, &expectedTasks})
            std::ranges::sort(*rows, {}, [](const Cells& row) {
                return std::pair(row.number("pid"), row.number("switches"));
            });
        for (size_t index = 0; index < tasks.size(); ++index) {
            const Cells& task = tasks[index];
            const Cells& expected = expectedTasks[index];
            QCOMPARE(task.number("pid"), expected.number("pid"));
            QCOMPARE(task.number("switches"), expected.number("switches"));
            QVERIFY(std::abs(task.number("max_latency_ns") - expected.number("max_latency_ns")) <= 1000);
            QVERIFY(std::abs(task.number("run_ns") - expected.number("run_ns")) <=
                    1000 * (task.number("switches") + 1));
        }
        QCOMPARE(rowsOf(*text, "wakeups").size(), rowsOf(*dat, "wakeups").size());
        for (const Cells& expected : rowsOf(*dat, "irqs"))
            QCOMPARE(rowWhere(rowsOf(*text, "irqs"), "name", expected.text("name")).number("count"),
                     expected.number("count"));
    }

    void readsItHoweverItWasSaved()
    {
        for (const std::string& text : samples()) {
            const auto clean = listOf(text);
            for (const auto& [way, save] : waysOfSaving())
                QVERIFY2(listOf(save(text)) == clean, (way + ": " + clean.at(0).name).c_str());
        }
    }

    void readsSystracePages()
    {
        const std::string text = firstLines("small", 40);
        const std::string viewer =
            "<!DOCTYPE html>\n<script>\n fake-1 [000] 1.0: in_the_viewer:\n</script>\n";
        const std::string open = "  <script class=\"trace-data\" type=\"application/text\">\n";
        QVERIFY(listOf(viewer + open + "PROCESS DUMP\n</script>\n" + open + text + "</script>\n" + open +
                       "{}</script>\n") == listOf(text));
        QVERIFY(listOf(viewer + "  var linuxPerfData = \"\\\n" + eachLine(around("", "\\n\\"))(text) +
                       "</script>\n") == listOf(text));
    }

    void sortsLinesAndKeepsTheOrderOfTies()
    {
        std::string names;
        for (const Listed& event : listOf("t-1 [000] 3.0: e:\nt-1 [003] 2.0: b:\nt-1 [000] 1.0: a:\nt-1 "
                                          "[001] 2.0: c:\nt-1 [003] 2.0: d:\n"))
            names += event.name;
        QCOMPARE(names, "abcde");
    }

    void listsTheLinesThatAreNotEvents()
    {
        const auto document =
            documentOf("$ cat trace\n# tracer: nop\n\nt-1 [000] 1.0: a:\n" + std::string(300'000, 'x') +
                       "\nt-1 [000] 2.0: b:\nt-1 [000] 3.0: sched_switch: prev_comm=t prev_pid=1");
        std::string rows;
        for (const Cells& row : rowsOf(*document, "skipped_lines"))
            rows += fmt::format("{} {} {};", row.number("line"), row.text("reason"),
                                row.text("text").substr(0, 5));
        QCOMPARE(rows, "1 not an event $ cat;5 too long xxxxx;7 cut t-1 [;");
        QCOMPARE(document->trace().eventCount(), 2);
        VERIFY_CONTAINS(warningsOf(*document),
                        "1 line is not an event and was skipped: line 1, \"$ cat trace\"");
        VERIFY_CONTAINS(warningsOf(*document), "limit of 65,536 bytes");
    }

    void skipsALastLineThatIsCutBeforeItsLastValue()
    {
        for (const std::string line :
             {"  sh-1 [000] d..2. 1.000001: fan_step: level=3 rpm=",
              "  sh-1 [000] d..2. 1.000001: sched_waking: comm=a pid=2 prio=120 target_cpu=",
              "  sh 1 [000] 1.000001: irq:irq_handler_exit: irq=32 ret=",
              " 1.000 sh/1 demo:step(a: 1, b: 2"}) {
            const std::string whole = line + (line.ends_with('=') ? "1\n" : ")\n");
            for (size_t length = 3; length < line.size(); ++length) {
                const auto document = documentOf(whole + line.substr(0, length));
                QVERIFY2(document->trace().eventCount() == 1 && !document->warnings().empty(),
                         line.substr(0, length).c_str());
            }
        }
    }

    void keepsDamagedEventsFromTheAnalyses()
    {
        const auto document = documentOf("i-0 [000] 1.0: sched_switch: i:0 [120] R ==> t:7 [120]\n"
                                         "t-7 [000] 2.0: sched_switch: prev_comm=t prev_pid=7 prev_prio=120 "
                                         "prev_state=S ==> next_comm=u next_pid=12\n"
                                         "u-1234 [000] 3.0: sched_switch: u:1234 [120] S ==> i:0 [120]\n");
        QCOMPARE(listOf(document).at(1).summary(),
                 "sched_switch next_comm=u prev_comm=t prev_pid=7 prev_prio=120 prev_state=1");
        QVERIFY(document->threads().withPid(Pid{12}).empty());
        VERIFY_CONTAINS(warningsOf(*document), "first on line 2");
    }

    void refusesTextWithoutEvents()
    {
        for (const std::string first : {"Dear diary 12 times:", "# tracer: nop", "int main() {"}) {
            const Outcome outcome = runTracefin({"info", "-"}, '\n' + first + "\n}\n");
            QCOMPARE(outcome.status, 1);
            VERIFY_CONTAINS(outcome.err, '"' + first + '"');
        }
    }

    void previewsTheBeginning()
    {
        Input input = inputOf(sampleText("small"));
        input.mostChunks = 8;
        Progress progress;
        const auto preview = listOf(openDocument(openText(input, progress, 4096)));
        QVERIFY(preview.size() > 20 && preview.size() < 100);
        QCOMPARE(preview[20].info, listOf(sampleText("small"))[20].info);
        progress.cancel();
        QVERIFY_THROWS_EXCEPTION(Cancelled, openText(input, progress));
    }

    void survivesDamageAndDoesNotDependOnItsPieces()
    {
        auto texts = samples();
        texts.push_back(sampleText("markers").substr(84'000));
        QVERIFY(rc::check([&] {
            std::string text = *rc::gen::elementOf(texts);
            const auto anywhere = [&] {
                return *rc::gen::resize(100, rc::gen::inRange<size_t>(0, text.size()));
            };
            for (int edits = *rc::gen::inRange(0, 12); edits > 0; --edits)
                text.replace(anywhere(), *rc::gen::inRange<size_t>(0, 20),
                             *rc::gen::element<std::string>("", "\n", ": ", "-", "[", "|", "=",
                                                            "99999999999999999999", "\x1b["));
            const auto read = [&](uint64_t pieceSize) {
                Progress progress;
                const auto document = openDocument(openText(inputOf(text), progress, pieceSize));
                auto list = listOf(document);
                return std::pair(list, warningsOf(*document));
            };
            RC_ASSERT(read(*rc::gen::inRange<uint64_t>(40, 3000)) == read(1 << 20));
        }));
    }

    void givesTheEventsOfEveryTwinInTheCorpus()
    {
        NEEDS_CORPUS();
        for (const std::string text :
             {"x86/sched-irq.txt.zst", "x86/rt-timerlat.txt.zst", "x86/rt-osnoise.txt",
              "x86/syscalls.txt.zst", "x86/block.txt.zst", "x86/markers.txt", "x86/stacks.txt",
              "x86/overwritten.txt.zst", "x86/idle-gap.txt", "x86/funcgraph.abstime-proc.txt.zst",
              "boards/sabrelite-spi.txt", "boards/s390x-sched-irq.txt", "boards/ppc64el-sched-irq.txt"})
            QCOMPARE(text +
                         differenceOf(corpusFile(text), corpusFile(text.substr(0, text.find('.')) + ".dat")),
                     text);
    }

    void givesTheCountsThatTheCorpusStates()
    {
        NEEDS_CORPUS();
        std::map<std::string, std::string> stated;
        for (const std::string& line : linesOf(readFile(corpusFile("quirks/expected.tsv")))) {
            if (const QStringList cells = QString::fromStdString(line).split('\t');
                cells[0].endsWith(".txt") || cells[0].endsWith(".trace"))
                stated["quirks/" + cells[0].toStdString()] = (cells[1] + ' ' + cells[2]).toStdString();
        }
        for (const std::string& line : linesOf(readFile(corpusFile("public/README.md")))) {
            QStringList cells = QString::fromStdString(line).split(" | ");
            if (cells.size() > 6 && (cells[3].contains("text") || cells[3].contains("perf script") ||
                                     cells[3].contains("trace HTML") || cells[3].contains("atrace")))
                stated["public/" + cells[0].section('`', 1, 1).toStdString()] =
                    (cells[4] + ' ' + cells[5].replace('-', '0')).toStdString();
        }
        QVERIFY(stated.size() > 40);
        for (const auto& [file, counts] : stated) {
            const auto document = openDocument(corpusFile(file));
            QCOMPARE(fmt::format("{} {} {}", file, document->trace().eventCount(),
                                 document->trace().busyCpuCount()),
                     fmt::format("{} {}", file, counts));
        }
    }
};

TRACEFIN_SUITE(TextFilesTest)

} // namespace
} // namespace tracefin::testing

#include "text_files_test.moc"
