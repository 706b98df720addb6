#include "tests/fuzz/targets.h"

#include "model/base/text.h"
#include "model/budgets/report.h"
#include "model/calls/call_filter.h"
#include "model/formats/chrome/chrome.h"
#include "model/formats/perfetto/perfetto.h"
#include "model/formats/text/text.h"
#include "model/kernel/kernel_recording.h"
#include "model/live/decoder.h"
#include "model/open/extensions.h"
#include "model/query/byte_pattern.h"
#include "model/query/table_query.h"
#include "model/query/vocabulary.h"
#include "model/rules/rule.h"
#include "model/sql/query.h"
#include "model/store/cache_file.h"
#include "model/symbols/debug_info.h"
#include "model/symbols/kallsyms.h"
#include "model/view/view_file.h"
#include "plugins/plugins.h"
#include "tests/fuzz/board_stream.h"
#include "tests/fuzz/tour.h"

#include <filesystem>
#include <fstream>

namespace tracefin::fuzzing {
namespace {

namespace fs = std::filesystem;
using Opener = std::function<std::shared_ptr<Recording>(Progress&)>;

/// An empty folder, for the parsers that take a path.
class Scratch {
public:
    Scratch() : m_path(fs::temp_directory_path() / "tracefin-fuzz-XXXXXX")
    {
        if (!mkdtemp(m_path.data()))
            throw std::runtime_error("cannot make " + m_path);
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() { fs::remove_all(m_path); }

    const std::string& path() const { return m_path; }
    std::string write(const std::string& name, std::string_view content) const
    {
        std::ofstream(m_path + '/' + name, std::ios::binary) << content;
        return m_path + '/' + name;
    }

private:
    std::string m_path;
};

void ignore(const std::string& /*problem*/) {}

/// Empty if it was refused. Any exception but Failure would reach the user as jargon, so it is let through.
template <typename Work>
auto unlessRefused(const Work& work) -> decltype(work())
{
    try {
        return work();
    } catch (const Failure&) {
        return {};
    }
}

std::shared_ptr<Document> documentOf(std::shared_ptr<const Recording> recording, std::vector<Plugin> plugins)
{
    Progress progress;
    auto document = std::make_shared<Document>("input", std::move(recording), std::move(plugins), progress);
    document->analyse(progress);
    return document;
}

const std::vector<Plugin>& usualPlugins()
{
    static const auto plugins = withExtensions(builtInPlugins(), {}, ignore);
    return plugins;
}

/// What filters, rules and views are tried on: one trace with text for fields, and one with binary fields.
const std::shared_ptr<Document>& sample(size_t variant)
{
    const auto open = [](const std::string& name) {
        Progress progress;
        return documentOf(openRecording(TRACEFIN_SOURCE_DIR "/tests/data/fuzz/" + name, progress),
                          usualPlugins());
    };
    static const std::array samples{open("sample.txt"), open("sample.dat")};
    return samples[variant % samples.size()];
}

Input inputOf(std::string_view content)
{
    const auto file = File::temporary();
    file->append(content);
    return Input::of("input", file);
}

bool tryTrace(size_t variant, const Opener& open)
{
    const auto document = unlessRefused([&] {
        Progress progress;
        return documentOf(open(progress), usualPlugins());
    });
    if (document)
        tour(document, variant);
    return document != nullptr;
}

/// Half of the inputs are recognised as any file is. The others are parsed in tiny pieces, so that they meet
/// the seams that only large files have.
template <auto openInPieces>
bool tryTranscoded(std::string_view content)
{
    return tryTrace(content.size() / 2, [&](Progress& progress) -> std::shared_ptr<Recording> {
        constexpr size_t kPieceSize = 300;
        if (content.size() % 2 == 1)
            return openInPieces(inputOf(content), progress, kPieceSize);
        return openRecording(inputOf(content), progress);
    });
}

bool tryTraceDat(std::string_view content)
{
    // The size seldom changes without harm, so the last byte chooses the variant.
    return content.starts_with("\x17\x08\x44") &&
           tryTrace(static_cast<uint8_t>(content.back()),
                    [&](Progress& progress) { return openRecording(inputOf(content), progress); });
}

bool tryPerfData(std::string_view content)
{
    return (content.starts_with("PERFILE2") || content.starts_with("2ELIFREP")) &&
           tryTrace(content.size(), [&](Progress& progress) {
               Input input = inputOf(content);
               input.symbols.sysroot = TRACEFIN_SOURCE_DIR "/tests/data/perf/sysroot";
               return openRecording(input, progress);
           });
}

/// The files of the folder, each after a line "@@@ NAME".
bool tryFolder(std::string_view content)
{
    constexpr std::string_view kMark = "\n@@@ ";
    const Scratch folder;
    for (std::string_view rest = after(content, kMark); !rest.empty(); rest = after(rest, kMark)) {
        std::string name(takeUntil(rest, '\n'));
        std::erase_if(name, [](char c) { return c == '/' || c == '\0'; });
        folder.write(name, rest.substr(0, rest.find(kMark)));
    }
    return tryTrace(content.size(),
                    [&](Progress& progress) { return openRecording(folder.path(), progress); });
}

/// The recorder's stream or text, in pieces. Every third segment is left out, as if it had been dropped.
bool tryLive(std::string_view content)
{
    const size_t size = content.size();
    const auto decoder =
        content.starts_with(live::kStreamMagic) ? live::streamDecoder({}) : live::textDecoder();
    Progress progress;
    unlessRefused([&] {
        for (const size_t piece = size / 7 + 1; !content.empty();
             content.remove_prefix(std::min(piece, content.size())))
            decoder->feed(content.substr(0, piece), progress);
        decoder->finish(progress);
        return true;
    });
    size_t index = 0;
    std::erase_if(decoder->segments, [&](const auto&) { return ++index % 3 == 0; });
    return !decoder->segments.empty() &&
           tryTrace(size, [&](Progress& own) { return decoder->opener()(decoder->segments, own); });
}

bool tryBoard(std::string_view content)
{
    const Scratch folder;
    return receiveFromBoard(content, folder.path() + "/output");
}

/// Whatever passes the checksums is trusted, so no change may get further than this.
bool tryIndex(std::string_view content)
{
    return unlessRefused([&] {
        Progress progress;
        CacheReader(inputOf(content).file).check(content.size() % 2 == 0, progress);
        return true;
    });
}

/// An event's format file, a zero byte, and a payload. A whole trace.dat would get far fewer tries.
bool tryEventFormat(std::string_view content)
{
    struct Described final : KernelRecording {
        void read(StreamId /*stream*/, size_t /*index*/, Chunk& /*into*/) const override {}
    } recording;
    const std::string format(takeUntil(content, '\0'));
    recording.layout.bigEndian = content.size() % 2 == 1;
    recording.layout.longSize = content.size() % 4 < 2 ? 8 : 4;
    recording.kallsyms = [] { return "0000000000001000 T first\nffffffff81000000 t second\t[module]\n"; };
    recording.addPrintkFormats("0x0 : " + std::string(after(format, "print fmt: ")));
    recording.addFormat("ftrace", format);
    if (recording.schema.types().empty())
        return false;

    const EventType& type = *recording.schema.types()[0];
    const auto size = static_cast<uint16_t>(content.size());
    for (const std::string& payload :
         {std::string(content.substr(0, size)), std::string(size, '\0'), std::string(size, '\xff')}) {
        std::vector<uint8_t> padded(size + Chunk::kPadding);
        std::ranges::copy(asBytes(payload), padded.begin());
        const Event event{.payload = padded.data(), .size = size, .type = type.id()};
        std::string text;
        recording.print(event, text);
        for (const Field& field : type.fields())
            toText(field.value(event));
    }
    return true;
}

bool tryFilter(std::string_view text)
{
    const auto& document = sample(text.size());
    if (const auto calls = parseCallFilter(std::string(text)))
        toText(*calls);
    static_cast<void>(parseBytePattern(text));
    parseTime(text, document->trace().range().start);
    const auto filter = Filter::parse(text);
    if (!filter)
        return false;

    filter->text();
    const Expression expression = filter->expression();
    static_cast<void>(checkFields(expression, {document.get()}));
    unmatchedNames(expression, {document.get()});
    Progress progress;
    printRows(EventList({{document, select(*document, expression, progress)}}));
    const auto tables = tablesOf(document->plugins());
    const TableInfo& table = tables[text.size() / 2 % tables.size()];
    const auto test = bindToColumns(expression, table.columns, *document);
    if (const auto source = document->table(table.name); source && test)
        queryTable(*source, {scopeOf(expression, *document), *test, 0}, [](const TableRow&) {}, progress);
    return true;
}

bool tryRules(std::string_view text)
{
    const auto file = unlessRefused([&] { return std::optional(rules::parseRules(text, "input")); });
    if (!file)
        return false;
    for (const rules::Rule& rule : file->rules)
        rules::ruleText(rule);
    const Scratch folder;
    const auto plugins = unlessRefused(
        [&] { return withExtensions(builtInPlugins(), {.rules = {folder.write("input", text)}}, ignore); });
    const auto& original = sample(text.size());
    const auto document = documentOf({original, &original->trace().recording()}, plugins);
    printTables(*document, {});
    for (const Lane& lane : document->lanes())
        drawLane(*document, lane, document->trace().range());
    return !plugins.empty();
}

bool tryView(std::string_view text)
{
    const Scratch folder;
    const std::string path = folder.write("input", text);
    isViewFile(path);
    const auto view = readView(path);
    if (!view)
        return false;

    Workspace workspace;
    const bool isOwnTrace = text.size() % 2 == 0 && !view->sources.empty();
    for (size_t index = 0; index < std::clamp<size_t>(view->sources.size(), 1, 2); ++index)
        workspace.add({sample(index), 0ns, isOwnTrace ? view->sources[0].fingerprint : "another"});
    view->applyTo(workspace);
    drawWorkspace(workspace);
    workspace.expression(0);
    static_cast<void>(writeView(SavedView::of(workspace), "/dev/null"));
    return true;
}

bool tryBudgets(std::string_view text)
{
    const auto& document = sample(text.size());
    budgets::Report report{.document = document};
    const auto all = unlessRefused([&] { return budgets::parseBudgets(text, "input"); });
    for (const budgets::Budget& budget : all) {
        // A budget's query may rightly run for ever. The target for SQL bounds it.
        if (budget.kind != budgets::Budget::Kind::Sql)
            report.verdicts.push_back(budgets::judge(budget, document, sample(text.size() + 1)));
    }
    budgets::reportAsText(report);
    budgets::reportAsJson(report);
    budgets::reportAsJunit(report);
    return !all.empty();
}

bool trySql(std::string_view text)
{
    constexpr int64_t kMostSteps = 100'000;
    const sql::ResultSink sink{[](const std::vector<Column>&) {}, [](TableRow&&) { return true; }};
    Progress progress;
    return sql::runQuery(*sample(text.size()), std::string(text), sink, progress, kMostSteps).has_value();
}

bool tryKallsyms(std::string_view text)
{
    using Object = symbols::RecordedObject;
    return !symbols::kallsymsOfBoot(text,
                                    {.objects = {{.kind = Object::Kind::Module, .path = "[module]"}},
                                     .anchorName = "_text",
                                     .anchorAddress = 0xffffffff9a000000,
                                     .kernelEnd = 0xffffffff9b000000,
                                     .modules = {{.start = 0xffffffffc0000000, .end = 0xffffffffc0010000}}})
                .empty();
}

bool tryElf(std::string_view content)
{
    const Scratch folder;
    const auto file = symbols::ElfFile::open(folder.write("input", content));
    if (!file)
        return false;
    file->buildId();
    file->debugLink();
    file->addressOf({.start = 0x1000, .end = 0x9000}, 0x2000);
    symbols::kallsymsOf(*file, file->loadAddress());
    if (file->dwarf()) {
        symbols::DebugInfo info(file->dwarf());
        for (const auto& function : file->functions().all()) {
            info.framesAt(function.start);
            info.signatureAt(function.start);
        }
    }
    return true;
}

} // namespace

const std::map<std::string, Target>& targets()
{
    static const std::map<std::string, Target> all{
        {"tracedat", tryTraceDat},
        {"eventformat", tryEventFormat},
        {"text", tryTranscoded<openText>},
        {"uftrace", tryFolder},
        {"ctf", tryFolder},
        {"perfdata", tryPerfData},
        {"protobuf", tryTranscoded<openPerfetto>},
        {"json", tryTranscoded<openChrome>},
        {"live", tryLive},
        {"board", tryBoard},
        {"index", tryIndex},
        {"filter", tryFilter},
        {"rules", tryRules},
        {"view", tryView},
        {"budgets", tryBudgets},
        {"sql", trySql},
        {"kallsyms", tryKallsyms},
        {"elf", tryElf},
    };
    return all;
}

} // namespace tracefin::fuzzing
