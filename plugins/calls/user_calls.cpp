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
            if (m_function.size == 4 && m_depth.size == 2 && slot(m_exit) == slot(m_entry) + 1)
                m_usualSize = std::max(plainEnd(m_function, 4), plainEnd(m_depth, 2));
        }
    }

    void take(const Dictation& dictation) override
    {
        // Copies, which no store to a note can change.
        dictation.forEach([this, &dictation, entry = slot(m_entry), usualSize = m_usualSize,
                           valuesAt = m_valuesOffset, functionAt = size_t{m_function.offset},
                           depthAt = size_t{m_depth.offset}](const Event& event, Note& note) {
            const size_t isExit = slot(event.type) - entry;
            if (isExit > 1 || event.size < usualSize || event.size > valuesAt) [[unlikely]]
                return takeAny(dictation, event, note);
            const uint32_t key = keyOf(load<uint32_t>(event.payload + functionAt), event);
            note.write(static_cast<uint8_t>(UserCall::Entry + isExit),
                       UserCall{event.pid, key, load<uint16_t>(event.payload + depthAt)});
        });
    }

private:
    struct Known {
        int64_t number = -1;
        uint32_t key = 0;
    };

    uint32_t keyOf(int64_t number, const Event& event)
    {
        const Known& known = m_known[static_cast<uint64_t>(number) % m_known.size()];
        return known.number == number ? known.key : describe(number, event);
    }

    [[gnu::noinline]] void takeAny(const Dictation& dictation, const Event& event, Note& note)
    {
        if (event.type != m_entry && event.type != m_exit)
            return dictation.keepWhole(event, note);
        const bool isExit = event.type == m_exit;
        const uint32_t valueBit = isExit ? CallBits::HasResult : CallBits::HasArguments;
        note.write(isExit ? UserCall::Exit : UserCall::Entry,
                   UserCall{event.pid, keyOf(m_function.integer(event) & INT64_MAX, event),
                            static_cast<uint32_t>(m_depth.integer(event)),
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
    /// From this size on, both fields can be read without a check. It also needs the exit's type to follow
    /// the entry's.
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
