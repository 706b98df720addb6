// perf.data, as a file, as what perf wrote to a pipe, or as the folder of `perf record --threads`.
//
//   header.h          what the file says about its events and its machine
//   survey.h          a first run through the records, which cuts them into pieces
//   piece_reader.h    writes the events of a piece; stack_builder.h names their frames

#include "model/base/text.h"
#include "model/formats/common/kallsyms_file.h"
#include "model/formats/common/switch_records.h"
#include "model/formats/common/transcoder.h"
#include "model/formats/perfdata/piece_reader.h"
#include "model/formats/perfdata/user_registers.h"
#include "model/kernel/version.h"
#include "model/store/cache_file.h"

#include <fmt/core.h>

#include <filesystem>
#include <thread>

namespace tracefin {
namespace perfdata {
namespace {

class PerfRecording final : public TranscodedRecording {
public:
    explicit PerfRecording(
        std::shared_ptr<KernelRecording> formats = std::make_shared<tracedat::DatRecording>())
        : m_formats(std::move(formats))
    {
    }

    void save(CacheWriter& writer) const
    {
        writer(symbolFiles, symbols::FileFinder::circumstances());
        TranscodedRecording::save(writer);
        writer(m_formatIds, m_formats->kallsyms ? m_formats->kallsyms() : "", m_formats->printkFormats(),
               m_formats->schema.types().size());
        for (const EventType* type : m_formats->schema.types())
            writer(type->system(), std::string(m_formats->formatText(type->id())));
        writer(plain(std::as_const(m_formats->layout)));
    }

    void load(const Input& input)
    {
        CacheReader& reader = *input.stored;
        std::string circumstances;
        reader(symbolFiles, circumstances);
        if (circumstances != symbols::FileFinder::circumstances() || !symbolFiles.areCurrent())
            throw Failure("the files that name its functions have changed");
        TranscodedRecording::load(input);
        std::string kallsyms;
        std::string text;
        size_t count = 0;
        reader(m_formatIds, kallsyms, text, count);
        m_formats->kallsyms = [kallsyms = std::move(kallsyms)] { return kallsyms; };
        m_formats->addPrintkFormats(text);
        for (std::string system; count > 0; --count) {
            reader(system, text);
            m_formats->addFormat(system, text);
        }
        reader(plain(m_formats->layout));
    }

    void print(const Event& event, std::string& out) const override
    {
        const Bytes payload = infoOf(event);
        const auto format = m_formatIds.find(event.type);
        if (format == m_formatIds.end())
            return TranscodedRecording::print(event, out);
        Event original = event;
        original.payload = payload.data();
        original.size = static_cast<uint16_t>(payload.size());
        original.type = format->second;
        m_formats->print(original, out);
    }
    std::string_view symbol(uint64_t address) const override { return m_formats->symbol(address); }

    /// Once the transcoder has finished.
    void sortTypes()
    {
        std::map<std::pair<std::string_view, std::string_view>, TypeId> formats;
        for (const EventType* type : m_formats->schema.types())
            formats[{type->system(), type->name()}] = type->id();
        for (const EventType* type : schema.types()) {
            if (const auto found = formats.find({type->system(), type->name()}); found != formats.end())
                m_formatIds[type->id()] = found->second;
            if (type->system() != SwitchRecord::kSystem)
                countedTypes.push_back(type->id());
        }
    }

    /// Its stacks have the names that these gave, so an index on disk holds only while they stay as they are.
    FileStamps symbolFiles;

private:
    std::shared_ptr<KernelRecording> m_formats;
    std::unordered_map<TypeId, TypeId> m_formatIds;
};

bool hasMagic(std::string_view head)
{
    return head.starts_with(kPerfMagic) || head.starts_with(kSwappedPerfMagic);
}

std::vector<std::shared_ptr<File>> filesOf(const Input& input)
{
    const std::filesystem::path path(input.path);
    const std::filesystem::path first = input.file ? path : path / "data";
    std::vector files{input.file ? input.file : File::open(first)};
    const auto next = [&] { return fmt::format("{}.{}", first.string(), files.size() - 1); };
    for (std::error_code ignored;
         first.filename() == "data" && std::filesystem::is_regular_file(next(), ignored);)
        files.push_back(File::open(next()));
    return files;
}

std::string clockName(std::optional<int32_t> clock)
{
    static const std::map<int32_t, const char*> kNames{{CLOCK_REALTIME, "realtime"},
                                                       {CLOCK_MONOTONIC, "mono"},
                                                       {CLOCK_MONOTONIC_RAW, "mono_raw"},
                                                       {CLOCK_BOOTTIME, "boot"},
                                                       {CLOCK_TAI, "tai"}};
    return !clock ? "perf" : kNames.contains(*clock) ? kNames.at(*clock) : "";
}

void describeTasks(const Survey& survey, const std::unordered_map<Pid, Pid>& processes,
                   PerfRecording& recording)
{
    const Timestamp start = timestamp(static_cast<int64_t>(std::min(survey.firstTime, survey.lastTime)));
    for (const auto& [pid, task] : survey.processes.tasks()) {
        if (raw(pid) <= 0 || task.names.empty())
            continue;
        // Names that it had given up before the first sample are of no interest.
        const auto later = std::ranges::upper_bound(task.names, start, {}, &Thread::Name::since);
        const std::span names(later == task.names.begin() ? later : later - 1, task.names.end());
        recording.tasks[pid] = {names.size() == 1 ? names[0].text : "", task.process};
        if (names.size() > 1)
            recording.taskNames[pid].assign(names.begin(), names.end());
    }
    for (const auto& [thread, process] : processes) {
        if (raw(thread) > 0 && raw(process) > 0 && !recording.tasks[thread].process)
            recording.tasks[thread].process = process;
    }
}

void add(PieceTotals& all, const PieceTotals& piece)
{
    all.sampleCount += piece.sampleCount;
    all.damagedRecords += piece.damagedRecords;
    all.undescribedCount += piece.undescribedCount;
    addUp(all.lostInGaps, piece.lostInGaps);
    addUp(all.lostInAll, piece.lostInAll);
    all.hasSwitches |= piece.hasSwitches;
    all.hasPreemptions |= piece.hasPreemptions;
}

/// Before Linux 4.17, a switch record did not say whether the task was preempted.
bool marksPreemption(std::string_view release)
{
    const auto version = versionOf(release);
    return !version || *version >= KernelVersion{4, 17, 0};
}

void warnOfRecords(const Survey& survey, const PieceTotals& totals, std::vector<std::string>& warnings)
{
    const auto warn = [&](auto count, const char* noun, const char* text) {
        if (count > 0)
            warnings.push_back(fmt::format(fmt::runtime(text), counted(static_cast<int64_t>(count), noun)));
    };
    const Header& header = survey.header;
    const auto someEvent = [&](const auto& test) {
        return std::ranges::any_of(header.attributes.all(), test);
    };
    if (survey.isCut)
        warnings.emplace_back("The file is cut short. The records before the cut were read.");
    warnings.insert(warnings.end(), header.warnings.begin(), header.warnings.end());
    warn(survey.damagedBytes, "damaged byte", "Skipped {} between records.");
    warn(survey.damagedRecords + totals.damagedRecords, "damaged record", "Left out {}.");
    warn(totals.undescribedCount, "event", "The file lacks the formats of {}, which so have no fields.");
    warn(survey.hardwareTraceBytes, "byte",
         "Stepped over {} of hardware trace, such as Intel PT or CoreSight. perf inject --itrace turns that "
         "into samples.");
    warn(totals.lostInAll - totals.lostInGaps, "sample", "perf counted {} as lost, and does not say when.");
    warn(survey.throttleCount, "time",
         "The kernel throttled the sampling {}, so busy stretches have too few samples. Record with a lower "
         "-F.");
    if (totals.hasSwitches && !totals.hasPreemptions && !marksPreemption(header.system.release))
        warnings.emplace_back(
            "This kernel does not say which switches are preemptions, so all count as sleep.");
    if (totals.sampleCount > 0 && survey.lastTime == 0 &&
        someEvent([](const Attribute& each) { return !each.has(Attribute::Time); }))
        warnings.emplace_back(
            "The samples have no times, so all stand at 0; their stacks and counts are whole. "
            "Record with perf record -T.");
    if (!canUnwind(header.system.machine) &&
        someEvent([](const Attribute& each) { return each.has(Attribute::UserStack); }))
        warnings.push_back(fmt::format(
            "The stacks of {} cannot be unwound, so samples lack their callers in user space.",
            header.system.machine.empty() ? "an unknown machine" : printable(header.system.machine)));
}

void warnOfSymbols(const std::vector<MissingSymbols>& missing, std::vector<std::string>& warnings)
{
    if (missing.empty())
        return;
    const bool hasKernel = std::ranges::any_of(missing, &MissingSymbols::isKernel);
    // No file of a sysroot holds a mapping such as [vdso].
    const bool hasPrograms = std::ranges::any_of(
        missing, [](const MissingSymbols& each) { return !each.isKernel && !each.object.starts_with('['); });
    if (!hasKernel && !hasPrograms)
        return;
    warnings.push_back(fmt::format("{} {}, so frames there read as library+offset. Give the "
                                   "recorded machine's {}{}{}.",
                                   kMissingSymbolsLead, namesOf(missing),
                                   hasPrograms ? "files with --sysroot" : "",
                                   hasKernel && hasPrograms ? ", and its " : "",
                                   hasKernel ? "kernel symbols with --kallsyms or --vmlinux" : ""));
    for (const MissingSymbols& each : missing) {
        if (each.reason == MissingSymbols::Reason::OtherBuild)
            warnings.push_back("Not used for " + each.describe() + '.');
    }
}

/// Reads the pieces on every core.
PieceTotals transcode(const Survey& survey, symbols::Symbolizer& symbolizer, PerfRecording& recording,
                      Progress& progress)
{
    Sites sites(survey, symbolizer, recording.stacks);
    std::mutex mutex;
    std::map<std::thread::id, StackBuilder> builders;
    const auto ownBuilder = [&]() -> StackBuilder& {
        const std::scoped_lock lock(mutex);
        return builders.try_emplace(std::this_thread::get_id(), survey, sites, recording.stacks)
            .first->second;
    };

    const size_t count = survey.pieces.size();
    std::vector<PieceTotals> pieces(count);
    Transcoder transcoder(recording, Transcoder::Ties::AsWritten);
    transcoder.write(count, [&](size_t piece, EventWriter& out) {
        progress.report(count + 3 * piece, 4 * count);
        pieces[piece] = PieceReader(survey, ownBuilder(), out).read(survey.pieces[piece]);
    });

    PieceTotals all;
    std::vector<Timestamp> damage;
    for (size_t piece = 0; piece < count; ++piece) {
        add(all, pieces[piece]);
        all.processes.merge(pieces[piece].processes);
        if (survey.pieces[piece].isBeforeDamage && pieces[piece].latest != kMinTime)
            damage.push_back(pieces[piece].latest);
    }
    transcoder.loseEverywhere(damage);
    transcoder.finish(progress);
    return all;
}

std::shared_ptr<Recording> open(const Input& input, Progress& progress)
{
    const Survey survey(filesOf(input), input.expansion, input.mostChunks, progress);
    const Header& header = survey.header;
    if (header.attributes.all().empty())
        throw Failure("it is a perf.data that is cut or damaged before its list of events.");
    const auto recording = std::make_shared<PerfRecording>(header.formats);
    recording->format = "perf.data";
    recording->kernel = header.system.release;
    recording->machine = header.system.machine;
    recording->clock = clockName(header.attributes.all().front().clock);
    recording->cpuCount = header.cpuCount;
    recording->facts = header.facts;
    recording->switchPrintFormat = header.formats->switchPrintFormat;

    symbols::Symbolizer symbolizer(input.symbols, givenKallsyms(input.symbols, progress), header.system);
    if (!header.formats->schema.types().empty())
        header.formats->kallsyms = [text = symbolizer.kallsyms()] { return text; };
    const PieceTotals totals = transcode(survey, symbolizer, *recording, progress);
    recording->sortTypes();
    describeTasks(survey, totals.processes, *recording);
    recording->missingSymbols = symbolizer.missing();

    recording->explainsGaps = totals.lostInGaps == 0;
    if (!recording->streams.empty() && totals.lostInGaps == 0)
        recording->streams.front().reportedLoss = totals.lostInAll;
    warnOfRecords(survey, totals, recording->warnings);
    warnOfSymbols(recording->missingSymbols, recording->warnings);
    if (symbolizer.doubtsKallsyms())
        recording->warnings.emplace_back("The kallsyms is of a kernel of another size than the recorded one, "
                                         "so the kernel's functions are probably misnamed.");
    recording->symbolFiles = symbolizer.consultedFiles();
    if (recording->streams.empty())
        throw Failure("it is a perf.data without samples. " +
                      (recording->warnings.empty() ? "Record for longer, or at a higher frequency."
                                                   : recording->warnings.front()));
    return recording;
}

Format::Match recognise(const Input& input)
{
    std::error_code ignored;
    const std::string inner = input.path + "/data";
    const bool isOwn = input.file ? hasMagic(input.head)
                                  : std::filesystem::is_regular_file(inner, ignored) &&
                                        hasMagic(attempt("", [&] {
                                                     return File::open(inner)->read(0, kPerfMagic.size());
                                                 }).value_or(""));
    return isOwn ? Format::Match::Certain : Format::Match::No;
}

} // namespace
} // namespace perfdata

Format perfdataFormat()
{
    return {"perf.data",    perfdata::recognise,
            perfdata::open, TranscodedRecording::storageOf<perfdata::PerfRecording>(),
            true,           16 << 20,
            "data",         "data.0"};
}

} // namespace tracefin
