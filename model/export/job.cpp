#include "model/export/job.h"

#include "model/kernel/task_state.h"

namespace tracefin::exporting {
namespace {

constexpr size_t kBufferSize = 1 << 20;

} // namespace

std::vector<StreamId> Job::selectedStreams(bool withCpu) const
{
    std::vector<StreamId> streams;
    for (size_t index = 0; index < trace().streams().size(); ++index) {
        const auto stream = static_cast<StreamId>(index);
        if (trace().cpuOf(stream).has_value() == withCpu && selection->count(stream) > 0)
            streams.push_back(stream);
    }
    return streams;
}

void Job::forEachEvent(StreamId stream, const std::function<void(const Event&, const Gap*)>& visit) const
{
    const auto& [blocks, gaps] = trace().streams()[slot(stream)];
    auto gap = gaps.begin();
    Chunk chunk;
    std::optional<uint32_t> held;
    for (size_t number = 0; number < blocks.size(); ++number) {
        const Block& block = blocks[number];
        if (selection->countIn(stream, number) == 0)
            continue;
        progress.report(slot(stream) * blocks.size() + number, trace().streams().size() * blocks.size());
        if (std::exchange(held, block.chunk) != block.chunk)
            trace().recording().read(stream, block.chunk, chunk);
        Trace::checkUnchanged(chunk, block);
        for (size_t index = 0; index < block.size(); ++index) {
            if (!selection->has(stream, number, index))
                continue;
            std::optional<Gap> passed;
            const std::pair<size_t, size_t> place(block.chunk, block.indexInChunk + index);
            for (; gap != gaps.end() && std::pair(gap->chunk, gap->event) <= place; ++gap) {
                if (gap->range.end <= scope.range.start)
                    continue;
                if (!passed)
                    passed = *gap;
                else if (gap->lostEvents)
                    passed->lostEvents = passed->lostEvents.value_or(0) + *gap->lostEvents;
            }
            visit(Trace::eventIn(chunk, stream, block, index), passed ? &*passed : nullptr);
        }
    }
}

void Job::write(std::string_view bytes)
{
    m_pending += bytes;
    if (m_pending.size() >= kBufferSize)
        flush();
}

void Job::copy(const File& file)
{
    for (uint64_t offset = 0, size = file.size(); offset < size; offset += kBufferSize)
        write(file.read(offset, kBufferSize));
}

void Job::flush()
{
    progress.check();
    m_file.append(m_pending);
    m_pending.clear();
}

StateNormaliser::StateNormaliser(const Recording& recording)
{
    const EventType* type = recording.schema.find("sched_switch");
    m_field = type ? type->find("prev_state") : nullptr;
    m_normalise = [code = TaskStateCode(recording),
                   known = std::map<int64_t, int64_t>()](int64_t state) mutable {
        const auto [entry, isNew] = known.try_emplace(state);
        if (isNew)
            entry->second = TaskStateCode::currentValueOf(code.letters(state)).value_or(state);
        return entry->second;
    };
}

Value StateNormaliser::valueOf(const Field& field, const Event& event) const
{
    return &field == m_field && field.isIn(event) ? m_normalise(field.integer(event)) : field.value(event);
}

} // namespace tracefin::exporting
