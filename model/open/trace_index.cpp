#include "model/open/trace_index.h"

#include "model/formats/format.h"
#include "model/store/cache_file.h"

#include <cereal/archives/binary.hpp>
#include <fmt/core.h>
#include <xxhash.h>

#include <sstream>

namespace tracefin {
namespace {

/// The start of a program holds its build id, which the linker derives from all of it.
const std::string& thisBuild()
{
    static const std::string build = [] {
        constexpr size_t kStart = 64 << 10;
        const auto program = File::open("/proc/self/exe");
        const std::string start = program->read(0, kStart);
        return fmt::format("{:016x} {}", XXH3_64bits(start.data(), start.size()), program->size());
    }();
    return build;
}

/// The /dev/fd/N of a pipe or of a deleted file leads to no name. It stays as it is, so that it is stamped.
std::string realPath(const std::string& path)
{
    if (path.empty())
        return {};
    std::error_code error;
    const std::filesystem::path whole = std::filesystem::absolute(path);
    const std::filesystem::path real = std::filesystem::weakly_canonical(whole, error);
    return (error ? whole : real).string();
}

} // namespace

std::string TraceIndex::Label::text() const
{
    std::ostringstream text;
    cereal::BinaryOutputArchive{text}(build, trace, files);
    return std::move(text).str();
}

TraceIndex::Label TraceIndex::Label::of(const std::string& text)
{
    std::istringstream stream(text);
    cereal::BinaryInputArchive archive(stream);
    Label label;
    if (archive(label.build, label.trace); label.build == thisBuild())
        archive(label.files);
    return label;
}

TraceIndex::TraceIndex(const std::string& path, const SymbolSources& symbols)
    : m_path(path), m_symbols(symbols)
{
    const std::string folder = folderOfTrace(path);
    m_label = {thisBuild(), realPath(folder.empty() ? path : folder)};
    if (folder.empty())
        m_label.files.add(m_label.trace);
    else
        m_label.files.addTree(m_label.trace);
    // The reader of perf.data stamps what it looks for in the sysroot, and no other keeps anything from
    // there.
    m_label.files.add(realPath(symbols.kallsyms));
    m_label.files.add(realPath(symbols.vmlinux));

    std::string key = m_label.trace;
    for (const auto& [flag, member] : kSymbolSources)
        key += '\0' + realPath(symbols.*member);
    m_name = fmt::format("{:016x}", XXH3_64bits(key.data(), key.size()));
}

uint64_t TraceIndex::size() const
{
    const auto file = m_folder.open(m_name);
    return file ? file->size() : 0;
}

std::shared_ptr<Document> TraceIndex::restore(const std::vector<Plugin>& plugins, bool checksAll,
                                              Progress& progress) const
{
    constexpr uint64_t kQuickToCheck = 256 << 20;
    const auto file = m_folder.open(m_name);
    if (!file)
        return nullptr;
    try {
        CacheReader reader(file);
        if (reader.label() != m_label.text())
            return nullptr;
        const std::string stamp = stampOf(file->descriptor());
        reader.check(checksAll || file->size() <= kQuickToCheck || !m_folder.isSealed(m_name, *file),
                     progress);
        if (stampOf(file->descriptor()) != stamp)
            return nullptr;
        m_folder.seal(m_name, *file);
        auto recording = restoreRecording(Input::at(m_path, m_symbols, progress), reader, progress);
        // The trace may have been replaced between the stamps and its opening.
        if (!m_label.files.areCurrent())
            return nullptr;
        return std::make_shared<Document>(m_path, std::move(recording), plugins, reader, progress);
    } catch (const DamagedCache&) {
        m_folder.remove(m_name);
    } catch (const std::exception&) {
        // Loading the trace itself will work, or will say why not.
        return nullptr;
    }
    return nullptr;
}

void TraceIndex::save(const Document& document, Progress& progress) const
{
    if (!canBeSaved())
        throw Failure("one of its files is a pipe, or is still being written");
    if (!m_label.files.areCurrent())
        throw Failure("the trace has changed while it was read");
    const auto content = [&](CacheWriter& writer) {
        saveRecording(document.trace().recording(), writer);
        document.save(writer);
    };
    const std::string label = m_label.text();
    const uint64_t size = CacheWriter::measure(content, label, progress);
    m_folder.publish(m_name, size,
                     [&](File& file) { CacheWriter::write(file, size, content, label, progress); });
}

std::vector<TraceIndex::Listed> TraceIndex::list()
{
    using enum Listed::State;
    const CacheFolder folder;
    std::vector<Listed> all;
    for (const CacheFolder::Entry& entry : folder.entries()) {
        Listed& listed = all.emplace_back(Listed{entry});
        const auto file = folder.open(entry.name);
        if (!file)
            continue;
        if (const auto label = attempt(entry.name, [&] { return Label::of(CacheReader(file).label()); })) {
            listed.trace = label->trace;
            listed.state = label->build != thisBuild() ? OtherBuild
                           : label->files.areCurrent() ? Current
                                                       : Stale;
        }
    }
    return all;
}

} // namespace tracefin
