// Files that are damaged, and files that change while they are open.

#include "model/formats/format.h"
#include "model/kernel/kernel_recording.h"
#include "model/open/extensions.h"
#include "model/store/cache_file.h"
#include "plugins/plugins.h"
#include "tests/fuzz/targets.h"
#include "tests/fuzz/tour.h"
#include "tests/support/documents.h"
#include "tests/support/testing.h"
#include "tests/support/uftrace_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

using namespace tracefin;
using namespace tracefin::testing;
using namespace std::string_literals;
namespace fs = std::filesystem;

namespace {

/// A copy that may be spoilt.
std::string copyOf(const std::string& format)
{
    const std::string path = scratchFile("changing");
    fs::remove_all(path);
    if (format == "perfetto" || format == "chrome")
        runTracefin({"export", dataFile("fuzz/sample.txt"), "--as", format, "-o", path});
    else
        fs::copy(format.ends_with(".data") ? uftraceSample(format) : dataFile(format), path);
    return path;
}

/// Whatever has the file open then meets errors, as when a file server or a USB stick goes away.
void makeUnreadable(const fs::path& file)
{
    const int folder = open("/", O_RDONLY | O_CLOEXEC);
    if (folder < 0)
        qFatal("cannot open /");
    for (const auto& link : fs::directory_iterator("/proc/self/fd")) {
        if (std::error_code ignored; fs::equivalent(link, file, ignored))
            dup2(folder, std::stoi(link.path().filename()));
    }
    close(folder);
}

void changeFile(const fs::path& file, const std::string& how)
{
    std::string content = readFile(file);
    if (how == "vanishes") {
        fs::remove(file);
    } else if (how == "fails") {
        makeUnreadable(file);
    } else if (how == "grows") {
        std::ofstream(file, std::ios::app) << content;
    } else if (how == "is rewritten") {
        // Sparse damage leaves events that are well-formed, but not those of the index.
        for (size_t at = 12; at < content.size(); at += 52)
            content[at] ^= 0x21;
        std::ofstream(file) << content;
    } else {
        fs::resize_file(file, how == "shrinks" ? content.size() * 3 / 4 : 0);
    }
}

void change(const std::string& path, const std::string& how)
{
    if (!fs::is_directory(path))
        return changeFile(path, how);
    for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(path), {}))
        changeFile(file, how);
}

std::vector<std::string> timesAndTypesOf(const std::shared_ptr<const Document>& document)
{
    std::vector<std::string> rows;
    const EventList events = eventsOf(document);
    events.forEach(Row{0}, events.size(), [&](const EventRef& place, const Event& event) {
        rows.push_back(fmt::format("{} {}", nanos(events.timeOf(place)), raw(event.type)));
    });
    return rows;
}

/// An event whose field `bytes` holds `content`, and `mask` is a dynamic array of the same.
std::string printed(const std::string& printFormat, const std::string& content)
{
    struct Described final : KernelRecording {
        void read(StreamId /*stream*/, size_t /*index*/, Chunk& /*into*/) const override {}
    } recording;
    recording.addFormat("net", fmt::format("name: probe\nID: 1\nformat:\n"
                                           "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
                                           "\tfield:__data_loc u8[] mask;\toffset:8;\tsize:4;\tsigned:0;\n"
                                           "\tfield:u8 bytes[{0}];\toffset:12;\tsize:{0};\tsigned:0;\n\n"
                                           "print fmt: {1}\n",
                                           content.size(), printFormat));
    const std::string payload = std::string(8, '\0') + "\14\0"s + static_cast<char>(content.size()) + '\0' +
                                content + std::string(Chunk::kPadding, '\0');
    std::string text;
    recording.print({.payload = asBytes(payload).data(),
                     .size = static_cast<uint16_t>(payload.size() - Chunk::kPadding),
                     .type = TypeId{1}},
                    text);
    return text;
}

} // namespace

class DamageTest : public QObject {
    Q_OBJECT

private slots:
    void survivesWhatTheFuzzerFound_data()
    {
        QTest::addColumn<QString>("path");
        for (const auto& entry : fs::recursive_directory_iterator(dataFile("fuzz"))) {
            if (const fs::path name = entry.path().lexically_relative(dataFile("fuzz"));
                name.has_parent_path())
                QTest::newRow(name.c_str()) << entry.path().c_str();
        }
    }
    /// Some of these do harm that only the sanitizers see.
    void survivesWhatTheFuzzerFound()
    {
        QFETCH(QString, path);
        const fs::path file = path.toStdString();
        QVERIFY_THROWS_NO_EXCEPTION(fuzzing::targets().at(file.parent_path().filename())(readFile(file)));
    }

    void fuzzTargetsTellSoundInputFromJunk()
    {
        const std::string folder = UftraceWriter{.records = {{{}}}}.write("packed.data");
        std::string packed;
        for (const auto& entry : fs::directory_iterator(folder))
            packed += "\n@@@ " + entry.path().filename().string() + '\n' + readFile(entry.path());
        std::string ctf;
        for (const auto& entry : fs::directory_iterator(dataFile("profiles/lttng-kernel.ctf")))
            ctf += "\n@@@ " + entry.path().filename().string() + '\n' + readFile(entry.path());
        const auto index = File::temporary();
        Progress progress;
        const auto content = [](CacheWriter& writer) { writer(1); };
        CacheWriter::write(*index, CacheWriter::measure(content, "label", progress), content, "label",
                           progress);
        // The frame of a machine with 4 KiB pages, 8-byte longs and one CPU; then that of the end.
        const std::array<uint32_t, 9> board{1, 20, 4096, 8, 1, 0, 0, 4, 0};
        const std::map<std::string, std::string> sound{
            {"board", std::string(reinterpret_cast<const char*>(board.data()), sizeof board)},
            {"index", index->read(0, index->size())},
            {"ctf", ctf},
            {"perfdata", readFile(dataFile("profiles/lost-samples.perf.data"))},
            {"tracedat", readFile(dataFile("fuzz/sample.dat"))},
            {"eventformat", "name: a\nID: 1\nformat:\n\nprint fmt: \"\"\n"},
            {"text", readFile(dataFile("fuzz/sample.txt"))},
            {"live", readFile(dataFile("fuzz/sample.txt"))},
            {"uftrace", packed},
            {"protobuf", readFile(copyOf("perfetto"))},
            {"json", readFile(dataFile("perfetto/sample.json"))},
            {"filter", "task:sh next_prio < 100"},
            {"rules", readFile(dataFile("rules/version-1.toml"))},
            {"budgets", "version = 1\n[[budget]]\ntask = 'sh'\nmax = '1ms'"},
            {"sql", "select count(*) from wakeups"},
            {"kallsyms", "ffffffff81000000 T _text\nffffffff81000100 t first\n"},
            {"elf", readFile(dataFile("perf/sysroot/opt/mixer/lib/libdsp.so"))},
            {"view", readFile(dataFile("views/version-1.json"))}};
        for (const auto& [name, target] : fuzzing::targets()) {
            QVERIFY2(target(sound.at(name)), name.c_str());
            QVERIFY2(!target("junk"), name.c_str());
        }
    }

    /// The expected texts are those of the kernel's Documentation/core-api/printk-formats.rst.
    void printsAddressesWithoutTheLibrary()
    {
        const std::string mac = "\0\1\2\3\4\5"s;
        QCOMPARE(printed(R"("%pM %pMR %pMF %pm", REC->bytes, REC->bytes, REC->bytes, REC->bytes)", mac),
                 "00:01:02:03:04:05 05:04:03:02:01:00 00-01-02-03-04-05 000102030405"s);
        QCOMPARE(printed(R"("%pI4 %pi4 %pI4l", REC->bytes, REC->bytes, REC->bytes)", "\1\2\3\4"),
                 "1.2.3.4 001.002.003.004 4.3.2.1"s);
        const std::string ip6 = "\0\1\0\2\0\3\0\4\0\5\0\6\0\7\0\10"s;
        QCOMPARE(printed(R"("%pI6 %pi6 %pI6c", REC->bytes, REC->bytes, REC->bytes)", ip6),
                 "0001:0002:0003:0004:0005:0006:0007:0008 00010002000300040005000600070008 1:2:3:4:5:6:7:8"s);
        QCOMPARE(printed(R"("%pISpc", REC->bytes)", "\2\0\x30\x39\1\2\3\4"s + std::string(20, '\0')),
                 "1.2.3.4:12345"s);
        QCOMPARE(printed(R"("%pISpc", __get_sockaddr(mask))", "\12\0\x30\x39\0\0\0\0"s + ip6 + "\0\0\0\0"s),
                 "[1:2:3:4:5:6:7:8]:12345"s);
        QCOMPARE(printed(R"("%pUb %pUL", REC->bytes, REC->bytes)", mac + "\6\7\10\11\12\13\14\15\16\17"),
                 "00010203-0405-0607-0809-0a0b0c0d0e0f 03020100-0504-0706-0809-0A0B0C0D0E0F"s);
        QCOMPARE(printed(R"("%s", __get_cpumask(mask))", "\x2f\x01\0\0"s), "0-3,5,8"s);
        // The library would divide by zero.
        QCOMPARE(printed(R"("%pI6 %d", REC->bytes, 1 / REC->bytes[0])", mac), "INVALIDIPv6 0"s);
    }

    void fileChanges_data()
    {
        QTest::addColumn<QString>("format");
        QTest::addColumn<QString>("how");
        for (const char* format :
             {"dat/small.dat", "dat/instances.v6.dat", "fuzz/sample.dat", "fuzz/sample.txt",
              "text/markers.txt.zst", "perfetto", "chrome", "args.data", "sched.data"}) {
            for (const char* how : {"shrinks", "is emptied", "grows", "is rewritten", "vanishes", "fails"})
                QTest::addRow("%s %s", format, how) << format << how;
        }
    }
    void fileChanges()
    {
        QFETCH(QString, format);
        QFETCH(QString, how);
        const auto plugins = withExtensions(builtInPlugins(), {}, [](const std::string&) {});
        Progress progress;
        const std::string path = copyOf(format.toStdString());
        const auto untouched = openDocument(path);
        const auto rows = timesAndTypesOf(untouched);
        const std::string report = reportOf(untouched);

        // The change comes before the format is known, before the load, and before the later analyses.
        const Input input = fs::is_directory(path) ? Input{path} : Input::of(path, File::open(path));
        const auto opened = openRecording(path, progress);
        const auto loaded =
            std::make_shared<Document>(path, openRecording(path, progress), plugins, progress);
        change(path, how.toStdString());

        QCOMPARE(timesAndTypesOf(loaded), rows);
        if (how == "grows" || (how == "vanishes" && input.file))
            QCOMPARE(reportOf(loaded), report);
        eventsOf(loaded, "text:x || common_preempt_count > 1 || next_prio < 100");
        for (const size_t exportFormat : {0U, 1U, 2U})
            fuzzing::tour(loaded, exportFormat);
        fuzzing::tour(std::make_shared<Document>(path, opened, plugins, progress), 0);
        if (const auto recording = attempt(path, [&] { return openRecording(input, progress); }))
            fuzzing::tour(openDocument(*recording), 0);
    }
};

TRACEFIN_SUITE(DamageTest)
#include "damage_test.moc"
