#pragma once

#include "model/kernel/kernel_recording.h"
#include "model/live/decoder.h"

namespace tracefin::live {

/// Ring-buffer pages from the recorder, as a Recording. It has exactly the events within its segments' times,
/// so all CPUs start and end together although their pages do not.
class PageRecording final : public KernelRecording {
public:
    /// `head` describes the machine, and has no events.
    PageRecording(std::shared_ptr<const KernelRecording> head, const Segments& segments);

    void read(StreamId stream, size_t index, Chunk& into) const override;
    // The head parses the formats and the symbols once for all snapshots.
    void print(const Event& event, std::string& out) const override { m_head->print(event, out); }
    std::string_view symbol(uint64_t address) const override { return m_head->symbol(address); }

private:
    struct Part {
        /// Null stands for a hole.
        std::shared_ptr<const Piece> pages;
        TimeRange times;
    };

    std::shared_ptr<const KernelRecording> m_head;
    /// By CPU.
    std::vector<std::vector<Part>> m_parts;
};

/// All the events of a piece.
void readPages(const Piece& pages, const PageLayout& layout, Chunk& into);

} // namespace tracefin::live
