#include "model/symbols/file_finder.h"

#include "model/base/bytes.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <zlib.h>

#include <fstream>
#include <functional>
#include <sstream>

namespace tracefin::symbols {
namespace {

namespace fs = std::filesystem;

/// Empty unless it is a regular file. Those of /proc and /sys do not know their size.
std::string contentOf(const fs::path& path)
{
    std::ostringstream text;
    if (std::error_code ignored; fs::is_regular_file(path, ignored))
        text << std::ifstream(path, std::ios::binary).rdbuf();
    return std::move(text).str();
}

/// perf keeps the first 20 bytes.
bool isSameBuild(std::string_view own, std::string_view recorded)
{
    constexpr size_t kRecordedDigits = 40;
    return !own.empty() && own.substr(0, kRecordedDigits) == recorded.substr(0, kRecordedDigits);
}

std::string runningKernelBuildId()
{
    const std::string notes = contentOf("/sys/kernel/notes");
    const auto padded = [](size_t size) { return (size + 3) & ~size_t{3}; };
    for (size_t at = 0; at + sizeof(Elf32_Nhdr) <= notes.size();) {
        const size_t name = at + sizeof(Elf32_Nhdr);
        const size_t body = name + padded(load<uint32_t>(&notes[at]));
        const size_t size = load<uint32_t>(&notes[at + 4]);
        if (body + size <= notes.size() && load<uint32_t>(&notes[at + 8]) == NT_GNU_BUILD_ID &&
            notes.compare(name, 3, "GNU") == 0)
            return fmt::format("{:02x}", fmt::join(asBytes(notes).subspan(body, size), ""));
        at = body + padded(size);
    }
    return {};
}

bool hasInode(const std::string& path, uint64_t inode)
{
    struct stat status{};
    return stat(path.c_str(), &status) == 0 && status.st_ino == inode;
}

uint32_t crcOf(const fs::path& path)
{
    const std::string bytes = contentOf(path);
    return static_cast<uint32_t>(crc32_z(0, asBytes(bytes).data(), bytes.size()));
}

} // namespace

FileFinder::FileFinder(SymbolSources sources, const RecordedSystem& system)
    : m_sources(std::move(sources)), m_system(system)
{
    if (std::error_code ignored; !m_sources.sysroot.empty()) {
        m_roots.push_back(fs::weakly_canonical(m_sources.sysroot, ignored));
        m_caches = {m_roots[0], m_roots[0] / ".debug", m_roots[0] / "root/.debug"};
    }
    m_roots.emplace_back("/");
    if (const char* cache = std::getenv("PERF_BUILDID_DIR"))
        m_caches.emplace_back(cache);
    if (const char* home = std::getenv("HOME"))
        m_caches.push_back(Path(home) / ".debug");

    utsname own{};
    m_isThisMachine = uname(&own) == 0 && system.host == own.nodename && system.release == own.release &&
                      system.machine == own.machine;
}

std::string FileFinder::circumstances()
{
    utsname own{};
    uname(&own);
    const auto variable = [](const char* name) {
        const char* value = std::getenv(name);
        return value ? value : "";
    };
    return fmt::format("{}\n{}\n{}\n{}", own.nodename, own.release, variable("PERF_BUILDID_DIR"),
                       variable("HOME"));
}

fs::path FileFinder::consult(Path path) const
{
    // The kernel's files get new times whenever it likes. Its symbols are moved to the recorded boot anyway.
    if (path != "/proc/kallsyms")
        m_consulted.add(path);
    return path;
}

/// An absolute link in a copied root leads out of it, to a file of this machine.
FileFinder::Candidate FileFinder::inSysroot(const Path& path) const
{
    std::error_code ignored;
    const Path real = fs::weakly_canonical(consult(m_roots[0] / path.relative_path()), ignored);
    return {real, std::ranges::mismatch(m_roots[0], real).in1 == m_roots[0].end()};
}

std::vector<fs::path> FileFinder::byBuildId(const std::string& id,
                                            std::initializer_list<const char*> members) const
{
    std::vector<Path> paths;
    if (id.size() <= 2)
        return paths;
    const std::string entry = fmt::format(".build-id/{}/{}", id.substr(0, 2), id.substr(2));
    for (const Path& cache : m_caches) {
        for (const char* member : members)
            paths.emplace_back((cache / entry).string() + member);
    }
    for (const Path& root : m_roots) {
        for (const char* member : members)
            paths.emplace_back((root / "usr/lib/debug" / entry).string() + member);
    }
    return paths;
}

std::vector<FileFinder::Candidate> FileFinder::candidatesFor(const RecordedObject& object) const
{
    const bool isKernel = object.kind == RecordedObject::Kind::Kernel;
    const std::string& release = m_system.release;
    std::vector<Path> places{object.path};
    std::vector<Candidate> candidates;
    if (isKernel) {
        places = {"/boot/vmlinux-" + release, "/usr/lib/debug/boot/vmlinux-" + release,
                  "/usr/lib/debug/lib/modules/" + release + "/vmlinux",
                  "/lib/modules/" + release + "/build/vmlinux", "/vmlinux"};
        candidates.push_back({m_sources.vmlinux, true});
    }
    std::erase_if(places, std::mem_fn(&Path::is_relative));
    for (const Path& place : m_sources.sysroot.empty() ? std::vector<Path>() : places) {
        candidates.push_back(inSysroot(place));
        candidates.push_back({m_roots[0] / place.filename()});
    }
    // A program that has been built again since has another inode.
    const bool isUnchanged =
        m_isThisMachine && !isKernel && (object.inode == 0 || hasInode(consult(object.path), object.inode));
    for (const Path& place : places)
        candidates.push_back({place, isUnchanged});
    for (Path& path : byBuildId(object.buildId, {"/elf", "/vdso", "", "/debug", ".debug"}))
        candidates.push_back({std::move(path)});
    return candidates;
}

std::unique_ptr<ElfFile> FileFinder::debugFileOf(const ElfFile& image, const Path& recordedPath) const
{
    const std::string id = image.buildId();
    const auto link = image.debugLink();
    std::vector<Path> paths = byBuildId(id, {".debug", "/debug", "/elf"});
    const Path name = Path(link ? link->first : recordedPath.string() + ".debug").filename();
    const Path folder = Path(image.path()).parent_path();
    paths.insert(paths.end(), {folder / name, folder / ".debug" / name});
    for (const Path& root : m_roots) {
        const Path mirrored = root / "usr/lib/debug" / recordedPath.relative_path();
        paths.insert(paths.end(), {mirrored.parent_path() / name, mirrored, root / name});
    }
    for (const Path& path : paths) {
        auto file = ElfFile::open(consult(path));
        if (file && !file->isStripped() &&
            (id.empty() ? link && crcOf(path) == link->second : file->buildId() == id))
            return file;
    }
    return nullptr;
}

FoundFiles FileFinder::filesOf(const RecordedObject& object) const
{
    FoundFiles found;
    for (const auto& [path, isTrusted] : candidatesFor(object)) {
        auto file = isTrusted || !object.buildId.empty() ? ElfFile::open(consult(path)) : nullptr;
        if (!file)
            continue;
        if (!object.buildId.empty() && !isSameBuild(file->buildId(), object.buildId)) {
            found.rejected = isTrusted && found.rejected.empty() ? path.string() : found.rejected;
        } else if (file->hasCode()) {
            found.image = std::move(file);
            break;
        } else if (!found.debug) {
            found.debug = std::move(file);
        }
    }
    if (found.image && !found.debug && !found.image->dwarf())
        found.debug = debugFileOf(*found.image, object.path);
    return found;
}

std::string FileFinder::kallsyms() const
{
    const std::string& id = m_system.kernelBuildId;
    std::vector<Path> paths;
    for (const char* place : {"proc/kallsyms", "kallsyms"}) {
        if (!m_sources.sysroot.empty() && inSysroot(place).isTrusted)
            paths.push_back(inSysroot(place).path);
    }
    // Without the anchor, nothing tells whether these are of the boot that was recorded.
    if (m_system.anchorAddress != 0) {
        std::ranges::move(byBuildId(id, {"/kallsyms"}), std::back_inserter(paths));
        if (id.empty() ? m_isThisMachine : isSameBuild(runningKernelBuildId(), id))
            paths.emplace_back("/proc/kallsyms");
    }
    for (const Path& path : paths) {
        if (std::string text = contentOf(consult(path)); !text.empty())
            return text;
    }
    return {};
}

std::string FileFinder::generatedSymbols(Pid process) const
{
    const std::string name = fmt::format("perf-{}.map", raw(process));
    for (const std::string& place : {"tmp/" + name, name}) {
        if (m_sources.sysroot.empty() || !inSysroot(place).isTrusted)
            continue;
        if (std::string text = contentOf(inSysroot(place).path); !text.empty())
            return text;
    }
    return m_isThisMachine ? contentOf(consult("/tmp/" + name)) : "";
}

} // namespace tracefin::symbols
