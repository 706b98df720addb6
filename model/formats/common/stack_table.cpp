#include "model/formats/common/stack_table.h"

namespace tracefin {

uint32_t StackTable::push(uint32_t caller, uint32_t frame)
{
    const std::scoped_lock lock(m_mutex);
    return m_ids.get(NumberMap::pair(caller, frame), [&] {
        m_stacks.push_back({caller, frame});
        return static_cast<uint32_t>(m_stacks.size() - 1);
    });
}

std::string_view StackTable::text(uint64_t stack) const
{
    const std::scoped_lock lock(m_mutex);
    const auto [entry, isNew] = m_texts.try_emplace(stack);
    std::string& text = entry->second;
    for (; isNew && stack != kEmpty && stack < m_stacks.size(); stack = m_stacks[stack].caller) {
        const StackFrame& each = frame(m_stacks[stack].frame);
        text.append(text.empty() ? "" : "\n").append(each.function).append(1, '\t').append(each.object);
    }
    return text;
}

} // namespace tracefin
