#pragma once

#include "model/store/recording.h"

namespace tracefin::rules {

/// Thrown while a rule is bound to an event type that lacks a field.
struct MissingField {
    std::string name;
};

/// Folds a number into a 64-bit digest, which stands for the numbers. One number alone never collides.
constexpr uint64_t mixed(uint64_t digest, uint64_t number)
{
    digest = (digest ^ number) * 0x9e3779b97f4a7c15;
    digest = (digest ^ digest >> 32) * 0xd6e8feb86659fd93;
    return digest ^ digest >> 32;
}

/// Reads what a rule calls a field from the events of one type: one of its own, an element as in `args[0]`,
/// or one that every event has.
class Operand {
public:
    /// Throws MissingField.
    Operand(const Recording& recording, const EventType& type, const std::string& name);

    /// Equal for equal values, and cheaper than they are.
    uint64_t identity(const Event& event) const
    {
        return m_source == Source::Integer ? static_cast<uint64_t>(m_field->integer(event))
                                           : anyIdentity(event);
    }
    Value value(const Event& event) const;
    /// NaN if it is no number.
    double number(const Event& event) const;
    /// Null unless it is one of the type's own.
    const Field* field() const { return m_field; }

    static std::vector<std::string> namesFor(const EventType& type);

private:
    enum class Source : uint8_t { Cpu, Pid, Comm, Event, Integer, Other, Element };

    uint64_t anyIdentity(const Event& event) const;

    const Recording* m_recording;
    const Field* m_field;
    Source m_source = Source::Other;
    size_t m_element = 0;
};

} // namespace tracefin::rules
