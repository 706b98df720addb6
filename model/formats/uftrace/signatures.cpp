#include "model/formats/uftrace/signatures.h"

#include "model/symbols/debug_info.h"
#include "model/symbols/file_finder.h"

namespace tracefin::uftrace {

struct Signatures::Program {
    symbols::FoundFiles files;
    symbols::DebugInfo debugInfo{files.fullest() ? files.fullest()->dwarf() : nullptr};
};

Signatures::Signatures(SymbolSources sources) : m_sources(std::move(sources)) {}

Signatures::~Signatures() = default;

Signature Signatures::of(const Callee& callee) const
{
    if (!callee.symbol || callee.isLibraryCall)
        return {};
    const std::scoped_lock lock(m_mutex);
    std::unique_ptr<Program>& program = m_programs[callee.module];
    if (!program) {
        const symbols::RecordedSystem unknown;
        program = std::make_unique<Program>(
            symbols::FileFinder(m_sources, unknown)
                .filesOf({.path = callee.module->path(), .buildId = callee.module->buildId()}));
    }
    if (!program->files.fullest())
        return {};
    // uftrace counts from the first segment, which in a program of fixed address is not at 0.
    Signature signature =
        program->debugInfo.signatureAt(program->files.fullest()->loadAddress() + callee.symbol->start);

    // uftrace has made one spec for each parameter, in their order. Any other count would shift the names.
    const ValueSpecs& slots = callee.parameters;
    const std::vector<std::string> all = std::exchange(signature.parameters, {});
    for (const ValueSpec& spec : slots.size() == all.size() ? callee.arguments : ValueSpecs()) {
        const auto place =
            static_cast<size_t>(std::ranges::find(slots, spec.slot, &ValueSpec::slot) - slots.begin());
        signature.parameters.push_back(place < all.size() ? all[place] : "");
    }
    return signature;
}

} // namespace tracefin::uftrace
