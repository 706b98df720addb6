#pragma once

#include "model/base/interner.h"
#include "model/base/number_map.h"
#include "model/symbols/frame.h"

#include <unordered_map>

namespace tracefin {

class CacheReader;
class CacheWriter;

/// The sampled stacks of a recording. A million samples have few functions and share their callers, so each
/// event holds just a number from here. The numbers depend on which core came first: keep them out of
/// results.
class StackTable {
public:
    /// The stack without frames.
    static constexpr uint32_t kEmpty = 0;
    /// Of a deeper stack, readers keep the innermost frames.
    static constexpr size_t kMostFrames = 1024;

    struct Stack {
        uint32_t caller = kEmpty;
        uint32_t frame = 0;
    };

    // These two are for readers, and are thread-safe.
    uint32_t add(StackFrame frame) { return m_frames.idOf(std::move(frame)); }
    uint32_t push(uint32_t caller, uint32_t frame);

    // The rest is for when the reader has finished.
    size_t size() const { return m_stacks.size(); }
    Stack operator[](uint32_t stack) const { return m_stacks[stack]; }
    const StackFrame& frame(uint32_t id) const { return m_frames[id]; }
    /// As the field `callchain` reads: for each frame the function, a tab and the object, innermost first.
    std::string_view text(uint64_t stack) const;
    void save(CacheWriter& writer) const;
    void load(CacheReader& reader);

private:
    Interner<StackFrame> m_frames;
    mutable std::mutex m_mutex;
    NumberMap m_ids;
    std::vector<Stack> m_stacks{1};
    /// Only of those that have been asked for.
    mutable std::unordered_map<uint64_t, std::string> m_texts;
};

} // namespace tracefin
