// Installs the plugin API, and builds against it the plugin of docs/plugins.md, as a reader would.

#include "model/base/text.h"
#include "tests/support/testing.h"

#include <filesystem>

using namespace tracefin;
using namespace tracefin::testing;
namespace fs = std::filesystem;

namespace {

std::string listingOf(const std::string& language)
{
    const std::string page = readFile(sourceFile("docs/plugins.md"));
    const std::string_view rest = after(page, "```" + language + "\n");
    return std::string(rest.substr(0, rest.find("```")));
}

std::string built(const std::string& name)
{
    return scratchFile("plugin-build/lib" + name + ".so");
}

/// Puts a file into one of the user's folders for a while.
struct UserFile {
    UserFile(const std::string& name, const std::string& content)
    {
        fs::create_directories((folder / name).parent_path());
        fs::rename(writeScratch("user-file", content), folder / name);
    }
    ~UserFile() { fs::remove_all(folder); }

    fs::path folder = fs::path(qgetenv("XDG_CONFIG_HOME").toStdString()) / "tracefin";
};

} // namespace

class ExtensionsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase()
    {
        const std::string prefix = scratchFile("prefix");
        fs::create_directories(scratchFile("plugin"));
        writeScratch("plugin/switch_rate.cpp", listingOf("cpp"));
        writeScratch("plugin/CMakeLists.txt", listingOf("cmake") + "add_library(faulty MODULE \"" +
                                                  dataFile("rules/faulty_plugin.cpp") +
                                                  "\")\ntarget_link_libraries(faulty Tracefin::PluginApi)\n");
        for (const auto& step : std::vector<std::vector<std::string>>{
                 {"--install", QCoreApplication::applicationDirPath().toStdString(), "--prefix", prefix,
                  "--component", "api"},
                 {"-G", "Ninja", "-S", scratchFile("plugin"), "-B", scratchFile("plugin-build"),
                  "-DCMAKE_PREFIX_PATH=" + prefix},
                 {"--build", scratchFile("plugin-build")}}) {
            const Outcome outcome = runProgram("cmake", step);
            QVERIFY2(outcome.status == 0, (outcome.out + outcome.err).c_str());
        }
    }

    void theManualsPluginRunsOnEitherFormat()
    {
        QVERIFY(linesOf(listingOf("cpp")).size() < 80);
        std::string expected = "cpu,switches\n";
        for (const std::string cpu : {"0", "1", "2", "3"}) {
            const auto report =
                linesOf(runProgram("trace-cmd", {"report", "--cpu", cpu, dataFile("text/small.dat")}).out);
            const auto isSwitch = [](const std::string& line) { return contains(line, "sched_switch:"); };
            expected += cpu + "," + std::to_string(std::ranges::count_if(report, isSwitch)) + "\n";
        }
        for (const char* file : {"text/small.dat", "text/small.txt.zst"}) {
            const auto table = [&](const char* name) {
                return runTracefin({"table", name, dataFile(file), "--plugin", built("switch_rate"),
                                    "--format", "csv"})
                    .out;
            };
            QCOMPARE(table("switches"), expected);
            VERIFY_CONTAINS(table("counters"), "CPU 3 switch rate");
        }
    }

    void aFaultyPluginGivesAMessageAndTheRestGoesOn()
    {
        for (const auto& [fault, message] : std::map<std::string, std::string>{
                 {"version", "it is for version 3 of the plugin API, and this is version 2"},
                 {"layout", "other headers"},
                 {"describe", "broken at describe"},
                 {"int", "it threw an exception"},
                 {"clash", "there is a table named tasks"},
                 {"start", "broken at start"},
                 {"consume", "broken at consume"},
                 {"notes", "broken at notes"},
                 {"follow", "broken at follow"},
                 {"finish", "broken at finish"},
                 {"findings", "broken at findings"},
                 {"rows", "broken at rows"},
                 {"cells", "a row has 0 cells"}}) {
            qputenv("FAULT", fault.c_str());
            const std::string table = fault == "rows" || fault == "cells" ? "faulty" : "spikes";
            const Outcome outcome =
                runTracefin({"table", table, dataFile("spi/sabrelite-spi.dat"), "--plugin", built("faulty")});
            QCOMPARE(outcome.status, 0);
            QCOMPARE(linesOf(outcome.err).size(), 1);
            VERIFY_CONTAINS(outcome.err, message);
            VERIFY_CONTAINS(outcome.out, table == "spikes" ? "slow_spi_transfer" : "word");
        }
    }

    void filesThatAreNoPlugins()
    {
        const std::string trace = dataFile("text/small.dat");
        VERIFY_CONTAINS(runTracefin({"info", trace, "--plugin", trace}).err, "small.dat: it does not load");
        for (const char* flag : {"--plugin", "--rules"}) {
            const Outcome outcome = runTracefin({"info", trace, flag, scratchFile("absent")});
            QCOMPARE(outcome.status, 1);
            VERIFY_CONTAINS(outcome.err, "absent: No such file");
        }
    }

    void theUsersFoldersLoadUnasked()
    {
        const UserFile plugin("plugins/rate.so", readFile(built("switch_rate")));
        const UserFile good("rules/good.toml",
                            "version = 1\n[[instant]]\nname = 'forks'\nevent = 'sched_process_fork'");
        const UserFile bad("rules/bad.toml", "version = 1\nnonsense");
        const Outcome outcome = runTracefin({"table", "--list"});
        QCOMPARE(outcome.status, 0);
        VERIFY_CONTAINS(outcome.out, "\nswitches ");
        VERIFY_CONTAINS(outcome.out, "\nforks ");
        VERIFY_CONTAINS(outcome.err, "bad.toml:2: ");
    }
};

TRACEFIN_SUITE(ExtensionsTest)
#include "extensions_test.moc"
