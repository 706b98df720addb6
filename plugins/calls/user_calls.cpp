#include "plugins/calls/user_calls.h"

#include "model/base/text.h"

namespace tracefin::calls {

class UserCalls::Taker final : public NoteTaker {
public:
    explicit Taker(UserCalls& calls) : m_calls(calls)
    {
        if (const EventType* type = calls.m_entry ? calls.m_entry : calls.m_exit) {
            m_type = type;
            m_function = type->field("func");
            m_depth = type->field("depth");
            m_valuesOffset = type->field(calls.m_entry ? "args" : "retval").offset;
            m_entry = calls.m_entry ? type->id() : kGapType;
            m_exit = calls.m_exit ? calls.m_exit->id() : kGapType;
            if (m_function.size == 4 && m_depth.size == 2)
                m_usualSize = std::max(plainEnd(m_function, 4), plainEnd(m_depth, 2));
        }
    }

    void take(const Dictation& dictation) override
    {
        // Copies, which no store to a note can change.
        dictation.forEach([this, &dictation, entry = slot(m_entry), exit = slot(m_exit),
                           usualSize = m_usualSize, functionAt = m_function.offset,
                           depthAt = m_depth.offset](const Event& event, Note& note) {
            // One test, since entry or exit cannot be predicted.
            if ((slot(event.type) ^ entry) * (slot(event.type) ^ exit) != 0) [[unlikely]]
                dictation.keepWhole(event, note);
            else if (event.size < usualSize) [[unlikely]]
                fill(event, m_function.integer(event) & INT64_MAX, m_depth.integer(event), note);
            else
                fill(event, load<uint32_t>(event.payload + functionAt),
                     load<uint16_t>(event.payload + depthAt), note);
        });
    }

private:
    struct Known {
        int64_t number = -1;
        uint32_t key = 0;
    };

    [[gnu::always_inline]] void fill(const Event& event, int64_t number, int64_t depth, Note& note)
    {
        const Known& known = m_known[static_cast<uint64_t>(number) % m_known.size()];
        const uint32_t key = known.number == number ? known.key : describe(number, event);
        const bool isExit = event.type != m_entry;
        const uint32_t valueBit = isExit ? CallBits::HasResult : CallBits::HasArguments;
        note.write(UserCall::Entry + isExit, UserCall{event.pid, key, static_cast<uint32_t>(depth),
                                                      event.size > m_valuesOffset ? valueBit : 0});
    }

    [[gnu::noinline, gnu::cold]] uint32_t describe(int64_t number, const Event& event)
    {
        const EventType& type = *m_type;
        const auto [entry, isNew] = m_allKnown.try_emplace(number);
        if (isNew) {
            entry->second = m_calls.m_functions.idOf(
                {number, printable(type.field("func").text(event)),
                 type.field("libcall").integer(event) ? Function::Library : Function::Own,
                 printable(type.field("origin").text(event))});
        }
        m_known[static_cast<uint64_t>(number) % m_known.size()] = {number, entry->second};
        return entry->second;
    }

    UserCalls& m_calls;
    const EventType* m_type = nullptr;
    TypeId m_entry = kGapType;
    TypeId m_exit = kGapType;
    /// From this size on, both fields can be read without a check.
    uint32_t m_usualSize = UINT32_MAX;
    Field m_function;
    Field m_depth;
    uint32_t m_valuesOffset = 0;
    /// The reader's numbers count from 0, so this keeps nearly every call away from the map.
    std::array<Known, 1 << 13> m_known;
    std::unordered_map<int64_t, uint32_t> m_allKnown;
};

std::unique_ptr<NoteTaker> UserCalls::makeNoteTaker()
{
    return std::make_unique<Taker>(*this);
}

} // namespace tracefin::calls
