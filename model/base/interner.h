#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

namespace tracefin {

/// Gives equal values one number. Thread-safe, so the numbers depend on timing: keep them out of results.
template <typename Value>
class Interner {
public:
    uint32_t idOf(Value value)
    {
        const std::scoped_lock lock(m_mutex);
        const auto [entry, isNew] =
            m_ids.try_emplace(std::move(value), static_cast<uint32_t>(m_values.size()));
        if (isNew)
            m_values.push_back(&entry->first);
        return entry->second;
    }

    const Value& operator[](uint32_t id) const
    {
        const std::scoped_lock lock(m_mutex);
        return *m_values[id];
    }

    size_t size() const
    {
        const std::scoped_lock lock(m_mutex);
        return m_values.size();
    }

private:
    mutable std::mutex m_mutex;
    std::map<Value, uint32_t> m_ids;
    std::vector<const Value*> m_values;
};

} // namespace tracefin
