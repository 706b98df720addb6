// What the commands write is whole, goes where it was sent, and is only ever text.

#include "model/base/file.h"
#include "model/base/text.h"
#include "model/export/export.h"
#include "model/view/view_file.h"
#include "tests/support/logs.h"

#include <QJsonDocument>
#include <QJsonObject>
#include <QXmlStreamReader>

#include <rapidcheck.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

using namespace tracefin;
using namespace tracefin::testing;
using namespace std::string_literals;
namespace fs = std::filesystem;

namespace {

/// In the scratch folder. $T is the program, and $DAT a trace.
Outcome shell(const std::string& script)
{
    return runProgram("bash", {"-c", "cd \"$1\"; T=$2; DAT=$3; " + script, "-", scratchFile(""),
                               QCoreApplication::applicationDirPath().toStdString() + "/tracefin",
                               dataFile("dat/small.dat")});
}

std::string emptyFolder(const std::string& name)
{
    fs::remove_all(scratchFile(name));
    fs::create_directory(scratchFile(name));
    return scratchFile(name);
}

/// moc cannot read raw strings, so this takes single quotes, and @ for a name.
std::string jsonOf(QString shape, const QString& name)
{
    return shape.replace('\'', '"').replace('@', name).toStdString();
}

/// By Qt's Unicode tables, not ours.
bool hasControls(const std::string& text)
{
    return std::ranges::any_of(QString::fromUtf8(text.data(), std::ssize(text)), [](QChar c) {
        const bool turnsText = c.direction() >= QChar::DirLRE && c.direction() != QChar::DirAL &&
                               c.direction() != QChar::DirNSM && c.direction() != QChar::DirBN;
        return (c.category() == QChar::Other_Control && c != '\n' && c != '\t' && c != '\r') || turnsText ||
               c.unicode() >= 0xfffe;
    });
}

} // namespace

class OutputTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void standardOutputIsJustWrittenTo()
    {
        QCOMPARE(shell("$T export $DAT -o one.json").status, 0);
        const std::string one = readFile(scratchFile("one.json"));
        QCOMPARE(shell("echo first >all; $T export $DAT --as chrome -o - >>all && $T export $DAT --as chrome "
                       "-o /dev/fd/3 3>>all")
                     .status,
                 0);
        QVERIFY(readFile(scratchFile("all")) == "first\n" + one + one);
        QVERIFY(shell("echo a; $T export $DAT --as chrome -o /dev/stdout; echo b").out ==
                "a\n" + one + "b\n");

        const Outcome cut = shell("$T export $DAT --as sqlite -o - | head -c 6; exit ${PIPESTATUS[0]}");
        QCOMPARE(cut.status, 0);
        QCOMPARE(cut.out + cut.err, "SQLite"s);
        QCOMPARE(shell("$T export $DAT --as chrome -o - >/dev/full").status, 1);
    }

    void standardOutputMayBeASocket()
    {
        std::array<int, 2> ends{};
        QCOMPARE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
        const File ours(ends[0]);
        const File theirs(ends[1]);
        QCOMPARE(shell(fmt::format("$T export $DAT --as chrome --to +1ms -o - >&{}", ends[1])).status, 0);
        std::string start(18, ' ');
        QCOMPARE(recv(ends[0], start.data(), start.size(), MSG_DONTWAIT), 18);
        QCOMPARE(start, "{\"displayTimeUnit\""s);
    }

    void aSignalLeavesNoTemporaryFile()
    {
        for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
            const std::string folder = emptyFolder("signalled");
            const std::string path = writeScratch("signalled/out", "old");
            const pid_t child = fork();
            if (child == 0) {
                std::signal(signal, SIG_DFL);
                ScratchFile::removeAllOnSignals();
                replaceFile(path, [&](File& file) {
                    const ScratchFile another(folder, 0600);
                    file.append("new");
                    std::raise(signal);
                });
                _exit(0);
            }
            int status = 0;
            QVERIFY(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == signal);
            QCOMPARE(std::distance(fs::directory_iterator(folder), {}), 1);
            QCOMPARE(readFile(path), "old"s);
        }

        // The export waits for a reader of the pipe that never reads, with its database still in $TMPDIR.
        const std::string folder = emptyFolder("temporary");
        const Outcome outcome =
            shell("mkfifo stuck; exec 3<>stuck; TMPDIR=temporary $T export $DAT --as sqlite -o - >stuck & "
                  "until [[ $(ls -A temporary) ]] || ! kill -0 $!; do sleep 0.02; done; sleep 0.05; kill $!; "
                  "wait $!");
        QCOMPARE(outcome.status, 128 + SIGTERM);
        QVERIFY(fs::is_empty(folder));
    }

    void overwritingKeepsTheModeAndTheLink()
    {
        QCOMPARE(
            shell(
                "umask 022; echo >own.json; chmod 600 own.json; ln -s own.json link.json; $T export $DAT -o "
                "link.json;"
                "$T export $DAT -o new.json; stat -c '%a %F' own.json link.json new.json; head -c 1 own.json")
                .out,
            "600 regular file\n777 symbolic link\n644 regular file\n{"s);
    }

    void nothingOverwritesItsInput()
    {
        const std::string trace = readFile(dataFile("dat/small.dat"));
        writeScratch("trace.png", trace);
        writeScratch("view.json",
                     jsonOf("{'tracefin_view': 1, 'lanes': [], 'traces': [{'path': '@'}]}", "trace.png"));
        for (const char* command :
             {"render trace.png -o ./trace.png", "render view.json -o trace.png",
              "render - -o trace.png <trace.png", "export trace.png --as dat -o trace.png",
              "export trace.png --as dat -o - >>trace.png"}) {
            const Outcome outcome = shell("$T "s + command);
            QCOMPARE(outcome.status, 1);
            VERIFY_CONTAINS(outcome.err, "it is the file that is being read");
            QVERIFY(readFile(scratchFile("trace.png")) == trace);
        }
    }

    void aFullTemporaryFolderIsNamed()
    {
        const std::string folder = emptyFolder("full");
        for (const char* command :
             {"$T info - <$DAT", "$T info packed.gz", "$T export $DAT --as sqlite -o /dev/null",
              "$T export $DAT --as dat -o /dev/null"}) {
            const Outcome outcome =
                shell("gzip -c $DAT >packed.gz; ulimit -f 16; TMPDIR=" + folder + " " + command);
            QCOMPARE(outcome.status, 1);
            VERIFY_CONTAINS(outcome.err, "cannot write a temporary file in " + folder + ": ");
        }
    }

    void anExportOfAFileThatShrankFails()
    {
        const std::string whole = readFile(sourceFile("resources/example.dat"));
        for (const ExportFormat format :
             {ExportFormat::Dat, ExportFormat::Perfetto, ExportFormat::Chrome, ExportFormat::Sqlite}) {
            const auto document = openDocument(writeScratch("shrinking.dat", whole));
            fs::resize_file(document->path(), whole.size() * 3 / 4);
            const std::string path = writeScratch("export", "old");
            Progress progress;
            const auto outcome =
                attempt("", [&] { return exportTrace(*document, {}, format, path, progress); });
            QVERIFY(!outcome);
            VERIFY_CONTAINS(outcome.error(), "has shrunk or changed since it was opened");
            QCOMPARE(readFile(path), "old"s);
        }
    }

    void perfettoGetsDriversMarkersAndTheMachine()
    {
        Log log;
        log.add("mali_tracing_mark_write: B|7|ramp")
            .add("mali_tracing_mark_write: E|7")
            .add("gpu_mark: B|7|draw")
            .add("gpu_mark: E|7");
        log.path();
        const std::string slices = "select ts_ns, duration_ns, name from slices' --format csv";
        QCOMPARE(shell("$T export log.txt -o log.pftrace && $T sql log.pftrace '" + slices).out,
                 "ts_ns,duration_ns,name\n1000000000,1000,ramp\n1000002000,1000,draw\n"s);
        QCOMPARE(shell("$T report log.pftrace --count --event print").out, "4\n"s);

        QCOMPARE(shell("$T export $DAT -o small.pftrace").status, 0);
        QCOMPARE(openDocument(scratchFile("small.pftrace"))->trace().recording().machine, "x86_64"s);
    }

    void noCommandWritesAControl()
    {
        writeScratch(
            "controls.json",
            jsonOf("[{'ph':'M','name':'thread_name','pid':1,'tid':1,'args':{'name':'@'}},"
                   "{'ph':'X','name':'@','cat':'@','pid':1,'tid':1,'ts':0,'dur':1000,'args':{'@':'@'}},"
                   "{'ph':'C','name':'@','pid':1,'ts':5,'args':{'value':1}}]",
                   "a\\u009b31m\\u202e\\u001b[2J\\u0000\\ufffe\\u007f"));
        const std::string comm = "b\xc2\x9b\xe2\x80\xae\x1b\xef\xbf\xbe";
        Log log;
        log.add("sched_waking: comm=" + comm + " pid=9 prio=9 target_cpu=000").wait(50'000);
        log.add("sched_switch: prev_comm=task7 prev_pid=7 prev_prio=5 prev_state=S ==> next_comm=" + comm +
                " next_pid=9 next_prio=9");
        log.add("tracing_mark_write: B|9|" + comm, 9).add("tracing_mark_write: E|9", 9).path();
        for (const char* file : {"controls.json", "log.txt"}) {
            const Outcome outcome = shell(
                "F="s + file +
                "; set -e\n"
                "for as in text csv jsonl; do\n"
                "$T report $F --format $as; $T sql $F 'select * from slices' --format $as; $T diff $F $F "
                "--format $as\n"
                "for table in functions counters tasks spikes; do $T table $table $F --format $as; done\n"
                "done\n"
                "$T info $F; $T info $F --json; $T calls $F; $T calls $F --graph\n"
                "$T export $F --as chrome -o -; $T export $F --as folded -o -\n"
                "$T render $F -o timeline.svg; $T render $F --view flame -o flame.svg\n"
                "$T explain $F || true; $T explain $F --json || true\n");
            QVERIFY2(outcome.status == 0, outcome.err.c_str());
            VERIFY_CONTAINS(outcome.out, "\\u202e");
            for (const std::string& line : linesOf(outcome.out + outcome.err))
                QVERIFY2(!hasControls(line), printable(line).c_str());
            for (const char* picture : {"timeline.svg", "flame.svg"}) {
                QXmlStreamReader svg(QByteArray::fromStdString(readFile(scratchFile(picture))));
                while (!svg.atEnd())
                    svg.readNext();
                QVERIFY2(!svg.hasError() && !hasControls(readFile(scratchFile(picture))), picture);
            }
        }
    }

    void anyBytesBecomeSafeText()
    {
        const auto piece = rc::gen::element("a"s, "\0"s, "\x1b"s, "\x7f"s, "\xc2"s, "\x9b"s, "\xe2\x80"s,
                                            "\xae"s, "\xe2\x81\xa6"s, "\xef\xbf\xbe"s, "\xed\xa0\x80"s,
                                            "\xc0\x80"s, "é"s, "\U0001f600"s, "\""s, "\\"s, "\n"s);
        QVERIFY(rc::check([&] {
            std::string text;
            for (const std::string& each : *rc::gen::container<std::vector<std::string>>(piece))
                text += each;
            std::string json = "{\"k\":";
            std::string csv;
            std::string masked = text;
            appendJsonString(json, text);
            appendCsvText(csv, text);
            maskControls(masked, 0);
            for (const std::string& out : {printable(text), json, csv, masked})
                RC_ASSERT(!hasControls(out));
            const std::string valid = validUtf8(text);
            RC_ASSERT(QByteArray::fromStdString(valid).isValidUtf8());
            RC_ASSERT(QJsonDocument::fromJson(QByteArray::fromStdString(json + '}'))["k"]
                          .toString()
                          .toStdString() == valid);
        }));
        QCOMPARE(validUtf8("\xe2\x80z\xf4\x90\x80\x80"), "\ufffd\ufffdz\ufffd\ufffd\ufffd\ufffd"s);
    }

    void aViewFindsATraceWhoseNameIsNotUtf8()
    {
        const std::string trace = writeScratch("caf\xe9.dat", readFile(dataFile("dat/small.dat")));
        Workspace workspace;
        workspace.add({openDocument(trace), {}, fingerprintOf(trace)});
        QVERIFY(writeView(SavedView::of(workspace), scratchFile("latin.json")));
        QVERIFY(QJsonDocument::fromJson(QByteArray::fromStdString(readFile(scratchFile("latin.json"))))
                    .isObject());
        const Outcome outcome = shell("$T render latin.json -o latin.png");
        fs::remove(trace); // Qt could not.
        QCOMPARE(outcome.err, ""s);
        QCOMPARE(outcome.status, 0);
    }

    void aFindingThatIsNotThereIsAnError()
    {
        const Outcome outcome = shell("$T render $DAT --finding 99 -o none.png");
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.err, "there is no finding 99");
        QCOMPARE(shell("$T render $DAT --finding 0 -o none.png").status, 2);
        QVERIFY(!fs::exists(scratchFile("none.png")));
    }

    void aCpuListNamesItsLimits()
    {
        for (const auto& [flags, limit] :
             std::map<std::string, std::string>{{"--cpu 8192", "8,192"},
                                                {"--cpu 0-8191,0-8191,1", "16,384"},
                                                {"--cpu 0-8191 --cpu 0-8191 --cpu 1", "16,384"}}) {
            const Outcome outcome = shell("$T report $DAT --count " + flags);
            QCOMPARE(outcome.status, 2);
            VERIFY_CONTAINS(outcome.err, limit);
        }
    }

    void sqliteKeepsEachOfManyTables()
    {
        Log log;
        for (int index = 0; index < 600; ++index)
            log.add(fmt::format("ev_{}: a={}", index % 300, index));
        log.path();
        QCOMPARE(
            shell("$T export log.txt -o many.db && sqlite3 many.db 'pragma integrity_check' "
                  "\"select count(*) from sqlite_master where name glob 'ev_*[0-9]'\" 'select sum(a) from "
                  "ev_0' "
                  "'select sum(a) from ev_299' 'create table mine(a)' vacuum 'select count(*) from events'")
                .out,
            "ok\n300\n300\n898\n600\n"s);
    }

    void awkwardShapesKeepEverything()
    {
        const auto ask = [](const std::string& shape, const std::string& query) {
            return shell(fmt::format("rm -rf shape; '{}' {} shape && $T export shape -o shape.json && $T sql "
                                     "shape.json \"{}\" --format csv | tail -n 1",
                                     sourceFile("tests/bench/tools/shapes"), shape, query))
                .out;
        };
        // Each process runs the program of the first, 200 forks up.
        QCOMPARE(ask("uftrace_forks 200", "select count(*) from slices where name glob 'fn[0-4]'"),
                 "1000\n"s);
        QCOMPARE(ask("json_threads 200", "select count(distinct pid) from slices"), "200\n"s);
        QCOMPARE(ask("json_args 500", "select count(*) from track_slice, json_each(args)"), "1500\n"s);
        QCOMPARE(ask("json_nested_args 1000", "select max(length(args)) from track_slice"), "2006\n"s);
    }

    void listsInSqlKeepEventsInTimeOrder()
    {
        const auto rows = [](const std::string& condition) {
            return shell("$T sql $DAT \"select ts_ns, cpu, pid, event from events where " + condition +
                         "\" --format csv")
                .out;
        };
        // A plus sign keeps SQLite from handing the condition to the table.
        for (const std::string condition : {"cpu in (2, 0)", "pid in (0, 15, 'x')", "pid in (15, 0)",
                                            "event in ('sched_waking', 'cpu_idle')"}) {
            QVERIFY(linesOf(rows(condition)).size() > 100);
            QVERIFY2(rows(condition) == rows("+" + condition), condition.c_str());
        }
    }
};

TRACEFIN_SUITE(OutputTest)
#include "output_test.moc"
