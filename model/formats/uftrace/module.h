#pragma once

#include "model/formats/uftrace/enums.h"
#include "model/formats/uftrace/folder.h"

#include <unordered_map>

namespace tracefin::uftrace {

/// A program or library, as its .sym and .dbg files describe it. They are read on first use. Thread-safe.
class Module {
public:
    struct Symbol {
        uint64_t start = 0;
        uint64_t end = 0;
        char type = '?';
        /// Mangled.
        std::string_view name;
    };
    struct DebugInfo {
        /// "allocate.cpp:6"
        std::string source;
        std::string argumentSpecs;
        std::string resultSpec;
    };

    Module(const Folder& folder, std::string path);

    /// Without its directory.
    const std::string& name() const { return m_name; }
    const std::string& path() const { return m_path; }
    /// Empty if the recording is too old to have it.
    std::string buildId() const;
    bool defines(std::string_view symbol) const;
    const Symbol* symbolAt(uint64_t offset) const;
    const DebugInfo& debugInfo(const Symbol& symbol) const;
    const Enums& enums() const { return contents().enums; }

private:
    struct Contents {
        std::string symbolText;
        std::vector<Symbol> symbols;
        std::unordered_map<uint64_t, DebugInfo> functions;
        Enums enums;

        void parseSymbols();
        void parseDebugInfo(std::string_view text);
    };

    const Contents& contents() const;
    std::string fileStem() const;

    const Folder& m_folder;
    std::string m_path;
    std::string m_name;
    mutable std::once_flag m_read;
    mutable Contents m_contents;
};

/// The hexadecimal number that `text` starts with, or 0.
uint64_t leadingHex(std::string_view text);

} // namespace tracefin::uftrace
