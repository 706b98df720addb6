// Inputs that are past a limit of docs/limits.md, given to the program under a cap of 2 GiB.

#include "tests/support/dat_builder.h"
#include "tests/support/testing.h"
#include "tests/support/uftrace_files.h"

#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <filesystem>

using namespace tracefin::testing;
using namespace std::string_literals;

namespace {

using Arguments = std::vector<std::string>;

constexpr size_t kMiB = 1 << 20;

std::string repeated(const std::string& text, size_t count)
{
    std::string all;
    for (all.reserve(text.size() * count); count > 0; --count)
        all += text;
    return all;
}

/// `pattern` with each number below `count`.
std::string numbered(const std::string& pattern, int count)
{
    std::string all;
    for (int number = 0; number < count; ++number)
        all += fmt::format(fmt::runtime(pattern), number);
    return all;
}

std::string zstd(const std::string& bytes)
{
    std::string out(ZSTD_compressBound(bytes.size()), '\0');
    out.resize(ZSTD_compress(out.data(), out.size(), bytes.data(), bytes.size(), 1));
    return out;
}

/// The start of a zlib stream of `count` times `bytes`.
std::string deflated(std::string bytes, size_t count)
{
    std::string out(bytes.size(), '\0');
    z_stream stream{.next_in = reinterpret_cast<Bytef*>(bytes.data()),
                    .avail_in = static_cast<uInt>(bytes.size()),
                    .next_out = reinterpret_cast<Bytef*>(out.data()),
                    .avail_out = static_cast<uInt>(out.size())};
    deflateInit(&stream, Z_BEST_COMPRESSION);
    deflate(&stream, Z_FULL_FLUSH);
    deflateEnd(&stream);
    return out.substr(0, 2) + repeated(out.substr(2, stream.total_out - 2), count);
}

/// A protobuf field of bytes.
std::string field(size_t number, const std::string& content)
{
    std::string bytes;
    for (size_t value : {number << 3 | 2, content.size()}) {
        for (; value >= 0x80; value >>= 7)
            bytes += static_cast<char>(value | 0x80);
        bytes += static_cast<char>(value);
    }
    return bytes + content;
}

Arguments trace(const std::string& content)
{
    return {"info", writeScratch("input", content)};
}

Arguments rules(const std::string& content)
{
    return {"info", dataFile("fuzz/sample.txt"), "--rules", writeScratch("input", "version = 1\n" + content)};
}

Arguments view(const std::string& members, const std::string& path = dataFile("fuzz/sample.txt"))
{
    return {
        "render", "-o", scratchFile("view.png"),
        writeScratch("input", R"({"tracefin_view":1,"traces":[{"path":")" + path + "\"}]," + members + '}')};
}

Arguments filter(const std::string& text)
{
    return view(R"("lanes":[],"filter":")" + text + '"');
}

std::string datWith(DatBuilder builder, int events, const std::function<void(std::string&)>& spoil)
{
    for (int index = 0; index < events; ++index)
        builder.addInterrupt("softirq_raise", 0, 1000, 1, 1);
    std::string bytes = builder.build();
    spoil(bytes);
    return bytes;
}

Arguments datClaiming(const std::string& landmark, int distance, uint64_t claim, uint32_t size)
{
    return trace(datWith({}, 1, [&](std::string& bytes) {
        bytes.replace(bytes.find(landmark) + static_cast<size_t>(distance), size,
                      DatBuilder().number(claim, size));
    }));
}

Arguments datOfLargeChunks()
{
    DatBuilder builder;
    builder.version = 7;
    builder.compression = "zstd";
    return trace(datWith(builder, 40'000, [&](std::string& bytes) {
        const std::string chunk = builder.number(8192, 4) + "\x28\xb5\x2f\xfd";
        for (size_t at = 0; (at = bytes.find(chunk, at)) != std::string::npos;)
            bytes.replace(at, 4, builder.number(32 * kMiB, 4));
    }));
}

Arguments nestedAnnotations()
{
    std::string annotation = field(10, "leaf");
    for (int depth = 0; depth < 20'000; ++depth)
        annotation = field(10, "a") + field(11, annotation);
    return trace(repeated(field(1, "\x40\1\x50\1" + field(11, "\x48\3" + field(4, annotation))), 4));
}

/// Each part is twice the one before.
std::string doublingRustSymbol()
{
    constexpr std::string_view kDigits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    std::string path = "INvC1a1fTuuE";
    for (size_t previous = 8, count = 0; count < 60; ++count) {
        const std::string reference = {'B', kDigits[(previous - 1) / 62], kDigits[(previous - 1) % 62], '_'};
        previous = path.size();
        path += 'T' + reference + reference + 'E';
    }
    return "_R" + path + 'E';
}

Arguments uftraceWith(const std::function<void(const std::string& symbolFile)>& spoil)
{
    const std::string folder = UftraceWriter{.records = {{{}}}}.write("input.data");
    spoil("input.data/demo.sym");
    return {"report", folder};
}

struct Case {
    std::function<Arguments()> make;
    /// Part of what the program says.
    std::string answer;
    /// 0 where it leaves out what is past the limit, and goes on.
    int status = 1;
};

const std::string kBomb = "unpacks to over 1,000 times its size";
const std::string kEvent = "sh-7 [000] 1.000000: tracing_mark_write: ";

// clang-format off
const std::map<std::string, Case> kCases{
    {"wrappings", {[] { return trace(zstd(zstd(zstd(zstd(kEvent))))); }, "compressed more than 3 times"}},
    {"dat CPUs", {[] { return datClaiming("options  ", -4, 1 << 30, 4); }, "claims 1073741824 CPUs"}},
    {"dat page", {[] { return datClaiming("tracing6", 11, 1 << 30, 4); }, "page size of 1073741824"}},
    {"dat text", {[] { return datClaiming("header_page", 12, uint64_t{1} << 60, 8); }, "bytes are declared where"}},
    {"dat formats", {[] { return datClaiming("sched\0"s, 6, UINT32_MAX, 4); }, "cut or damaged in its header"}},
    {"dat chunks", {datOfLargeChunks, kBomb}},
    {"text line", {[] { return trace(kEvent + "a\n" + kEvent + std::string(20 * kMiB, 'a')); }, "longer than the limit", 0}},
    {"text types", {[] { return trace(numbered("sh-7 [000] 1.000000: e{}: a=1\n", 70'000)); }, "more than 65,000 types"}},
    {"text fields", {[] { return trace("sh-7 [000] 1.000000: e:" + numbered(" f{}=1", 600) + '\n'); }, "over 511 fields", 0}},
    {"JSON nesting", {[] { return trace(R"([{"ph":"i","ts":1,"args":)" + repeated(R"({"a":)", kMiB) + '1' + std::string(kMiB + 1, '}') + ']'); }, "Chrome JSON", 0}},
    {"JSON brackets", {[] { return trace(R"({"a":)" + std::string(10 * kMiB, '[')); }, "no trace"}},
    {"protobuf nesting", {nestedAnnotations, "Perfetto", 0}},
    {"protobuf packet", {[] { return trace(repeated(field(1, "\x40\1"), 4) + "\n\xff\xff\xff\xff\7"); }, "has no events"}},
    {"uftrace symbols", {[] { return uftraceWith([](const auto& file) { std::filesystem::resize_file(scratchFile(file), 4096 * kMiB); }); }, "larger than 1 GiB"}},
    {"uftrace name", {[] { return uftraceWith([](const auto& file) { writeScratch(file, "0 10 T " + doublingRustSymbol() + '\n'); }); }, "_RINvC1a1f", 0}},
    {"filter nesting", {[] { return filter(std::string(100'000, '(')); }, "more than 100 levels", 0}},
    {"filter length", {[] { return filter(repeated("a==1 ", kMiB)); }, "longer than 262,144 bytes", 0}},
    {"filter CPUs", {[] { return filter(repeated("cpu:0-8191 ", 20'000)); }, "more than 16,384 CPUs", 0}},
    {"filter regex", {[] { return filter(repeated("comm=~.{1000} ", 10'000)); }, "more than 10,000 instructions", 0}},
    {"rule size", {[] { return rules(std::string(2 * kMiB, '#')); }, "at most 1 MiB"}},
    {"rule brackets", {[] { return rules("a = " + std::string(500'000, '[')); }, "nested value depth"}},
    {"rule dots", {[] { return rules(repeated("a.", 400'000) + "a = 1"); }, "more than 10,000 dots"}},
    {"rule dots within the limit", {[] { return rules(repeated("a.", 9'999) + "a = 1"); }, "\"a\""}},
    {"rule count", {[] { return rules(numbered("[[instant]]\nname='r{}'\nevent='e'\n", 20'000)); }, "at most 256 rules"}},
    {"view size", {[] { return view(std::string(17 * kMiB, ' ')); }, "too large for a view"}},
    {"view nesting", {[] { return view("\"a\":" + std::string(kMiB, '[')); }, "more than 32 levels"}},
    {"view keys", {[] { return view(numbered("\"{}\":0,", 300'000) + "\"lanes\":0"); }, "is damaged"}},
    {"view lanes", {[] { return view("\"lanes\":[" + numbered(R"({{"id":"{}"}},)", 200'000) + R"({"id":""}])"); }, "more than 20,000 lanes"}},
    {"view of a device", {[] { return view("\"lanes\":[]", "/dev/zero"); }, "is not there"}},
};

/// Each of these writes 1 GiB to a temporary file before it is known for what it is.
const std::map<std::string, Case> kBombs{
    {"zstd", {[] { return trace(repeated(zstd(std::string(16 * kMiB, 'a')), 4096)); }, kBomb}},
    {"atrace", {[] { return trace("TRACE:\n" + deflated(std::string(16 * kMiB, 'a'), 256)); }, kBomb}},
    // Neither layer is past the ratio by itself.
    {"atrace in zstd", {[] { return trace(zstd("TRACE:\n" + deflated(repeated(kEvent, 10'000), 10'000))); }, kBomb}},
    {"protobuf", {[] { return trace(repeated(field(1, field(133, zstd(field(1, field(99, std::string(16 * kMiB, 'a')))))), 4096)); }, kBomb}},
};
// clang-format on

void addRows(const std::map<std::string, Case>& cases)
{
    QTest::addColumn<QString>("name");
    for (const auto& each : cases)
        QTest::newRow(each.first.c_str()) << each.first.c_str();
}

/// $TRACEFIN_CAP goes before the command: scripts/check-all puts "timeout 10" there.
void check(const Case& each)
{
    Arguments arguments{"-c", "TRACEFIN_THREADS=2 exec $TRACEFIN_CAP \"$@\"", "sh",
                        QCoreApplication::applicationDirPath().toStdString() + "/tracefin"};
#ifndef TRACEFIN_SANITIZED // A sanitizer reserves terabytes.
    arguments[1].insert(0, "ulimit -v 2097152 && ");
#endif
    std::ranges::copy(each.make(), std::back_inserter(arguments));
    const Outcome outcome = runProgram("sh", arguments);
    VERIFY_CONTAINS(outcome.err + outcome.out, each.answer);
    QCOMPARE(outcome.status, each.status);
}

} // namespace

class LimitsTest : public QObject {
    Q_OBJECT

private slots:
    void saysWhatIsTooMuch_data() { addRows(kCases); }
    void saysWhatIsTooMuch() { check(kCases.at(QTest::currentDataTag())); }

    void refusesBombs_data() { addRows(kBombs); }
    void refusesBombs()
    {
        if (!qEnvironmentVariableIsSet("TRACEFIN_CAP"))
            QSKIP("This writes 1 GiB; scripts/check-all runs it.");
        check(kBombs.at(QTest::currentDataTag()));
    }
};

TRACEFIN_SUITE(LimitsTest)
#include "limits_test.moc"
