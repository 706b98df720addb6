#pragma once

#include "model/formats/common/record.h"
#include "model/formats/common/spill.h"
#include "model/formats/common/stack_table.h"
#include "model/formats/format.h"
#include "model/store/threads.h"
#include "model/symbols/missing_symbols.h"

namespace tracefin {

/// Serves what a Transcoder has written. The reader fills in the rest: format, clock, tasks and so on.
class TranscodedRecording : public Recording {
public:
    void read(StreamId stream, size_t index, Chunk& into) const override;
    /// What EventWriter::putInfo was given, or else the innermost frame of its stack, or else the fields.
    void print(const Event& event, std::string& out) const override;

    // For the index on disk. It holds the events, so the trace is not parsed again.
    void save(CacheWriter& writer) const;
    void load(const Input& input);
    template <typename Kind>
    static Storage storageOf()
    {
        return Storage::of<Kind>([](const Input& input, Progress&) -> std::shared_ptr<Recording> {
            auto recording = std::make_shared<Kind>();
            recording->load(input);
            return recording;
        });
    }

    /// The file that Excerpts are of, if there are any.
    std::shared_ptr<File> source;
    /// What EventWriter::putStack refers to.
    StackTable stacks;
    std::vector<MissingSymbols> missingSymbols;
    /// For tasks that changed their name without an event that says so. `tasks` then has no name for them.
    std::unordered_map<Pid, std::vector<Thread::Name>> taskNames;

protected:
    /// What EventWriter::putInfo was given as text.
    static Bytes infoOf(const Event& event);

private:
    friend class Transcoder;

    /// Where in `source` the excerpts count from.
    uint64_t m_sourceStart = 0;
    std::shared_ptr<const transcode::Spill> m_spill;
    /// By stream.
    std::vector<std::vector<transcode::ChunkPlace>> m_chunks;
    /// By TypeKey.
    std::vector<TypeId> m_typeIds;
};

} // namespace tracefin
