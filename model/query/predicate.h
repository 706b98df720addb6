#pragma once

#include "model/document/document.h"
#include "model/filter/expression.h"

namespace tracefin {

/// The event that is being tested. Its payload is read when first asked for.
class Candidate {
public:
    Candidate(const Trace& trace, StreamId stream, const Block& block, Chunk& scratch)
        : block(block), stream(stream), cpu(trace.cpuOf(stream)), m_trace(trace), m_scratch(scratch)
    {
    }

    const Event& event();

    const Block& block;
    const StreamId stream;
    const std::optional<Cpu> cpu;
    size_t index = 0;

private:
    const Trace& m_trace;
    Chunk& m_scratch;
    bool m_isRead = false;
    Event m_substitute;
};

/// A filter as it applies to one event type of one trace, so that a test of a field is a read at a known
/// offset, and whatever the type alone decides is decided already.
struct Predicate {
    enum class Verdict : uint8_t { None, Some, All };

    /// Some, unless the type decides.
    Verdict fixed = Verdict::Some;
    std::function<bool(Candidate&)> test;
    /// Optional: decides for the candidate's whole block from its summary.
    std::function<Verdict(const Candidate&)> testBlock;

    Verdict verdictOn(const Candidate& candidate) const { return testBlock ? testBlock(candidate) : fixed; }
};

/// By type id, for the types that occur. They refer to `document`, and are thread-safe.
std::vector<Predicate> bindToTypes(const Expression& expression, const Document& document);

} // namespace tracefin
