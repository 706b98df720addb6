// uftrace.data, read without uftrace or the traced program. Each thread's file is a stream, and so is each
// CPU's file of switches or kernel events.

#include "model/base/parallel.h"
#include "model/base/text.h"
#include "model/formats/common/kallsyms_file.h"
#include "model/formats/format.h"
#include "model/formats/uftrace/info.h"
#include "model/formats/uftrace/side_files.h"
#include "model/formats/uftrace/signatures.h"
#include "model/formats/uftrace/task_file.h"
#include "model/kernel/kernel_recording.h"
#include "model/store/cache_file.h"

#include <filesystem>

namespace tracefin::uftrace {
namespace {

/// The files named PREFIX + number + ".dat", by number.
std::map<int32_t, std::string> numberedFiles(const Folder& folder, std::string_view prefix, int32_t limit)
{
    constexpr std::string_view kSuffix = ".dat";
    std::map<int32_t, std::string> files;
    for (const std::string& name : folder.names()) {
        if (!name.starts_with(prefix) || !name.ends_with(kSuffix))
            continue;
        const auto number =
            parseInteger(name.substr(prefix.size(), name.size() - prefix.size() - kSuffix.size()));
        if (number && *number >= 0 && *number < limit)
            files[static_cast<int32_t>(*number)] = name;
    }
    return files;
}

/// Generous, since all it has to do is tell a time from other bytes.
TimeRange plausibleTimes(const Processes& processes, const Info& info)
{
    const auto known = processes.timeRange();
    if (!known)
        return {timestamp(1), kMaxTime - 1s};
    std::string_view elapsed = info["elapsed_time:"];
    const Duration length =
        std::clamp<Duration>(parseDuration(takeUntil(elapsed, ' ')).value_or(1000h), 0s, 10000h);
    return TimeRange{known->start - 1min, known->end + 2 * length + 1h}.clippedTo(
        {timestamp(1), kMaxTime - 1s});
}

class UftraceRecording final : public KernelRecording, public ProgramRecording {
public:
    UftraceRecording(const std::string& path, const Input& input, Progress& progress)
        : m_folder(Folder::ofRecording(path)),
          m_info(m_folder.text("info")),
          m_processes(m_folder, m_info, warnings),
          m_callees(m_info),
          m_values(m_info),
          m_signatures(input.symbols)
    {
        format = "uftrace";
        std::string_view release = after(m_info["osinfo:kernel="], "Linux ");
        kernel = takeUntil(release, ' ');
        std::string_view option = after(m_info["cmdline:"], "--clock");
        option.remove_prefix(option.empty() ? 0 : 1);
        clock = option.empty() ? "mono" : takeUntil(option, ' ');
        cpuCount = static_cast<int32_t>(
            std::clamp<int64_t>(leadingInteger(m_info["cpuinfo:nr_cpus="]).value_or(0), 0, kMostCpus));
        if (m_info.version != 4)
            warnings.push_back("The file version is " + std::to_string(m_info.version) +
                               "; it was read as version 4.");

        readKernelHeader();
        m_types.emplace(schema, m_callees, m_processes, m_info, m_folder.text("events.txt"));
        for (const char* name : {"func_entry", "func_exit", "funcgraph_entry", "funcgraph_exit"}) {
            if (const EventType* type = schema.find(name))
                countedTypes.push_back(type->id());
        }
        addTaskFiles(input, progress);
        addSideFiles(progress);
        facts = m_info.facts(tasks);
        program = m_info["exename:"];
    }

    void read(StreamId stream, size_t index, Chunk& into) const override
    {
        m_sources[slot(stream)]->read(stream, index, into);
    }

    void print(const Event& event, std::string& out) const override
    {
        EventTypes::isOurs(event.type) ? m_types->print(event, out) : KernelRecording::print(event, out);
    }

    void save(CacheWriter& writer) const
    {
        m_callees.save(writer, m_processes);
        writer(m_damage);
        for (size_t index = 0; index < m_damage.size(); ++index)
            writer(m_sources[index]->chunkStarts());
    }

    bool isInSystemLibrary(uint64_t function) const override { return m_callees[function].isInSystemLibrary; }
    Signature signatureOf(uint64_t function) const override { return m_signatures.of(m_callees[function]); }

private:
    /// Null if the file is empty or cannot be opened.
    template <typename Kind, typename... Arguments>
    std::unique_ptr<Kind> openSource(const std::string& name, const Arguments&... arguments)
    {
        auto source = attempt(name, [&] { return std::make_unique<Kind>(m_folder, name, arguments...); });
        if (!source)
            warnings.push_back(source.error());
        return source && (*source)->size() > 0 ? std::move(*source) : nullptr;
    }

    void addStream(std::unique_ptr<Source> source, std::optional<Cpu> cpu = {})
    {
        if (!source)
            return;
        streams.push_back({.cpu = cpu, .chunkCount = source->chunkCount()});
        m_sources.push_back(std::move(source));
    }

    void addTask(Pid thread)
    {
        const std::string& program = m_processes.spaceAt(thread, kMaxTime).first->session->program;
        const auto process = m_processes.threads().find(thread);
        tasks[thread] = {program.substr(program.rfind('/') + 1), process == m_processes.threads().end()
                                                                     ? std::nullopt
                                                                     : std::optional(process->second)};
    }

    void addTaskFiles(const Input& input, Progress& progress)
    {
        const Dictionary dictionary{m_info.bigEndian, plausibleTimes(m_processes, m_info),
                                    m_processes,      m_callees,
                                    m_values,         *m_types};
        std::vector<std::unique_ptr<TaskFile>> files;
        for (const auto& [thread, name] : numberedFiles(m_folder, "", INT32_MAX)) {
            addTask(Pid{thread});
            if (auto file = openSource<TaskFile>(name, Pid{thread}, dictionary))
                files.push_back(std::move(file));
        }
        for (const auto& [thread, process] : m_processes.threads())
            addTask(thread);
        if (files.empty())
            warnings.emplace_back(
                "No calls were recorded. Build the program with -pg, or record it with -P.");

        if (input.stored) {
            restoreChunks(*input.stored, files);
        } else {
            m_damage.resize(files.size());
            parallelFor(files.size(), [&](size_t index) {
                m_damage[index] =
                    files[index]->findChunks(m_info.mayHavePayloads(), input.mostChunks, progress);
            });
        }
        for (size_t index = 0; index < files.size(); ++index) {
            if (const auto& damage = m_damage[index])
                warnings.push_back(printable(*damage));
            addStream(std::move(files[index]));
        }
    }

    void restoreChunks(CacheReader& reader, const std::vector<std::unique_ptr<TaskFile>>& files)
    {
        m_callees.load(reader, m_processes);
        if (reader(m_damage); m_damage.size() != files.size())
            throw Failure("it is the index of other threads");
        for (const auto& file : files) {
            std::vector<uint64_t> starts;
            reader(starts);
            file->setChunkStarts(std::move(starts));
        }
    }

    void addSideFiles(Progress& progress)
    {
        PerfFile::Names names;
        for (const auto& [cpu, name] : numberedFiles(m_folder, "perf-cpu", kMostCpus)) {
            if (auto file =
                    openSource<PerfFile>(name, m_info.bigEndian, plausibleTimes(m_processes, m_info))) {
                file->findChunks(names, progress);
                addStream(std::move(file), Cpu{cpu});
            }
        }
        for (const auto& [thread, name] : names)
            tasks[thread].name = name.second;
        for (const auto& [cpu, name] : numberedFiles(m_folder, "kernel-cpu", kMostCpus))
            addStream(openSource<KernelFile>(name, layout), Cpu{cpu});
        if (m_folder.names().contains("extern.dat") && !m_processes.threads().empty())
            addStream(openSource<ExternalFile>("extern.dat", m_processes.threads().begin()->first));
    }

    void readKernelHeader()
    {
        const std::string header = m_folder.text("kernel_header");
        constexpr int64_t kSmallestPage = 256;
        constexpr int64_t kLargestPage = 1 << 20;
        layout.pageSize = static_cast<uint32_t>(std::clamp(
            leadingInteger(after(header, "PAGE_SIZE:")).value_or(4096), kSmallestPage, kLargestPage));
        layout.bigEndian = after(header, "ENDIAN: ").starts_with("BE");
        kallsyms = [this] { return m_folder.text("kallsyms"); };

        for (std::string_view rest = after(header, "TRACEFS: "); !rest.empty();
             rest = after(rest, "TRACEFS: ")) {
            std::string_view path = after(takeUntil(rest, ':'), "events/");
            const auto length = static_cast<size_t>(leadingInteger(takeUntil(rest, '\n')).value_or(0));
            const std::string_view content = rest.substr(0, length);
            if (path == "header_page")
                layout.adopt(content);
            else if (const auto id = leadingInteger(after(content, "\nID:")); id && *id < raw(Type::Entry))
                addFormat(std::string(takeUntil(path, '/')), std::string(content));
        }
    }

    Folder m_folder;
    Info m_info;
    Processes m_processes;
    Callees m_callees;
    ValueReader m_values;
    Signatures m_signatures;
    std::optional<EventTypes> m_types;
    /// The files of threads come first.
    std::vector<std::unique_ptr<Source>> m_sources;
    /// By file of a thread.
    std::vector<std::optional<std::string>> m_damage;
};

Format::Match recognise(const Input& input)
{
    if (input.file)
        return input.head.starts_with(kInfoMagic) ? Format::Match::Certain : Format::Match::No;
    const Folder folder(input.path);
    if (attempt("", [&] { return folder.open("info")->read(0, kInfoMagic.size()); }) == kInfoMagic)
        return Format::Match::Certain;
    return folder.names().contains("task.txt") ? Format::Match::Perhaps : Format::Match::No;
}

std::shared_ptr<Recording> open(const Input& input, Progress& progress)
{
    const std::filesystem::path path(input.path);
    if (input.file && path.filename() != "info")
        throw Failure("it is one file of a uftrace recording. Open the folder that holds it.");
    auto recording = std::make_shared<UftraceRecording>(
        input.file ? std::filesystem::absolute(path).parent_path() : path, input, progress);
    preferGivenKallsyms(*recording, input.symbols, progress);
    return recording;
}

} // namespace
} // namespace tracefin::uftrace

namespace tracefin {

Format uftraceFormat()
{
    return {"uftrace.data", uftrace::recognise,
            uftrace::open,  Storage::of<uftrace::UftraceRecording>(reopenRecording),
            true,           48 << 20,
            "info"};
}

} // namespace tracefin
