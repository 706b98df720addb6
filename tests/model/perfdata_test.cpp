// The reader of perf.data, against perf's own output and against files that are written here.

#include "model/base/parallel.h"
#include "model/base/text.h"
#include "model/formats/format.h"
#include "tests/model/perf_file.h"
#include "tests/model/text/listing.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <filesystem>
#include <random>

namespace tracefin::testing {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kUserMark = PerfFile::kUserMark;
constexpr uint64_t kKernelMark = PerfFile::kKernelMark;

// As readelf, nm and addr2line say of tests/data/perf/sysroot/opt/mixer/bin/cycler.
constexpr const char* kCyclerPath = "/opt/mixer/bin/cycler";
constexpr const char* kCyclerId = "f40edb57bc73c109f8f4edc1e4928fe17f54c28d";
constexpr uint64_t kMainStart = 0x1130;
constexpr uint64_t kInCrunch = 0x16e0;
constexpr uint64_t kAfterCallInMain = 0x1261;
constexpr uint64_t kBase = 0x55550000;

std::string sysroot()
{
    return dataFile("perf/sysroot");
}

std::shared_ptr<Document> openWith(const std::string& path, const SymbolSources& sources)
{
    Progress progress;
    return openDocument(openRecording(path, progress, sources));
}

std::shared_ptr<Document> openBuilt(const PerfFile& file, const SymbolSources& sources = {})
{
    return openWith(writeScratch("built.data", file.bytes()), sources);
}

/// Innermost first.
std::vector<std::string> functionsOf(const Listed& event, bool (*isWanted)(std::string_view object) = nullptr)
{
    std::vector<std::string> names;
    const std::string chain = event.fields.contains("callchain") ? event.fields.text("callchain") : "";
    for (std::string_view rest = chain; !rest.empty();) {
        std::string_view line = takeUntil(rest, '\n');
        if (const std::string_view name = takeUntil(line, '\t'); !isWanted || isWanted(line))
            names.emplace_back(name);
    }
    return names;
}

/// "crunch main", a line for each sample.
std::string stacksOf(const std::shared_ptr<Document>& document)
{
    std::vector<std::string> lines;
    for (const Listed& event : listOf(document))
        lines.push_back(fmt::format("{}", fmt::join(functionsOf(event), " ")));
    return fmt::format("{}", fmt::join(lines, "\n"));
}

/// One sample in crunch, which main has called.
PerfFile cyclerAt(const std::string& path, PerfFile file = {})
{
    file.name(7, 1, "cycler");
    file.map(7, 1, kBase + 0x1000, 0x1000, 0x1000, path);
    file.sample(7, 10, {kUserMark, kBase + kInCrunch, kBase + kAfterCallInMain});
    return file;
}

const std::string kUnnamed = "cycler+0x16e0 cycler+0x1261";

std::string copyTo(const std::string& from, const std::string& name)
{
    const fs::path to = scratchFile(name);
    fs::create_directories(to.parent_path());
    fs::copy_file(from, to, fs::copy_options::overwrite_existing);
    return to;
}

class PerfDataTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase()
    {
        qputenv("HOME", scratchFile("home").c_str());
        qunsetenv("PERF_BUILDID_DIR");
    }

    void agreesWithPerfScript_data()
    {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("kallsyms");
        for (const char* name : {"dwarf", "dwarf-zstd", "switch-pipe", "sched-pipe"})
            QTest::newRow(name) << name << "kallsyms.zst";
        for (const char* name : {"cpus", "waits", "group", "threads"})
            QTest::newRow(name) << name << "kallsyms-2.zst";
    }

    void agreesWithPerfScript()
    {
        QFETCH(const QString, name);
        QFETCH(const QString, kallsyms);
        const std::string stem = dataFile("perf/" + name.toStdString());
        auto ours = listOf(openWith(stem + (name == "threads" ? ".data" : ".data.zst"),
                                    {sysroot(), dataFile("perf/" + kallsyms.toStdString())}));
        auto perfs = listOf(openDocument(stem + ".txt.zst"));
        std::erase_if(ours, [](const Listed& event) { return event.name == "switch_exit"; });
        for (auto* list : {&ours, &perfs})
            std::ranges::stable_sort(
                *list, {}, [](const Listed& event) { return std::tie(event.time, event.cpu, event.name); });
        QCOMPARE(ours.size(), perfs.size());
        size_t namedFrames = 0;
        for (size_t index = 0; index < ours.size(); ++index) {
            const Listed& own = ours[index];
            const Listed& expected = perfs[index];
            QCOMPARE(own.time, expected.time);
            QCOMPARE(own.name, expected.name);
            QCOMPARE(own.cpu, expected.cpu);
            QVERIFY(own.pid == expected.pid || expected.pid == -1);
            for (const auto& [field, value] : expected.fields) {
                if (field != "callchain")
                    QCOMPARE(own.fields.text(field), toText(value));
            }
            if (own.name.starts_with("sched_"))
                QCOMPARE(own.info, expected.info);
            // Whether libc and ld.so have names depends on this machine, and unwinding may end at them.
            const auto isAtHand = [](std::string_view object) {
                return object.starts_with("/opt/mixer") || object.starts_with("[kernel") ||
                       object == "inlined";
            };
            const auto frames = functionsOf(own, isAtHand);
            const auto wanted = functionsOf(expected, isAtHand);
            QVERIFY(frames.size() == wanted.size() ||
                    (frames.size() < wanted.size() && name.startsWith("dwarf") &&
                     contains(own.fields.text("callchain"), ".so")) ||
                    (name.startsWith("dwarf") && contains(own.fields.text("callchain"), "[vdso]")));
            for (size_t at = 0; at < std::min(frames.size(), wanted.size()); ++at) {
                // Of a function that is inlined twice over, perf 6.1 gives the outermost name. It takes the
                // PLT for a part of _init.
                if (frames[at] != "clock_ns" && wanted[at] != "_init")
                    QCOMPARE(contains(frames[at], "+0x") ? "[unknown]" : frames[at], wanted[at]);
                ++namedFrames;
            }
        }
        QVERIFY(namedFrames > 0 || name == "sched-pipe");
    }

    void readsEveryForm()
    {
        for (int form = 0; form < 24; ++form) {
            PerfFile file = cyclerAt(kCyclerPath, {.bigEndian = (form & 1) != 0,
                                                   .isPipe = (form & 2) != 0,
                                                   .attributeSize = form & 4 ? 160U : 96U,
                                                   .buildIds = {{kCyclerPath, kCyclerId}}});
            file.add(40, 0, "a future", 7, 11);
            file.records += file.record(99, 0, "of perf.");
            file.sample(7, 12, {kUserMark, kBase + kMainStart}, 5000);
            if (form >= 8)
                file.compress(form >= 16 ? 83 : 81);
            const auto document = openBuilt(file, {sysroot()});
            QCOMPARE(stacksOf(document), "crunch main\nmain");
            QCOMPARE(listOf(document)[1].fields.number("period"), 5000);
            QCOMPARE(listOf(document)[1].task, "cycler");
            QCOMPARE(document->trace().recording().kernel, "6.1.0-board");
            QCOMPARE(warningsOf(*document), "");
        }
    }

    /// Only `perf record --threads` leaves numbered files beside one of that name.
    void aLoneFileNamedDataIsNoFolder()
    {
        const std::string path = writeScratch("data", readFile(dataFile("perf/threads.data/data")));
        QCOMPARE(folderOfTrace(path), "");
        writeScratch("data.0", "");
        QCOMPARE(folderOfTrace(path), fs::path(path).parent_path().string());
    }

    /// The records are written in any order, as perf's buffers leave them.
    void followsMapsForksAndExecs()
    {
        struct Process {
            std::string name;
            std::map<uint64_t, std::pair<std::string, uint64_t>> pages;
        };
        constexpr uint64_t kPage = 0x1000;
        for (unsigned seed = 0; seed < 20; ++seed) {
            std::mt19937 random(seed);
            PerfFile file;
            std::vector<Process> processes{{"init"}};
            file.name(1, 0, "init");
            std::vector<std::string> records{std::exchange(file.records, {})};
            std::vector<std::string> expected;
            for (uint64_t time = 1; time < 400; ++time) {
                const auto pid = static_cast<uint32_t>(1 + random() % processes.size());
                Process& process = processes[pid - 1];
                const uint64_t page = 1 + random() % 12;
                const std::string name = fmt::format("lib{}", time);
                if (const auto choice = random() % 20; choice < 4) {
                    const uint64_t count = 1 + random() % 5;
                    file.map(pid, time, page * kPage, count * kPage, 2 * kPage, "/absent/" + name);
                    for (uint64_t index = 0; index < count; ++index)
                        process.pages[page + index] = {name, (2 + index) * kPage};
                } else if (choice == 4) {
                    file.name(pid, time, name, true);
                    process = {name};
                } else if (choice == 5 && processes.size() < 6) {
                    processes.push_back(Process(process));
                    file.fork(pid, static_cast<uint32_t>(processes.size()), time);
                } else {
                    file.sample(pid, time, {kUserMark, page * kPage + 8});
                    const auto found = process.pages.find(page);
                    expected.push_back(
                        process.name + ' ' +
                        (found == process.pages.end()
                             ? "[unknown]"
                             : fmt::format("{}+{:#x}", found->second.first, found->second.second + 8)));
                }
                records.push_back(std::exchange(file.records, {}));
            }
            std::ranges::shuffle(records, random);
            file.records = fmt::format("{}", fmt::join(records, ""));
            std::vector<std::string> found;
            for (const Listed& event : listOf(openBuilt(file)))
                found.push_back(event.task + ' ' + functionsOf(event).at(0));
            QCOMPARE(found, expected);
        }
    }

    void givesOneResultOnAnyNumberOfCores()
    {
        std::mt19937 random(1);
        PerfFile file = cyclerAt("/absent/cycler");
        for (uint64_t time = 64; file.records.size() < 5 << 20; ++time)
            file.sample(7, time ^ 63,
                        {kUserMark, kBase + 0x1000 + random() % 40, kBase + 0x1000 + random() % 40}, time);
        const std::string path = writeScratch("large.data", file.bytes());
        const size_t cores = threadCount();
        std::vector<std::vector<Cells>> results;
        for (const size_t count : {1U, 4U}) {
            setThreadCount(count);
            results.push_back(rowsOf(*openDocument(path), "functions"));
        }
        setThreadCount(cores);
        QCOMPARE(results[0].size(), 42U);
        QVERIFY(results[0] == results[1]);
    }

    void takesNoNamesFromAnotherMachine()
    {
        const std::string here = sysroot() + kCyclerPath;
        const auto foreign = openBuilt(cyclerAt(here));
        QCOMPARE(stacksOf(foreign), kUnnamed);
        VERIFY_CONTAINS(warningsOf(*foreign), "Symbols are missing for cycler");
        QCOMPARE(stacksOf(openBuilt(cyclerAt(here, {.buildIds = {{here, kCyclerId}}}))), "crunch main");
        QCOMPARE(stacksOf(openBuilt(cyclerAt(kCyclerPath), {sysroot()})), "crunch main");

        utsname own{};
        uname(&own);
        PerfFile local{.host = own.nodename, .release = own.release, .machine = own.machine};
        QCOMPARE(stacksOf(openBuilt(cyclerAt(here, local))), "crunch main");
        local.buildIds[here] = std::string(40, '1');
        QCOMPARE(stacksOf(openBuilt(cyclerAt(here, local))), kUnnamed);

        const auto rebuilt = openBuilt(
            cyclerAt(kCyclerPath, {.buildIds = {{kCyclerPath, std::string(40, '1')}}}), {sysroot()});
        QCOMPARE(stacksOf(rebuilt), kUnnamed);
        VERIFY_CONTAINS(warningsOf(*rebuilt), "is of another build");

        // In a copied root, an absolute link leads to this machine's file.
        fs::create_directories(scratchFile("linked"));
        fs::create_symlink(here, scratchFile("linked/cycler"));
        QCOMPARE(stacksOf(openBuilt(cyclerAt("/cycler"), {scratchFile("linked")})), kUnnamed);
    }

    void findsFilesByBuildId()
    {
        const std::string program = sysroot() + kCyclerPath;
        const PerfFile file = cyclerAt(kCyclerPath, {.buildIds = {{kCyclerPath, kCyclerId}}});
        const std::string entry = fmt::format(".build-id/f4/{}", kCyclerId + 2);
        const std::string cached = copyTo(program, "home/.debug/" + entry + "/elf");
        QCOMPARE(stacksOf(openBuilt(file)), "crunch main");
        fs::remove(cached);

        const std::string stripped = copyTo(program, std::string("root") + kCyclerPath);
        QCOMPARE(runProgram("strip", {stripped}).status, 0);
        QCOMPARE(stacksOf(openBuilt(file, {scratchFile("root")})), kUnnamed);
        const std::string debug = copyTo(program, "root/usr/lib/debug/" + entry + ".debug");
        QCOMPARE(runProgram("objcopy", {"--only-keep-debug", debug}).status, 0);
        for (int round = 0; round < 2; ++round) {
            const auto document = openBuilt(file, {scratchFile("root")});
            QCOMPARE(stacksOf(document), "crunch main");
            QCOMPARE(rowsOf(*document, "source_lines").at(0).text("line"), "cycler.c:8");
            // The debug file is enough by itself.
            fs::remove(stripped);
        }
    }

    void followsADebugLink()
    {
        const std::string program = copyTo(sysroot() + kCyclerPath, "link/bin/cycler");
        const std::string debug = copyTo(program, "link/bin/.debug/cycler.dbg");
        QCOMPARE(
            runProgram("objcopy", {"-S", "-R", ".note.gnu.build-id", "--add-gnu-debuglink=" + debug, program})
                .status,
            0);
        QCOMPARE(stacksOf(openBuilt(cyclerAt("/bin/cycler"), {scratchFile("link")})), "crunch main");
        writeScratch("link/bin/.debug/cycler.dbg", readFile(debug) + "another checksum");
        QCOMPARE(stacksOf(openBuilt(cyclerAt("/bin/cycler"), {scratchFile("link")})), kUnnamed);
    }

    void namesGeneratedCode()
    {
        const PerfFile file = cyclerAt("//anon");
        QCOMPARE(stacksOf(openBuilt(file)), "[anonymous]+0x555516e0 [anonymous]+0x55551261");
        fs::create_directories(scratchFile("jit/tmp"));
        writeScratch("jit/tmp/perf-7.map", "0x555516d0 20 JS:*draw app.js:3\r\n55551200 61 Interpreter\n");
        QCOMPARE(stacksOf(openBuilt(file, {scratchFile("jit")})), "JS:*draw app.js:3 Interpreter");
    }

    void namesTheKernel()
    {
        constexpr uint64_t kText = 0xffffffffa1200000;
        constexpr uint64_t kModule = 0xffffffffc0100000;
        constexpr uint64_t kProgram = 0xffffffffc0900000;
        PerfFile file;
        file.map(UINT32_MAX, 0, kText, 0x10000, kText, "[kernel.kallsyms]_text");
        file.map(UINT32_MAX, 0, kModule, 0x2000, 0, "/lib/modules/6.1/spi-imx.ko");
        file.add(17, 0,
                 file.number(kProgram) + file.number(64, 4) + file.number(1, 4) + std::string("bpf_tap\0", 8),
                 0, 1);
        file.sample(7, 10, {kKernelMark, kProgram + 4, kModule + 0x10, kText + 0x120});
        QCOMPARE(stacksOf(openBuilt(file)), "bpf_tap spi-imx.ko+0x10 [kernel.kallsyms]+0x120");

        const auto with = [&](uint64_t text, uint64_t module) {
            const std::string symbols =
                fmt::format("{:x} T _text\n{:x} T vfs_read\n{:x} T _etext\n{:x} t transfer\t[spi_imx]\n{:x} "
                            "t end\t[spi_imx]\n",
                            text, text + 0x100, text + 0x10000, module, module + 0x100);
            return stacksOf(openBuilt(file, {.kallsyms = writeScratch("kallsyms", symbols)}));
        };
        QCOMPARE(with(kText, kModule), "bpf_tap transfer vfs_read");
        // Another boot has moved the kernel, or only the module.
        QCOMPARE(with(kText + 0x400000, kModule), "bpf_tap spi-imx.ko+0x10 vfs_read");
        QCOMPARE(with(kText, kModule - 0x80), "bpf_tap spi-imx.ko+0x10 vfs_read");

        for (const uint64_t size : {0x1234U, 0x1238U}) {
            PerfFile sized;
            sized.map(UINT32_MAX, 0, kText, size, kText, "[kernel.kallsyms]_text");
            sized.sample(7, 10, {kKernelMark, kText + 8});
            const auto opened = openBuilt(
                sized, {.kallsyms = writeScratch("kallsyms", "c0000000 T _text\nc0001234 T _etext\n")});
            QCOMPARE(contains(warningsOf(*opened), "misnamed"), size != 0x1234);
        }

        PerfFile image;
        image.map(UINT32_MAX, 0, kText + kMainStart, 0x1000, kText + kMainStart, "[kernel.kallsyms]main");
        image.sample(7, 10, {kKernelMark, kText + kInCrunch, kText + kAfterCallInMain});
        const auto document = openBuilt(image, {.vmlinux = sysroot() + kCyclerPath});
        QCOMPARE(stacksOf(document), "crunch main");
        QCOMPARE(listOf(document)[0].info, "crunch at cycler.c:8");
    }

    void refusesSourcesThatCannotServe()
    {
        const auto errorWith = [](const SymbolSources& sources) {
            const auto outcome = attempt("it", [&] { return openBuilt(cyclerAt(kCyclerPath), sources); });
            return outcome ? "" : outcome.error();
        };
        VERIFY_CONTAINS(errorWith({.sysroot = "/absent"}), "sysroot /absent is no folder");
        VERIFY_CONTAINS(errorWith({.kallsyms = "/absent"}), "kallsyms /absent");
        VERIFY_CONTAINS(errorWith({.kallsyms = writeScratch("zeros", "0000000000000000 T _text\n")}),
                        "as root");
        VERIFY_CONTAINS(errorWith({.vmlinux = dataFile("README.md")}), "no ELF file");
    }

    void joinsChainsThatComeApart()
    {
        constexpr uint64_t kDeferredMark = -uint64_t{640};
        PerfFile file;
        file.map(7, 1, kBase + 0x1000, 0x1000, 0x1000, kCyclerPath);
        file.sample(7, 10, {kKernelMark, 0xffffffff81000010, kDeferredMark, 77});
        file.add(22, PerfFile::kUser, file.words({77, 2, kBase + kInCrunch, kBase + kAfterCallInMain}), 7,
                 11);
        QCOMPARE(stacksOf(openBuilt(file, {sysroot()})), "[kernel.kallsyms]+0xffffffff81000010 crunch main");

        PerfFile branches{.moreParts = 1 << 11, .branchFormat = 1 << 11 | 1 << 17};
        branches.map(7, 1, kBase + 0x1000, 0x1000, 0x1000, kCyclerPath);
        branches.sample(7, 10, {kUserMark, kBase + kInCrunch}, 1,
                        branches.words({1, 0, kBase + kAfterCallInMain - 5, kBase + 0x1690, 0}));
        QCOMPARE(stacksOf(openBuilt(branches, {sysroot()})), "crunch main");
    }

    /// The states are real: see tests/data/perf/recipe/probe.txt.
    void unwindsOnArm()
    {
        for (const bool is64Bit : {true, false}) {
            const std::string name = is64Bit ? "aarch64" : "arm";
            const size_t count = is64Bit ? 33 : 16;
            const size_t wordSize = is64Bit ? 8 : 4;
            const std::string state = readFile(dataFile("perf/" + name + ".state"));
            PerfFile file{.machine = is64Bit ? name : "armv7l",
                          .moreParts = 3 << 12,
                          .registerMask = (uint64_t{1} << count) - 1};
            std::string user = file.number(is64Bit ? 2 : 1);
            for (size_t index = 0; index < count; ++index)
                user += state.substr(index * wordSize, wordSize).append(8 - wordSize, '\0');
            const std::string stack = state.substr(count * wordSize);
            file.map(7, 1, is64Bit ? 0x400000 : 0x10000, 0x1000, 0, "/opt/probe/probe-" + name);
            file.sample(7, 10, {}, 1, user + file.number(stack.size()) + stack + file.number(stack.size()));
            QCOMPARE(stacksOf(openBuilt(file, {sysroot()})), "leaf recurse recurse recurse outer");
        }
    }

    void keepsTotalsOfTimeOffTheCpu()
    {
        PerfFile file = cyclerAt(kCyclerPath, {.event = "offcpu-time"});
        file.sample(7, uint64_t{UINT32_MAX} << 32, {kUserMark, kBase + kMainStart}, 100'000'000'000);
        const auto document = openBuilt(file, {sysroot()});
        QCOMPARE(nanos(document->trace().range().end), 10);
        QCOMPARE(rowWhere(rowsOf(*document, "functions"), "name", "main").number("self_ns"), 100'000'000'000);
    }

    void countsEachLossOnce()
    {
        PerfFile file = cyclerAt(kCyclerPath);
        file.add(2, 0, file.words({0, 5}), 7, 20);
        file.sample(7, 20, {kUserMark, kBase + kInCrunch});
        file.add(13, 0, file.words({5}), 0, 0);
        const auto document = openBuilt(file, {sysroot()});
        QCOMPARE(document->trace().lostEventCount(), 5);
        QVERIFY(document->trace().streams()[0].gaps.at(0).range == TimeRange(timestamp(10), timestamp(20)));
    }

    void stepsOverHardwareTraceAndDamage()
    {
        PerfFile file = cyclerAt(kCyclerPath);
        file.records += file.record(71, 0, file.words({4000, 0, 0, 0, 0})) + std::string(4000, '\x09');
        file.sample(7, 11, {kUserMark, kBase + kInCrunch});
        file.records += std::string(512, '\0');
        for (uint64_t time = 12; time < 18; ++time)
            file.sample(7, time, {kUserMark, kBase + kInCrunch});
        const auto document = openBuilt(file, {sysroot()});
        QCOMPARE(document->trace().eventCount(), 8);
        VERIFY_CONTAINS(warningsOf(*document), "4,000 bytes of hardware trace");
        VERIFY_CONTAINS(warningsOf(*document), "512 damaged bytes");
    }

    void readsWhatSurvivesACut()
    {
        PerfFile file = cyclerAt(kCyclerPath);
        const size_t firstEnd = 104 + 144 + file.records.size();
        file.sample(7, 11, {kUserMark, kBase + kInCrunch});
        std::string whole = file.bytes();
        for (size_t size = 8; size < whole.size(); size += 7) {
            const auto outcome = attempt(
                "it", [&] { return openWith(writeScratch("cut.data", whole.substr(0, size)), {sysroot()}); });
            QCOMPARE(outcome.has_value(), size >= firstEnd);
            QVERIFY2(!outcome || !(*outcome)->warnings().empty(), std::to_string(size).c_str());
        }
        // perf fills in the size of the data last.
        whole.replace(48, 8, 8, '\0').resize(104 + 144 + file.records.size());
        const auto killed = openWith(writeScratch("killed.data", whole), {sysroot()});
        QCOMPARE(stacksOf(killed), "crunch main\ncrunch");
        VERIFY_CONTAINS(warningsOf(*killed), "did not finish");
    }

    void countsThePublicRecordings()
    {
        NEEDS_CORPUS();
        size_t count = 0;
        for (const std::string& line : linesOf(readFile(corpusFile("public/profiles/README.md")))) {
            const QStringList cells = QString::fromStdString(line).remove('`').split(" | ");
            if (cells.size() < 5 || cells[3].toInt() == 0)
                continue;
            const std::string path = corpusFile("public/profiles/" + cells[0].mid(2).toStdString());
            VERIFY_CONTAINS(runTracefin({"info", path, "--json"}).out,
                            "\"events\":" + cells[3].toStdString() + ',');
            ++count;
        }
        QVERIFY(count >= 17);
    }
};

TRACEFIN_SUITE(PerfDataTest)

} // namespace
} // namespace tracefin::testing

#include "perfdata_test.moc"
