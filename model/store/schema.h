#pragma once

// The event types of a recording: what tracefs has in events/SYSTEM/NAME/format.
//
// A reader fills the Schema before the load, and nothing changes it afterwards, so any thread may read it.
// Type ids are those of one recording, and differ between kernels and boots. Find a type by its name.

#include "model/store/field.h"

#include <memory>
#include <mutex>

namespace tracefin {

class EventType {
public:
    /// A trace.dat describes over a thousand types and uses a few, so fields are parsed on first use.
    using FieldSource = std::function<std::vector<Field>()>;

    EventType(TypeId id, std::string system, std::string name, FieldSource fields);

    TypeId id() const { return m_id; }
    const std::string& system() const { return m_system; }
    const std::string& name() const { return m_name; }
    /// Whether a glob such as "irq_*", "sched:sched_switch" or "sched/*" names this type.
    bool matches(std::string_view pattern) const;

    /// The type's own fields, without the common ones.
    const std::vector<Field>& fields() const;
    const Field* find(std::string_view name) const;
    /// The field, or one that is absent from every event.
    const Field& field(std::string_view name) const;

private:
    TypeId m_id;
    std::string m_system;
    std::string m_name;
    FieldSource m_source;
    mutable std::once_flag m_parsed;
    mutable std::vector<Field> m_fields;
};

/// The event types of one recording.
class Schema {
public:
    /// The first type with an id stays.
    void add(TypeId id, std::string system, std::string name, EventType::FieldSource fields);

    bool has(TypeId id) const { return slot(id) < m_byId.size() && m_byId[slot(id)]; }
    /// A type named "unknown" stands for ids that the recording does not describe.
    const EventType& operator[](TypeId id) const;
    const EventType* find(std::string_view name) const;
    const std::vector<const EventType*>& types() const { return m_types; }

private:
    std::vector<std::unique_ptr<EventType>> m_byId;
    std::vector<const EventType*> m_types;
};

} // namespace tracefin
