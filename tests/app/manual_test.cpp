// Runs the commands that the manual shows, and uses what cmake --install leaves.

#include "model/base/text.h"
#include "tests/support/testing.h"
#include "tests/support/uftrace_files.h"

#include <QRegularExpression>

#include <filesystem>

using namespace tracefin;
using namespace tracefin::testing;
namespace fs = std::filesystem;

namespace {

std::string programs()
{
    return QCoreApplication::applicationDirPath().toStdString();
}

/// Makes a folder with the files that the page speaks of.
std::string folderFor(const fs::path& page)
{
    const std::string name = "folder-" + page.stem().string();
    const fs::path folder = scratchFile(name);
    fs::create_directories(folder / "bin");
    const std::map<std::string, std::string> subjects{{"spi", dataFile("spi/sabrelite-spi.dat")},
                                                      {"drivers", dataFile("drivers/buses-a.dat")},
                                                      {"printed-values", dataFile("drivers/buses-a.dat")},
                                                      {"calls", dataFile("text/stacks.txt.zst")}};
    const std::string example = sourceFile("resources/example.dat");
    for (const auto& [link, file] : std::map<std::string, std::string>{
             {"trace.dat", subjects.contains(page.stem()) ? subjects.at(page.stem()) : example},
             {"resources", sourceFile("resources")},
             {"tests", sourceFile("tests")},
             {"perf.data", dataFile("perf/switch-pipe.data.zst")},
             {"rootfs", dataFile("perf/sysroot")},
             {"kallsyms", dataFile("perf/kallsyms.zst")},
             {"session", dataFile("profiles/lttng-kernel.ctf")},
             {"big.dat", example},
             {"before.dat", example},
             {"after.dat", example},
             {"ftrace.log", dataFile("text/small.txt.zst")},
             {"chrome.json.gz", dataFile("perfetto/sample.json")},
             {"uftrace.data", uftraceSample("ingest.data")},
             {"uftrace.data.old", uftraceSample("ingest.data.old")}})
        fs::create_symlink(file, folder / link);
    runTracefin(
        {"export", dataFile("dat/inversion.dat"), "--as", "perfetto", "-o", folder / "trace.perfetto-trace"});
    const std::string text = readFile(page);
    const std::string_view rules = after(text, "```toml\n");
    writeScratch(name + "/mine.toml", std::string(rules.substr(0, rules.find("```"))));
    fs::permissions(writeScratch(name + "/bin/ssh", "#!/bin/sh\nexec zstd -dcf ftrace.log\n"),
                    fs::perms::owner_all);
    return folder;
}

Outcome runInShell(const std::string& command, const std::string& folder, const std::string& programFolder)
{
    return runProgram("env", {"-C", folder, "bash", "-c", "source \"$0\"; " + command,
                              sourceFile("tests/app/manual_shell.sh"), programFolder});
}

} // namespace

class ManualTest : public QObject {
    Q_OBJECT

private slots:
    void itsCommandsRun()
    {
        // After a prompt, the lines that follow are the output.
        const QRegularExpression shown(
            R"(^    (?:\$ build/(?<prompted>.*)\n(?<output>(?:    .*\n)*)|(?<bare>(?:.*\| )?tracefin(?:-record)? .*)))",
            QRegularExpression::MultilineOption);
        std::vector<fs::path> pages{sourceFile("README.md")};
        std::ranges::copy_if(fs::directory_iterator(sourceFile("docs")), std::back_inserter(pages),
                             [](const fs::path& path) { return path.extension() == ".md"; });
        int count = 0;
        for (const fs::path& page : pages) {
            // The suite "extensions" builds and runs the plugin; the benchmark makes its own files.
            if (page.stem() == "plugins" || page.stem() == "performance")
                continue;
            std::string folder;
            for (const auto& match : shown.globalMatch(QString::fromStdString(readFile(page)))) {
                folder = folder.empty() ? folderFor(page) : folder;
                const std::string command =
                    (match.captured("prompted") + match.captured("bare")).toStdString();
                const Outcome outcome = runInShell(command, folder, programs());
                QVERIFY2(outcome.status == (contains(command, "--budget") ? 3 : 0),
                         (page.filename().string() + ": " + command + '\n' + outcome.err).c_str());
                VERIFY_CONTAINS(QString::fromStdString(outcome.out).simplified().toStdString(),
                                match.captured("output").simplified().toStdString());
                ++count;
            }
        }
        QVERIFY(count > 30);
    }

    void anInstallationWorks()
    {
        if (!fs::exists(programs() + "/help"))
            QSKIP("This build has no man pages: it is sanitized, or partial.");
        const std::string prefix = scratchFile("installed");
        QCOMPARE(runProgram("cmake", {"--install", programs(), "--prefix", prefix}).status, 0);
        VERIFY_CONTAINS(
            runProgram(prefix + "/bin/tracefin", {"explain", prefix + "/share/tracefin/example.dat"}).out,
            "hog-119");
        VERIFY_CONTAINS(runProgram(prefix + "/bin/tracefin", {"record", "--version"}).out, "tracefin-record");
        const std::string page =
            runProgram("gzip", {"-dc", prefix + "/share/man/man1/tracefin-render.1.gz"}).out;
        VERIFY_CONTAINS(page, "\\-\\-theme\\fR \\fI\\&light|dark\\fR\n\\&The colours\n");
        const auto offers = [&](const std::string& line) {
            return runInShell("offers " + line, prefix, prefix + "/bin").out;
        };
        QCOMPARE(offers("tracefin expl"), "explain");
        QCOMPARE(offers("tracefin render --view fl"), "flame");
        QCOMPARE(offers("tracefin table spik"), "spikes");
        QCOMPARE(offers("tracefin record --stop-on-l"), "--stop-on-latency");
        QCOMPARE(offers("tracefin-record --ho"), "--host");
    }
};

TRACEFIN_SUITE(ManualTest)
#include "manual_test.moc"
