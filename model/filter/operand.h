#pragma once

// What the name of a field means, for filters and rules alike: one of the event's own fields, an element such
// as args[0], or one of those that every event has. A name is looked up once for each type of event, never
// for each event.

#include "model/store/recording.h"

namespace tracefin {

/// Where the fields come from that every event has.
struct FieldContext {
    const Recording& recording;
    /// Document::taskName. Without it, names come from the recording's list of tasks alone.
    std::function<std::string_view(Pid, Timestamp)> taskName;
};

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

/// Reads one field from the events of one type.
class Operand {
public:
    enum class Source : uint8_t {
        Cpu,
        Pid,
        Comm,
        Event,
        Time,
        Flags,
        PreemptCount,
        Integer,
        Other,
        Element,
        Instance
    };

    /// Empty if the type has no such field.
    static std::optional<Operand> find(const FieldContext& context, const EventType& type,
                                       const std::string& name);
    /// Throws MissingField.
    Operand(const FieldContext& context, const EventType& type, const std::string& name);

    /// Equal for equal values, and cheaper than they are.
    uint64_t identity(const Event& event) const
    {
        return m_source == Source::Integer ? static_cast<uint64_t>(m_field->integer(event, kAbsent))
                                           : anyIdentity(event);
    }
    Value value(const Event& event) const;
    /// NaN if it is no number.
    double number(const Event& event) const;
    /// Null unless it is one of the type's own.
    const Field* field() const { return m_field; }

    Source source() const { return m_source; }
    /// For Source::Comm.
    std::string_view taskName(const Event& event) const;

    /// The fields that every event has.
    static std::vector<std::string> commonNames();
    static std::vector<std::string> namesFor(const EventType& type);

private:
    /// The identity of a field that the event lacks, which must not pair with 0.
    static constexpr int64_t kAbsent = INT64_MIN;

    Operand(const FieldContext& context, Source source, const Field* field, size_t element = 0);
    uint64_t anyIdentity(const Event& event) const;

    std::function<std::string_view(Pid, Timestamp)> m_taskName;
    const Recording* m_recording;
    const Field* m_field;
    Source m_source;
    size_t m_element;
};

} // namespace tracefin
