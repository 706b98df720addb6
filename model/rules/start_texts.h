#pragma once

#include "model/base/interner.h"
#include "model/rules/binding.h"

namespace tracefin::rules {

/// The texts of a start's track and label, its task, and its CPU. They recur, so notes hold just a number.
using StartTexts = std::tuple<std::string, std::string, Pid, std::optional<Cpu>>;
using StartTextTable = Interner<StartTexts>;

/// Keeps nearly every event away from the shared table. Each core has its own.
class StartTextCache {
public:
    /// A label may hold an address, and so never recur. Such events have to travel whole.
    static constexpr uint32_t kTooMany = UINT32_MAX;

    StartTextCache(const Binding& binding, StartTextTable& table) : m_binding(binding), m_startTexts(table) {}

    uint32_t of(const BoundTrigger& trigger, const Event& event, Pid task)
    {
        const uint64_t identity = mixed(trigger.track->identity(event) + 3 * trigger.label->identity(event),
                                        slot(event.stream) << 32 | static_cast<uint32_t>(task));
        if (const auto known = m_known.find(identity); known != m_known.end()) [[likely]]
            return known->second;
        if (m_known.size() == kMost)
            return kTooMany;
        return m_known[identity] = m_startTexts.idOf({trigger.track->text(event), trigger.label->text(event),
                                                      task, m_binding.cpuOf(event.stream)});
    }

private:
    static constexpr size_t kMost = 1 << 16;

    const Binding& m_binding;
    StartTextTable& m_startTexts;
    tsl::robin_map<uint64_t, uint32_t> m_known;
};

} // namespace tracefin::rules
