#pragma once

#include "model/formats/uftrace/callees.h"
#include "model/symbols/program_recording.h"
#include "model/symbols/symbol_sources.h"

namespace tracefin::uftrace {

/// Reads from the programs' own DWARF what uftrace does not keep: the names of arguments, and whole paths.
/// Only a file with the recorded build id counts. Thread-safe.
class Signatures {
public:
    explicit Signatures(SymbolSources sources);
    ~Signatures();

    Signature of(const Callee& callee) const;

private:
    struct Program;

    SymbolSources m_sources;
    mutable std::mutex m_mutex;
    mutable std::map<const Module*, std::unique_ptr<Program>> m_programs;
};

} // namespace tracefin::uftrace
