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
        }
    }

    void take(const Dictation& dictation) override
    {
        if (isCall(dictation.type))
            dictation.forEach([this](const Event& event, Note& note) {
                fill(event, m_function.integer(event), m_depth.integer(event), note);
            });
        else
            dictation.keepWhole();
    }

    bool takeAll(std::span<const TypeId> types, std::span<const Event> events, uint32_t smallestSize,
                 Note* notes) override
    {
        const auto isPlain = [&](const Field& field, uint32_t size) {
            return field.kind == Field::Kind::Integer && field.size == size && !field.isSigned &&
                   !field.bigEndian && field.offset + size <= smallestSize;
        };
        if (!std::ranges::all_of(types, [this](TypeId type) { return isCall(type); }) ||
            !isPlain(m_function, 4) || !isPlain(m_depth, 2))
            return false;
        const size_t functionAt = m_function.offset;
        const size_t depthAt = m_depth.offset;
        for (const Event& event : events) {
            claim(notes + 32);
            const auto function = load<uint32_t>(event.payload + functionAt);
            const auto depth = load<uint16_t>(event.payload + depthAt);
            notes->headFrom(event);
            fill(event, function, depth, *notes++);
        }
        return true;
    }

private:
    struct Known {
        int64_t number = -1;
        uint32_t key = 0;
    };

    [[gnu::always_inline]] void fill(const Event& event, int64_t function, int64_t depth, Note& note)
    {
        const int64_t number = function & INT64_MAX;
        const Known& known = m_known[static_cast<uint64_t>(number) % m_known.size()];
        const uint32_t key = known.number == number ? known.key : describe(number, event);
        const bool isExit = event.type != m_entry;
        const uint32_t valueBit = isExit ? CallBits::HasResult : CallBits::HasArguments;
        note.write(UserCall::Entry + isExit, UserCall{event.pid, key, static_cast<uint32_t>(depth),
                                                      event.size > m_valuesOffset ? valueBit : 0});
    }

    bool isCall(TypeId type) const
    {
        return (m_calls.m_entry && type == m_calls.m_entry->id()) ||
               (m_calls.m_exit && type == m_calls.m_exit->id());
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
    TypeId m_entry{};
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
