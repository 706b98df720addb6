#pragma once

// One trace's index on disk, and the rules for trusting it.
//
// An index holds what the readers and the built-in plugins make of a trace. Rules and other plugins run each
// time, so they cannot make it stale. It is used only if this very build wrote it, for the same path and
// symbol flags, and if all of their files still have the stamps that they had before they were read.
//
// Its records are checked against their checksums at each use, and so is the data of a small one. The data of
// a large one would take seconds, so it is checked only if the file has lost its seal, or on request.

#include "model/base/file_stamps.h"
#include "model/document/document.h"
#include "model/open/cache_folder.h"
#include "model/symbols/symbol_sources.h"

namespace tracefin {

class TraceIndex {
public:
    /// Takes the stamps, so make it before the trace is read.
    TraceIndex(const std::string& path, const SymbolSources& symbols);

    /// False for a pipe, and for files that are being written.
    bool canBeSaved() const { return m_label.files.areReliable(); }
    /// Of its file; 0 if there is none.
    uint64_t size() const;

    /// Null if there is none that can be trusted. One that is damaged is removed.
    std::shared_ptr<Document> restore(const std::vector<Plugin>& plugins, bool checksAll,
                                      Progress& progress) const;
    /// `document` must be the whole trace. Throws Failure.
    void save(const Document& document, Progress& progress) const;

    struct Listed : CacheFolder::Entry {
        enum class State : uint8_t { Current, Stale, OtherBuild, Damaged };

        /// Empty if that cannot be read.
        std::string trace;
        State state = State::Damaged;
    };
    /// The most recently used first.
    static std::vector<Listed> list();

private:
    struct Label {
        std::string build;
        std::string trace;
        FileStamps files;

        std::string text() const;
        /// Throws Failure. Of another build, it reads only `build` and `trace`.
        static Label of(const std::string& text);
    };

    std::string m_path;
    SymbolSources m_symbols;
    CacheFolder m_folder;
    std::string m_name;
    Label m_label;
};

} // namespace tracefin
