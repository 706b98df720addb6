// The index on disk: that it changes no result, and that a bad one is never used.

#include "model/open/extensions.h"
#include "model/open/open_document.h"
#include "model/open/trace_index.h"
#include "model/store/cache_file.h"
#include "plugins/plugins.h"
#include "tests/support/dat_builder.h"
#include "tests/support/documents.h"
#include "tests/support/testing.h"
#include "tests/support/uftrace_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <random>
#include <thread>

using namespace tracefin;
using namespace tracefin::testing;
namespace fs = std::filesystem;

namespace {

std::vector<Plugin> allPlugins()
{
    static const auto plugins = withExtensions(builtInPlugins(), {}, [](const std::string&) {});
    return plugins;
}

std::shared_ptr<Document> openWith(CacheUse cache, const std::string& path, const SymbolSources& symbols = {})
{
    Progress progress;
    return tracefin::openDocument({.path = path, .plugins = allPlugins(), .symbols = symbols, .cache = cache},
                                  progress);
}

void describeLane(const Lane& lane, TimeRange range, std::string& text)
{
    text += fmt::format("{} {} {}\n", lane.id, lane.title, lane.shownAtFirst);
    for (const SpanLayer& layer : lane.layers) {
        layer.spans->forEach({}, [&](const Span& span) {
            text += fmt::format("{} {} {} {} {}\n", nanos(span.start), nanos(span.duration), span.label,
                                span.detail, layer.legend->caption(span));
        });
        for (const int parts : {1, 7, 300}) {
            layer.spans->sketch(
                {}, range.length() / parts,
                [&](auto spans) { text += fmt::format("{} spans\n", spans.size()); },
                [&](const auto& summary) {
                    text += fmt::format("{} {}\n", nanos(summary.busy), summary.label);
                });
        }
    }
    for (const auto& series : lane.counters) {
        const auto [low, high] = series->extent(series->size() / 7, series->size());
        text += fmt::format("{} {} {} {} {}\n", series->name, series->unit, series->size(), low, high);
    }
}

/// All that a user can get from it, by the name of each part.
std::map<std::string, std::string> everythingOf(const std::shared_ptr<Document>& document)
{
    Progress progress;
    document->analyse(progress);
    std::map<std::string, std::string> parts{{"report", reportOf(document)}};
    for (const TableInfo& table : tablesOf(document->plugins())) {
        if (const auto source = document->table(table.name)) {
            std::string& text = parts[table.name];
            source->rows({}, [&](TableRow&& row) {
                for (const Value& cell : row.cells)
                    text += toText(cell) + '\t';
                text += '\n';
            });
        }
    }
    const TimeRange range = document->trace().range();
    for (const Lane& lane : document->lanes())
        describeLane(lane, range, parts["lanes"]);
    for (const ThreadId thread : document->threads().ids()) {
        for (const Lane& lane : document->threadLanes(thread))
            describeLane(lane, range, parts["lanes of threads"]);
    }
    for (const std::string& warning : document->warnings())
        parts["warnings"] += warning;
    for (const auto& [name, value] : document->trace().recording().facts)
        parts["facts"] += name + value;
    return parts;
}

fs::path cacheFolder()
{
    return CacheFolder().path();
}

std::vector<fs::path> cacheFiles(const std::string& suffix = ".index")
{
    std::vector<fs::path> paths;
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(cacheFolder(), absent)) {
        if (entry.path().string().ends_with(suffix))
            paths.push_back(entry);
    }
    return paths;
}

/// In place, and with its old date.
void overwrite(const fs::path& path, size_t offset, const std::string& bytes)
{
    const auto date = fs::last_write_time(path);
    std::fstream(path, std::ios::binary | std::ios::in | std::ios::out)
            .seekp(static_cast<std::streamoff>(offset))
        << bytes;
    fs::last_write_time(path, date);
}

bool isCached(const std::string& path, std::vector<std::string> flags = {})
{
    flags.insert(flags.begin(), {"info", "--json", path});
    const Outcome outcome = runTracefin(flags);
    if (outcome.status != 0 || !contains(outcome.out, "\"cached\":"))
        throw std::runtime_error(outcome.err);
    return contains(outcome.out, "\"cached\":true");
}

std::string program()
{
    return QCoreApplication::applicationDirPath().toStdString() + "/tracefin";
}

Outcome runShell(const std::string& script, const std::string& path)
{
    return runProgram("sh", {"-c", script, program(), path});
}

std::string copyOf(const std::string& path, const std::string& name)
{
    fs::remove_all(scratchFile(name));
    fs::copy(path, scratchFile(name), fs::copy_options::recursive);
    return scratchFile(name);
}

} // namespace

class CacheTest : public QObject {
    Q_OBJECT

    std::string m_steady;

    /// Returns how many could be opened.
    static size_t compareWithAndWithout(const std::vector<std::string>& paths,
                                        const SymbolSources& symbols = {})
    {
        size_t count = 0;
        for (const std::string& path : paths) {
            if (!attempt("", [&] { return openWith(CacheUse::None, path, symbols); }))
                continue;
            const auto loaded = openWith(CacheUse::Build, path, symbols);
            const auto restored = openWith(CacheUse::Usual, path, symbols);
            if (loaded->isCached() || !restored->isCached())
                throw std::runtime_error(path + " did not come from its index");
            auto parts = everythingOf(restored);
            for (const auto& [name, text] : everythingOf(loaded)) {
                if (const auto part = parts.extract(name); !part || part.mapped() != text)
                    throw std::runtime_error(fmt::format("{} differs in {}", path, name));
            }
            if (!parts.empty())
                throw std::runtime_error(path + " has more with its index");
            ++count;
            CacheFolder().clear();
        }
        return count;
    }

private Q_SLOTS:
    void initTestCase() { m_steady = writeScratch("steady.dat", DatBuilder::steady().build()); }
    void init() { fs::remove_all(cacheFolder()); }

    void changesNoResultOfAnyFormat()
    {
        std::vector<std::string> paths{dataFile("causes/user-lock.dat.zst"),
                                       dataFile("causes/softirq-storm.dat.zst")};
        for (const char* folder :
             {"dat", "text", "reading", "profiles", "perf", "perfetto", "tracers", "spi"}) {
            for (const auto& entry : fs::directory_iterator(dataFile(folder)))
                paths.push_back(entry.path());
        }
        for (const auto& entry : fs::directory_iterator(uftraceSample("")))
            paths.push_back(entry.path());
        QVERIFY(compareWithAndWithout(paths) > 150);
        QCOMPARE(
            compareWithAndWithout({dataFile("perf/dwarf.data.zst"), dataFile("perf/sched-pipe.data.zst")},
                                  {dataFile("perf/sysroot"), dataFile("perf/kallsyms.zst")}),
            2);
    }

    void changesNoResultOfTheCorpus()
    {
        NEEDS_CORPUS();
        std::vector<std::string> paths;
        for (const auto& entry : fs::recursive_directory_iterator(corpusFile(""))) {
            const auto kind = entry.path().extension();
            if (entry.is_regular_file()
                    ? entry.file_size() < 400'000 && (kind == ".dat" || kind == ".pftrace")
                    : kind == ".data")
                paths.push_back(entry.path());
        }
        QVERIFY(compareWithAndWithout(paths) > 50);
    }

    void onlyTheIndexCommandWritesOne()
    {
        QVERIFY(!isCached(m_steady) && !isCached(m_steady));
        QVERIFY(!fs::exists(cacheFolder()));
        VERIFY_CONTAINS(runTracefin({"index", m_steady}).out, "indexed 300,000 events");
        QVERIFY(isCached(m_steady) && !isCached(m_steady, {"--no-cache"}));
        fs::create_symlink(m_steady, scratchFile("link.dat"));
        QVERIFY(isCached(scratchFile("link.dat")));
        VERIFY_CONTAINS(runTracefin({"index", m_steady}).out, "checked");
        VERIFY_CONTAINS(runTracefin({"index", "--list"}).out,
                        "current      " + fs::canonical(m_steady).string());
        VERIFY_CONTAINS(runTracefin({"index", "--clear"}).out, "Removed 1 index");
        QVERIFY(!isCached(m_steady) && fs::is_empty(cacheFolder()));
        QCOMPARE(runTracefin({"index"}).status, 2);
        QCOMPARE(runTracefin({"index", "--list", m_steady}).status, 2);
        VERIFY_CONTAINS(runTracefin({"index", scratchFile("absent")}).err, "no such file");
    }

    void pipesAndContentHaveNone()
    {
        const std::string path = dataFile("dat/small.dat");
        VERIFY_CONTAINS(runTracefin({"index", "-"}, readFile(path)).err, "only a file or a folder");
        openWith(CacheUse::Build, path);
        Progress progress;
        const auto other = tracefin::openDocument({.path = path, .content = File::open(m_steady)}, progress);
        QVERIFY(!other->isCached());
        QCOMPARE(other->trace().eventCount(), 300'000);
    }

    void symbolsFromAPipeAreNotTakenForNone()
    {
        runTracefin({"index", m_steady});
        QVERIFY(isCached(m_steady));
        const std::string piped = "echo 'ffffffff81000000 T _text' | \"$0\" ";
        VERIFY_CONTAINS(runShell(piped + "info --json --kallsyms /dev/fd/3 \"$1\" 3<&0", m_steady).out,
                        "\"cached\":false");
    }

    void isPrivate()
    {
        QCOMPARE(runShell("umask 0; \"$0\" index \"$1\"", m_steady).status, 0);
        QCOMPARE(fs::status(cacheFolder()).permissions(), fs::perms::owner_all);
        for (const fs::path& path : cacheFiles(""))
            QCOMPARE(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
        for (const fs::path& path : {cacheFiles().at(0), cacheFolder()}) {
            fs::permissions(path, fs::perms::others_write, fs::perm_options::add);
            QVERIFY(!isCached(m_steady));
            fs::permissions(path, fs::perms::others_write, fs::perm_options::remove);
            QVERIFY(isCached(m_steady));
        }
    }

    void dropsTheLeastRecentlyUsed()
    {
        const auto index = [](const std::string& path, uint64_t limit) {
            return runShell(fmt::format("TRACEFIN_CACHE_SIZE={} \"$0\" index \"$1\"", limit / 1'000'000),
                            path);
        };
        const std::array paths{copyOf(m_steady, "a.dat"), copyOf(m_steady, "b.dat"),
                               copyOf(m_steady, "c.dat")};
        runTracefin({"index", paths[0], paths[1]});
        const uint64_t size = fs::file_size(cacheFiles().at(0));
        QVERIFY(isCached(paths[0]));
        QCOMPARE(index(paths[2], 2 * size + 1'000'000).status, 0);
        QVERIFY(isCached(paths[0]) && !isCached(paths[1]) && isCached(paths[2]));
        // One that could never fit costs no other its place.
        VERIFY_CONTAINS(index(paths[1], size - 1).err, "TRACEFIN_CACHE_SIZE");
        VERIFY_CONTAINS(runShell("TRACEFIN_CACHE_SIZE=10G \"$0\" index \"$1\"", paths[1]).err,
                        "no number of megabytes");
        QCOMPARE(cacheFiles().size(), 2);
    }

    void aDamagedOneIsNeverUsed()
    {
        const std::string path = dataFile("text/small.txt.zst");
        const std::string right = reportOf(openWith(CacheUse::Build, path));
        const fs::path index = cacheFiles().at(0);
        const std::string sound = readFile(index);
        std::mt19937 random(26);
        for (size_t turn = 0; turn < 120; ++turn) {
            // The head and the tail are small, so they get turns of their own.
            const size_t at = turn < 48   ? turn
                              : turn < 70 ? sound.size() - 1 - random() % 300
                                          : random() % sound.size();
            std::string bad = sound;
            bad[at] = static_cast<char>(bad[at] ^ 1 << random() % 8);
            if (turn % 10 == 9)
                bad = turn % 20 == 9 ? sound.substr(0, at) : sound + '\0';
            std::ofstream(index, std::ios::binary) << bad;
            fs::permissions(index, fs::perms::owner_read | fs::perms::owner_write);
            // As if the disk had done it, without a sign in the file's times.
            CacheFolder().seal(index.stem(), *File::open(index));
            const auto document = openWith(CacheUse::Usual, path);
            QVERIFY2(!document->isCached(), std::to_string(at).c_str());
            QVERIFY(turn % 16 != 0 || reportOf(document) == right);
        }
        QVERIFY(!openWith(CacheUse::Build, path)->isCached() && openWith(CacheUse::Usual, path)->isCached());
    }

    void anyWriteBreaksTheSeal()
    {
        openWith(CacheUse::Build, m_steady);
        const fs::path index = cacheFiles().at(0);
        QVERIFY(CacheFolder().isSealed(index.stem(), *File::open(index)));
        std::this_thread::sleep_for(20ms);
        overwrite(index, 1000, "x");
        QVERIFY(!CacheFolder().isSealed(index.stem(), *File::open(index)));
    }

    void aTraceRewrittenWithTheSameSizeAndDateIsReadAgain()
    {
        const std::string path = copyOf(m_steady, "rewritten.dat");
        const auto tasks = [&](const char* flag) { return runTracefin({"table", "tasks", path, flag}).out; };
        runTracefin({"index", path});
        const std::string before = tasks("--format=text");
        const size_t name = readFile(path).rfind("t101", fs::file_size(path) / 3);
        overwrite(path, name + 16, "\x77");
        QVERIFY(!isCached(path));
        QVERIFY(tasks("--format=text") != before && tasks("--format=text") == tasks("--no-cache"));
        VERIFY_CONTAINS(runTracefin({"index", "--list"}).out, "stale");
        runTracefin({"index", path});
        QVERIFY(isCached(path) && cacheFiles().size() == 1);
        QCOMPARE(tasks("--format=text"), tasks("--no-cache"));
    }

    void aTraceThatChangesDuringItsLoadGetsNone()
    {
        const std::string path = copyOf(m_steady, "growing.dat");
        std::this_thread::sleep_for(30ms);
        const TraceIndex index(path, {});
        const auto document = openWith(CacheUse::None, path);
        std::ofstream(path, std::ios::app) << "more";
        Progress progress;
        QVERIFY(index.canBeSaved());
        QVERIFY_THROWS_EXCEPTION(Failure, index.save(*document, progress));
        QVERIFY(cacheFiles("").empty());
    }

    void anyFileOfAFolderCounts()
    {
        UftraceWriter writer;
        writer.records = {{{UftraceWriter::Entry, 10, 0, 1}, {UftraceWriter::Exit, 20, 0, 1}}};
        const std::vector<std::pair<std::string, std::string>> folders{
            {writer.write("calls.data"), "info"},
            {copyOf(dataFile("profiles/lttng-kernel.ctf"), "ctf"), "metadata"},
            {copyOf(dataFile("perf/threads.data"), "threads.data"), "data"}};
        for (const auto& [folder, member] : folders) {
            std::vector<fs::path> files;
            std::string opened;
            for (const auto& entry : fs::recursive_directory_iterator(folder)) {
                if (entry.is_regular_file() && entry.file_size() > 0)
                    files.push_back(entry);
                opened = entry.path().filename() == member ? entry.path().string() : opened;
            }
            QVERIFY(files.size() > 1);
            for (const std::string& path : {folder, opened}) {
                for (const fs::path& file : files) {
                    openWith(CacheUse::Build, path);
                    QVERIFY(openWith(CacheUse::Usual, path)->isCached());
                    overwrite(file, 0, readFile(file).substr(0, 1));
                    QVERIFY2(!openWith(CacheUse::Usual, path)->isCached(), file.c_str());
                }
            }
        }
    }

    void symbolsThatChangeMakeItStale()
    {
        const std::string path = dataFile("perf/dwarf.data.zst");
        const SymbolSources symbols{copyOf(dataFile("perf/sysroot"), "sysroot"),
                                    copyOf(dataFile("perf/kallsyms.zst"), "kallsyms")};
        const std::string library = symbols.sysroot + "/opt/mixer/lib/libdsp.so";
        const auto functions = [&](CacheUse cache) {
            return everythingOf(openWith(cache, path, symbols)).at("functions");
        };
        const std::string named = functions(CacheUse::Build);
        QVERIFY(openWith(CacheUse::Usual, path, symbols)->isCached());
        QVERIFY(!openWith(CacheUse::Usual, path)->isCached());
        QVERIFY(!openWith(CacheUse::Usual, path, {symbols.sysroot})->isCached());

        fs::rename(library, scratchFile("away.so"));
        QVERIFY(functions(CacheUse::Usual) != named);
        // One that was missing, and has been installed since.
        QVERIFY(functions(CacheUse::Build) != named);
        fs::rename(scratchFile("away.so"), library);
        QCOMPARE(functions(CacheUse::Usual), named);

        openWith(CacheUse::Build, path, symbols);
        copyOf(dataFile("perf/kallsyms-2.zst"), "kallsyms");
        QVERIFY(!openWith(CacheUse::Usual, path, symbols)->isCached());
    }

    void rulesAndOtherPluginsRunEachTime()
    {
        runTracefin({"index", m_steady});
        for (const char* field : {"next_pid", "prev_pid"}) {
            const std::string rules = writeScratch(
                "rules.toml",
                fmt::format(
                    "version = 1\n[[counter]]\nname = \"pid\"\nevent = \"sched_switch\"\nvalue = \"{}\"\n",
                    field));
            QVERIFY(isCached(m_steady, {"--rules", rules}));
            const Outcome rows =
                runTracefin({"table", "counters", m_steady, "--rules", rules, "--limit", "50"});
            QVERIFY2(linesOf(rows.out).size() > 50, rows.err.c_str());
            QCOMPARE(rows.out, runTracefin({"table", "counters", m_steady, "--rules", rules, "--limit", "50",
                                            "--no-cache"})
                                   .out);
        }

        struct Count final : Analysis {
            std::vector<TypeId> types;
            size_t count = 0;
            Subscription subscription() const override { return {types}; }
            void consume(std::span<const Event* const> events) override { count += events.size(); }
            Results finish(const Document&) override { return {.warnings = {std::to_string(count)}}; }
        };
        DocumentRequest request{.path = m_steady, .plugins = allPlugins()};
        request.plugins.push_back(
            {.name = "count", .runsDuringLoad = true, .start = [](const Recording& recording) {
                 auto count = std::make_unique<Count>();
                 count->types = {recording.schema.find("sched_switch")->id()};
                 return count;
             }});
        openWith(CacheUse::Build, m_steady);
        Progress progress;
        const auto document = tracefin::openDocument(request, progress);
        QVERIFY(document->isCached());
        QCOMPARE(document->warnings(), std::vector<std::string>{"200000"});
        std::erase_if(request.plugins, [](const Plugin& plugin) { return plugin.name == "power"; });
        QVERIFY(!tracefin::openDocument(request, progress)->isCached());
    }

    void anotherBuildDoesNotUseIt()
    {
        // This program is another build than tracefin.
        openWith(CacheUse::Build, m_steady);
        QVERIFY(!isCached(m_steady));
        VERIFY_CONTAINS(runTracefin({"index", "--list"}).out, "other build");
        VERIFY_CONTAINS(runTracefin({"index", m_steady}).out, "indexed");
        QVERIFY(isCached(m_steady) && !openWith(CacheUse::Usual, m_steady)->isCached());
    }

    void aKillWhileWritingLeavesNothingToTrust()
    {
        pid_t child = fork();
        if (child == 0) {
            CacheFolder().publish("killed", 1 << 20, [](File& file) {
                file.append("half");
                raise(SIGKILL);
            });
            _exit(0);
        }
        int status = 0;
        QVERIFY(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
        QVERIFY(cacheFiles().empty() && cacheFiles(".part").size() == 1);

        // The real program, as soon as it has a draft of its own. QProcess would stop TSan.
        const fs::path abandoned = cacheFiles(".part").at(0);
        std::string path = program(), command = "index";
        const std::array<char*, 4> words{path.data(), command.data(), m_steady.data(), nullptr};
        QCOMPARE(posix_spawn(&child, words[0], nullptr, nullptr, words.data(), environ), 0);
        const QDeadlineTimer deadline(60s);
        while (cacheFiles().empty() && !deadline.hasExpired() &&
               (fs::exists(abandoned) || cacheFiles(".part").empty()))
            std::this_thread::yield();
        kill(child, SIGKILL);
        QCOMPARE(waitpid(child, &status, 0), child);
        QCOMPARE(runTracefin({"table", "tasks", m_steady}).out,
                 runTracefin({"table", "tasks", m_steady, "--no-cache"}).out);
        QCOMPARE(runTracefin({"index", m_steady}).status, 0);
        QVERIFY(isCached(m_steady) && !fs::exists(abandoned) && cacheFiles(".part").empty());
    }

    void aFullDiskLeavesNothing()
    {
        const Outcome refused = runShell("ulimit -f 1000; \"$0\" index \"$1\"", m_steady);
        QCOMPARE(refused.status, 1);
        VERIFY_CONTAINS(refused.err, "steady.dat: its index was not written: cannot write");
        QVERIFY(cacheFiles("").empty());

        // In the middle of the writing, as when another program has taken the room.
        const auto document = openWith(CacheUse::None, m_steady);
        const auto before = everythingOf(document);
        File full(open("/dev/full", O_RDWR | O_CLOEXEC));
        Progress progress;
        QVERIFY_THROWS_EXCEPTION(
            Failure,
            CacheWriter::write(full, 1, [&](CacheWriter& writer) { document->save(writer); }, "", progress));
        QVERIFY(everythingOf(document) == before);
        QVERIFY_THROWS_EXCEPTION(Failure, CacheFolder().publish("full", 1, [&](File&) { full.append("x"); }));
        QVERIFY(cacheFiles("").empty());
    }

    void severalProcessesAtOnce()
    {
        const std::string right = runTracefin({"table", "tasks", m_steady}).out;
        const Outcome outcome = runShell(R"(for turn in 1 2 3; do
            "$0" index "$1" >/dev/null & "$0" index "$1" >/dev/null & "$0" table tasks "$1"
            "$0" index --clear >/dev/null & "$0" table tasks "$1"; wait
        done; "$0" index --clear >/dev/null; "$0" index "$1" >/dev/null & "$0" index "$1" >/dev/null; wait)",
                                         m_steady);
        QCOMPARE(outcome.err, std::string());
        QCOMPARE(outcome.out, right + right + right + right + right + right);
        QVERIFY(isCached(m_steady) && cacheFiles().size() == 1 && cacheFiles(".part").empty());
    }

    void anOpenTraceOutlivesItsIndex()
    {
        const auto before = everythingOf(openWith(CacheUse::Build, m_steady));
        const auto document = openWith(CacheUse::Usual, m_steady);
        CacheFolder().clear();
        QVERIFY(document->isCached() && everythingOf(document) == before);
    }

    void slabsThatMoveIntoTheFileKeepTheirSpans()
    {
        std::mt19937_64 random(26);
        Arena arena;
        SpanList list;
        std::vector<Span> spans;
        for (Timestamp end; spans.size() < 1'000'000; end = spans.back().end()) {
            spans.push_back(
                {end + Duration(random() >> 40), Duration(random() >> 44), static_cast<uint32_t>(random())});
            list.append(arena, spans.back());
        }
        list.seal(arena);
        const auto file = File::temporary();
        Progress progress;
        const auto content = [&](CacheWriter& writer) { writer(arena, list); };
        const uint64_t size = CacheWriter::measure(content, "label", progress);
        CacheWriter::write(*file, size, content, "label", progress);
        QCOMPARE(file->size(), size);

        CacheReader reader(file);
        reader.check(true, progress);
        Arena other;
        SpanList restored;
        reader(other, restored);
        for (const SpanList* each : {&list, &restored}) {
            std::vector<Span> found;
            each->forEach({}, [&](const Span& span) { found.push_back(span); });
            QVERIFY(found == spans);
        }
    }
};

TRACEFIN_SUITE(CacheTest)
#include "cache_test.moc"
