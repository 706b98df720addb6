#pragma once

// Decides which files of this machine may name the frames of a recording.
//
// A file with the same path is usually another build, and would give names that look right and are wrong. So
// a file counts if its build id is the recorded one. Where none was recorded, it counts only if the user
// pointed to it, or if the recording is from this very machine.

#include "model/base/file_stamps.h"
#include "model/symbols/elf_file.h"
#include "model/symbols/symbol_sources.h"

#include <filesystem>

namespace tracefin::symbols {

struct FoundFiles {
    /// Either may be null.
    std::unique_ptr<ElfFile> image;
    std::unique_ptr<ElfFile> debug;
    /// A file that the user pointed to, but which is of another build.
    std::string rejected;

    /// The file that knows where its code lies, and the one that knows most about it.
    ElfFile* layout() const { return image ? image.get() : debug.get(); }
    ElfFile* fullest() const { return debug ? debug.get() : image.get(); }
};

/// Not thread-safe.
class FileFinder {
public:
    FileFinder(SymbolSources sources, const RecordedSystem& system);

    /// For a program, a library, a module or the kernel.
    FoundFiles filesOf(const RecordedObject& object) const;
    /// The text of a kallsyms that is of the recorded kernel, though perhaps of another boot; or nothing.
    std::string kallsyms() const;
    /// The text of the process's perf-PID.map, or nothing.
    std::string generatedSymbols(Pid process) const;
    /// Every place at which a file has been looked for so far, whether or not one was there.
    const FileStamps& consulted() const { return m_consulted; }
    /// What else decides where it looks: the machine's name and kernel, and the environment.
    static std::string circumstances();

private:
    using Path = std::filesystem::path;
    struct Candidate {
        Path path;
        /// It may be used even if there is no build id to check.
        bool isTrusted = false;
    };

    std::vector<Candidate> candidatesFor(const RecordedObject& object) const;
    std::vector<Path> byBuildId(const std::string& id, std::initializer_list<const char*> members) const;
    std::unique_ptr<ElfFile> debugFileOf(const ElfFile& image, const Path& recordedPath) const;
    Candidate inSysroot(const Path& path) const;
    Path consult(Path path) const;

    SymbolSources m_sources;
    const RecordedSystem& m_system;
    /// The sysroot, if there is one, and then "/".
    std::vector<Path> m_roots;
    /// Folders with a .build-id as perf makes it.
    std::vector<Path> m_caches;
    bool m_isThisMachine = false;
    mutable FileStamps m_consulted;
};

} // namespace tracefin::symbols
