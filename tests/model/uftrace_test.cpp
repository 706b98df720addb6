// The reader and the commands, against what uftrace itself prints.

#include "model/base/text.h"
#include "model/calls/tree_text.h"
#include "model/formats/uftrace/callees.h"
#include "model/formats/uftrace/short_name.h"
#include "tests/support/documents.h"
#include "tests/support/testing.h"
#include "tests/support/uftrace_files.h"

#include <QStandardPaths>
#include <rapidcheck.h>

#include <filesystem>
#include <random>

#include <QRegularExpression>

using namespace tracefin;
using namespace tracefin::testing;
namespace fs = std::filesystem;

namespace {

using Lines = std::vector<std::string>;

std::string tracefinOn(const std::string& recording, Lines arguments)
{
    arguments.push_back(recording);
    return runTracefin(arguments).out;
}

std::string firstDifference(const Lines& ours, const Lines& theirs)
{
    const auto [our, their] = std::ranges::mismatch(ours, theirs);
    if (our == ours.end() && their == theirs.end())
        return "";
    return "ours: " + (our == ours.end() ? "nothing" : *our) +
           "\ntheirs: " + (their == theirs.end() ? "nothing" : *their);
}

/// uftrace counts a call within one of the same name twice, unless it is the very same function. So the
/// totals of these are left out.
void sortWithoutWrongTotals(Lines& rows)
{
    for (std::string& row : rows) {
        for (const char* name : {"  linked_run", "  Square::~Square", "  std::_Any_data::_M_access",
                                 "  std::_Destroy", "  std::pair::pair", "  std::locale::locale"}) {
            if (row.ends_with(name))
                row.erase(0, row.find('s') + 1);
        }
    }
    std::ranges::sort(rows);
}

/// The table's rows as `uftrace report` prints them, sorted.
Lines ourReport(const std::string& recording, const Lines& filters = {})
{
    Lines arguments{"table", "functions", "--format", "jsonl"};
    arguments.insert(arguments.end(), filters.begin(), filters.end());
    Lines rows;
    for (const std::string& json : linesOf(tracefinOn(recording, arguments))) {
        const auto number = [&](const std::string& key) {
            return leadingInteger(after(json, '"' + key + "\":")).value_or(-1);
        };
        std::string row;
        for (const char* key : {"total_ns", "self_ns"})
            appendCallTime(Duration(number(key)), row += "  ");
        const std::string calls = std::to_string(number("calls"));
        std::string_view name = after(json, "\"name\":\"");
        rows.push_back(
            row.append(12 - calls.size(), ' ').append(calls).append("  ").append(takeUntil(name, '"')));
    }
    sortWithoutWrongTotals(rows);
    return rows;
}

Lines theirReport(const std::string& text)
{
    Lines rows = linesOf(text);
    std::erase_if(rows, [](const std::string& row) {
        return contains(row, "Total time") || contains(row, "=====") || contains(row, "[ALL]");
    });
    sortWithoutWrongTotals(rows);
    return rows;
}

/// Leaves out the lines with strings that are no text, which we escape.
Lines withoutStrayBytes(const std::string& replay)
{
    Lines lines = linesOf(replay);
    std::erase_if(lines, [](const std::string& line) {
        return contains(line, "\\x") || validUtf8(line) != line || contains(line, "/* allocate1 */") ||
               !contains(line, "|");
    });
    return lines;
}

/// Without what differs between uftrace 0.13 and 0.17: the width of the tids, and brackets after operator().
std::string ofAnyVersion(const std::string& replay)
{
    static const QRegularExpression extra(R"((?<=\[) +(?=\d+\] \|)|(?<=TID) +|(?<=operator\(\))\(\))");
    return QString::fromLatin1(replay.c_str()).remove(extra).toLatin1().toStdString();
}

/// Duration, thread and depth of each call. uftrace gives a call two lines even for an event that it hides.
Lines durationsIn(const std::string& replay)
{
    Lines calls;
    for (const std::string& line : linesOf(replay)) {
        if (line.size() > 10 && line[10] == 's')
            calls.push_back(line.substr(0, line.find_first_not_of(' ', line.find('|') + 1)));
    }
    return calls;
}

std::string damagedCopy(const std::string& sample, const std::string& file,
                        const std::function<void(std::string&)>& damage)
{
    const std::string copy = scratchFile("damaged.data");
    fs::remove_all(copy);
    fs::copy(uftraceSample(sample), copy);
    std::string content = readFile(copy + '/' + file);
    damage(content);
    writeScratch("damaged.data/" + file, content);
    return copy;
}

void addSamples(std::initializer_list<const char*> names)
{
    QTest::addColumn<QString>("name");
    for (const char* name : names)
        QTest::newRow(name) << name;
}

} // namespace

class UftraceTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void replaysLikeUftrace_data()
    {
        addSamples({"allocate",      "allocate-exit", "allocate-fork", "args",         "args-auto",
                    "args-regex",    "forkexec",      "dlopen",        "names",        "exceptions",
                    "longjmp",       "signal",        "recursion",     "sched",        "threads",
                    "read-triggers", "crash",         "srcline",       "stripped-pie", "no-pie",
                    "armhf-args",    "armhf-threads", "arm64-args"});
    }
    void replaysLikeUftrace()
    {
        QFETCH(QString, name);
        const std::string path = uftraceSample(name.toStdString());
        const std::string ours =
            tracefinOn(path + ".data", name == "srcline" ? Lines{"calls", "--srcline"} : Lines{"calls"});
        QCOMPARE(firstDifference(linesOf(ours), linesOf(readFile(path + ".replay.txt"))), "");
    }

    void replaysLikeANewerUftrace_data() { addSamples({"python", "python-libcall", "args-0.19"}); }
    void replaysLikeANewerUftrace()
    {
        QFETCH(QString, name);
        const std::string path = uftraceSample(name.toStdString());
        const std::string ours = tracefinOn(
            path + ".data", name == "python-libcall" ? Lines{"calls", "--srcline"} : Lines{"calls"});
        // Its column of threads is one wider.
        Lines theirs = linesOf(readFile(path + ".replay.txt"));
        for (std::string& line : theirs)
            line.erase(line.starts_with('#') ? line.find(" FUNCTION") : line.find('[') + 1, 1);
        QCOMPARE(firstDifference(linesOf(ours), theirs), "");
    }

    void reportsLikeUftrace_data()
    {
        addSamples({"allocate",  "allocate-exit",  "allocate-fork", "args",    "forkexec",
                    "dlopen",    "names",          "exceptions",    "longjmp", "signal",
                    "recursion", "recursion-deep", "sched",         "threads", "read-triggers",
                    "crash",     "stripped-pie",   "armhf-threads", "python",  "python-libcall"});
    }
    void reportsLikeUftrace()
    {
        QFETCH(QString, name);
        const std::string path = uftraceSample(name.toStdString());
        QCOMPARE(firstDifference(ourReport(path + ".data"), theirReport(readFile(path + ".report.txt"))), "");
    }

    void drawsTheGraphLikeUftrace_data()
    {
        addSamples(
            {"allocate", "allocate-exit", "allocate-fork", "exceptions", "recursion", "sched", "threads"});
    }
    void drawsTheGraphLikeUftrace()
    {
        QFETCH(QString, name);
        const std::string path = uftraceSample(name.toStdString());
        const std::string theirs(after(readFile(path + ".graph.txt"), "GRAPH ==========\n"));
        QCOMPARE(firstDifference(linesOf(tracefinOn(path + ".data", {"calls", "--graph"}) + '\n'),
                                 linesOf(theirs)),
                 "");
    }

    void filtersLikeUftrace_data()
    {
        QTest::addColumn<QString>("line");
        for (const char* line : {"allocate -D 2",
                                 "allocate -F allocate1",
                                 "allocate -F main -F allocate1 -D 2",
                                 "allocate -N allocate1",
                                 "allocate -F ^alloc -N new",
                                 "allocate -H allocate1 -D 2",
                                 "allocate -C allocate2",
                                 "allocate -t 1us",
                                 "allocate -t 400",
                                 "allocate --no-libcall",
                                 "allocate-exit -t 10us",
                                 "signal --no-libcall -D 2",
                                 "signal -C note -H raise",
                                 "recursion -F fib -D 3",
                                 "recursion -C odd",
                                 "names -N ^std:: -t 100ns",
                                 "names -F std::sort -H ^__gnu_cxx",
                                 "args -F length",
                                 "threads --no-event",
                                 "threads --no-event -F step -D 1",
                                 "threads --no-event -t 100us",
                                 "sched -F usleep",
                                 "sched -H usleep -F nap",
                                 "sched -N burn -t 3ms",
                                 "read-triggers --no-event"})
            QTest::newRow(line) << line;
    }
    void filtersLikeUftrace()
    {
        if (QStandardPaths::findExecutable("uftrace").isEmpty())
            QSKIP("uftrace is not installed.");
        QFETCH(QString, line);
        Lines filters;
        for (const QString& word : line.split(' '))
            filters.push_back(word.toStdString());
        const std::string path = uftraceSample(filters.front() + ".data");
        filters.erase(filters.begin());
        const auto uftrace = [&](const std::string& command) {
            Lines arguments{command, "-d", path, "--no-pager", "--color=no"};
            arguments.insert(arguments.end(), filters.begin(), filters.end());
            return runProgram("uftrace", arguments).out;
        };
        Lines arguments{"calls"};
        arguments.insert(arguments.end(), filters.begin(), filters.end());
        const auto comparable = line.contains("--no-event") ? durationsIn : linesOf;
        QCOMPARE(firstDifference(comparable(ofAnyVersion(tracefinOn(path, arguments))),
                                 comparable(ofAnyVersion(uftrace("replay")))),
                 "");
        QCOMPARE(firstDifference(ourReport(path, filters), theirReport(uftrace("report"))), "");
    }

    void refusesWrongFilters()
    {
        const std::string path = uftraceSample("allocate.data");
        QCOMPARE(runTracefin({"calls", path, "-t", "soon"}).status, 2);
        QCOMPARE(runTracefin({"calls", path, "-D", "0"}).status, 2);
        VERIFY_CONTAINS(runTracefin({"calls", path, "-F", "mian"}).err, "matches \"mian\"");
    }

    void countsCallsBeyondTheDepthOfARecord()
    {
        const Lines rows = ourReport(uftraceSample("recursion-deep.data"), {"-D", "2000"});
        QCOMPARE(std::ranges::count_if(
                     rows, [](const std::string& row) { return row.ends_with(" 1500  descend"); }),
                 1);
    }

    void demanglesRust()
    {
        Lines theirs = theirReport(readFile(uftraceSample("rust-legacy.report.txt")));
        Lines ours = ourReport(uftraceSample("rust-legacy.data"));
        // The allocator's symbols are in the newer mangling, which uftrace 0.13 leaves as it is.
        for (Lines* rows : {&ours, &theirs})
            std::erase_if(*rows, [](const std::string& row) { return contains(row, "__rustc"); });
        QCOMPARE(firstDifference(ours, theirs), "");

        const auto rows = rowsOf(*openDocument(uftraceSample("rust.data")), "functions");
        QCOMPARE(rowWhere(rows, "name", "shapes::geometry::twice").number("calls"), 2);
        QCOMPARE(rowWhere(rows, "name", "<shapes::geometry::Square as shapes::geometry::Area>::area")
                     .number("calls"),
                 4);
    }

    void shortensOddSymbols()
    {
        QCOMPARE(uftrace::shortName("_ZThn8_N4Disk5flushEv"), "Disk::flush");
        QCOMPARE(uftrace::shortName("_ZN4Disk5flushEv.part.0"), "Disk::flush");
        QCOMPARE(uftrace::shortName("_ZNSo3putEc@GLIBCXX_3.4"), "std::basic_ostream::put");
        QCOMPARE(uftrace::shortName("_Z9cut"), "_Z9cut");
    }

    void readsEitherByteOrder()
    {
        using enum UftraceWriter::Kind;
        const UftraceWriter writer{
            .bigEndian = true,
            .records = {{{Entry, 0, 0, 0}, {Entry, 10, 1, 1}, {Exit, 40, 1, 1}, {Exit, 100, 0, 0}}}};
        QCOMPARE(rowWhere(rowsOf(*openDocument(writer.write("big.data")), "functions"), "name", "f0")
                     .number("self_ns"),
                 70);
    }

    void goesOnAfterLostRecords()
    {
        using enum UftraceWriter::Kind;
        const UftraceWriter writer{.records = {{{Entry, 0, 0, 0},
                                                {Entry, 10, 1, 1},
                                                {Entry, 20, 2, 2},
                                                {Lost, 0, 0, 7},
                                                {Exit, 500, 1, 3},
                                                {Entry, 600, 1, 1},
                                                {Exit, 650, 1, 1},
                                                {Exit, 700, 0, 0}}}};
        const auto document = openDocument(writer.write("lost.data"));
        QCOMPARE(document->trace().lostEventCount(), 7);
        VERIFY_CONTAINS(document->warnings().back(), "missing after 100.000000020, until 100.000000500");
        const auto rows = rowsOf(*document, "functions");
        QCOMPARE(rowWhere(rows, "name", "f0").number("total_ns"), 700);
        QCOMPARE(rowWhere(rows, "name", "f1").number("max_ns"), 50);
        QCOMPARE(rowWhere(rows, "name", "f1").number("incomplete"), 1);
    }

    void readsOnWhereUftraceStops()
    {
        const Outcome outcome = runTracefin({"calls", uftraceSample("arm64-args-unreadable.data")});
        VERIFY_CONTAINS(outcome.err, "111.dat is cut or damaged at byte 1072, in the values of extended");
        VERIFY_CONTAINS(outcome.out, "} = 0; /* main */");
    }

    void saysWhatIsMissing()
    {
        const auto cut = [](size_t size) { return [size](std::string& content) { content.resize(size); }; };
        Outcome outcome = runTracefin({"calls", damagedCopy("allocate.data", "21971.dat", cut(100))});
        VERIFY_CONTAINS(outcome.err, "21971.dat is cut or damaged at byte 96");
        VERIFY_CONTAINS(outcome.out, "atoi();");
        VERIFY_CONTAINS(runTracefin({"calls", damagedCopy("allocate.data", "21971.dat", cut(0))}).err,
                        "No calls were recorded");
        outcome = runTracefin({"calls", damagedCopy("allocate.data", "task.txt", cut(0))});
        VERIFY_CONTAINS(outcome.err, "task.txt is missing or damaged");
        VERIFY_CONTAINS(outcome.out, "allocate2() {");
        outcome = runTracefin({"calls", damagedCopy("allocate.data", "info", cut(20))});
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.err, "\"info\" is missing, cut or damaged");
    }

    void survivesDamageInAnyFile()
    {
        QVERIFY(rc::check([] {
            const std::string sample = *rc::gen::element<std::string>("args-auto.data", "forkexec.data",
                                                                      "read-triggers.data", "dlopen.data");
            std::set<std::string> files;
            for (const auto& entry : fs::directory_iterator(uftraceSample(sample)))
                files.insert(entry.path().filename());
            const std::string file = *rc::gen::elementOf(files);
            const auto document = openDocument(damagedCopy(sample, file, [&](std::string& content) {
                const size_t first = file == "info" ? 8 : 0;
                for (int edits = *rc::gen::inRange(1, 20); edits > 0 && !content.empty(); --edits)
                    content[*rc::gen::resize(100, rc::gen::inRange(first, content.size()))] =
                        *rc::gen::arbitrary<char>();
            }));
            RC_ASSERT(std::ssize(linesOf(reportOf(document))) >= document->trace().eventCount());
            for (const Cells& row : rowsOf(*document, "functions"))
                RC_ASSERT(row.number("self_ns") >= 0);
        }));
    }

    void tellsWhatUftraceInfoTells()
    {
        const std::string info = tracefinOn(uftraceSample("threads.data/info"), {"info"});
        VERIFY_CONTAINS(info, "22023(threads), 22025(worker 1), 22026(worker 2)");
        VERIFY_CONTAINS(tracefinOn(uftraceSample("threads.data"), {"info", "--json"}), "\"events\":1054,");
        VERIFY_CONTAINS(tracefinOn(uftraceSample("crash.data"), {"info"}),
                        "terminated by signal: 11 (Segmentation fault)");
        VERIFY_CONTAINS(tracefinOn(uftraceSample("allocate-exit.data"), {"info"}), "exited with code: 3");
    }

    void makesCountersOfReadTriggers()
    {
        std::vector<std::string> resident;
        for (const Cells& row : rowsOf(*openDocument(uftraceSample("read-triggers.data")), "counters")) {
            if (row.text("name") == "proc/statm vmrss")
                resident.push_back(row.text("value"));
        }
        QCOMPARE(resident, (Lines{"7496", "8520", "10568"}));
    }

    void agreesOnTheRestOfTheCorpus_data()
    {
        addSamples({"uftrace/allocate-auto-args", "uftrace/instrument-functions", "uftrace/nest-libcall",
                    "uftrace/bench-small", "boards/uftrace/arm64-allocate", "boards/uftrace/arm64-threads",
                    "boards/uftrace/armhf-allocate"});
    }
    void agreesOnTheRestOfTheCorpus()
    {
        NEEDS_CORPUS();
        QFETCH(QString, name);
        const std::string stem = corpusFile(name.toStdString());
        runProgram("tar", {"-xf", stem + ".tar.zst", "-C", scratchFile("")});
        const std::string path = scratchFile(fs::path(stem).filename().string() + ".data");
        const std::string replay =
            stem + (fs::exists(stem + ".replay.txt") ? ".replay.txt" : ".replay.txt.zst");
        QCOMPARE(firstDifference(withoutStrayBytes(tracefinOn(path, {"calls"})),
                                 withoutStrayBytes(runProgram("zstdcat", {"-f", replay}).out)),
                 "");
        QCOMPARE(firstDifference(ourReport(path), theirReport(readFile(stem + ".report.txt"))), "");
    }

    void readsOtherVersions()
    {
        NEEDS_CORPUS();
        for (const auto& [name, calls] : {std::pair{"ls", 56876}, {"foobar", 9}, {"openmp", 6022}}) {
            int64_t counted = 0;
            for (const Cells& row : rowsOf(
                     *openDocument(corpusFile("public/tracecompass/" + std::string(name) + ".uftrace.data")),
                     "functions"))
                counted += row.text("name").starts_with("linux:") ? 0 : row.number("calls");
            QCOMPARE(counted, calls);
        }
    }

    void remembersAnyTwoCallees()
    {
        const auto cache = std::make_unique<uftrace::Callees::Cache>();
        const uftrace::Callee callee;
        std::mt19937_64 random(1);
        for (int pair = 0; pair < 100'000; ++pair) {
            const std::array addresses{random(), random()};
            for (const uint64_t address : addresses)
                cache->add({address, 1, &callee, ~address});
            for (const uint64_t address : addresses) {
                const auto* found = cache->find(1, address);
                QVERIFY(found && found->payload == ~address && !cache->find(2, address));
            }
        }
    }

    void nestsTheKernelInTheProgram()
    {
        NEEDS_CORPUS();
        const std::string path = corpusFile("x86/uftrace-kernel.data");
        const auto rows = rowsOf(*openDocument(path), "functions");
        QCOMPARE(rowWhere(rows, "name", "demo::fib").number("calls"), 72);
        QCOMPARE(rowWhere(rows, "name", "__x64_sys_clock_nanosleep").number("total_ns") / 1000, 8637);
        // From there on, uftrace picks another alias of getpid, and misplaces the forked child.
        Lines ours = linesOf(tracefinOn(path, {"calls"}));
        Lines theirs = linesOf(readFile(corpusFile("x86/uftrace-kernel.replay.txt")));
        ours.resize(950);
        theirs.resize(950);
        QCOMPARE(firstDifference(ours, theirs), "");
    }
};

TRACEFIN_SUITE(UftraceTest)
#include "uftrace_test.moc"
