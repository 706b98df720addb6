#pragma once

#include "model/formats/uftrace/callees.h"
#include "model/store/schema.h"

namespace tracefin::uftrace {

/// Ours start above any of the kernel's, with which they share a schema.
enum class Type : uint16_t {
    Entry = 0x4000,
    Exit,
    SchedIn,
    SchedOut,
    TaskNew,
    TaskExit,
    TaskName,
    External,
    OtherEvent,
    FirstBuiltIn,
    FirstUser = FirstBuiltIn + 64,
};

constexpr TypeId typeId(Type type, uint64_t offset = 0)
{
    return static_cast<TypeId>(raw(type) + offset);
}

/// The payload of an entry or exit. The text of the arguments or the result follows it.
struct CallPayload {
    uint32_t callee = 0;
    uint16_t depth = 0;
    uint16_t isLibraryCall = 0;
};

/// Describes the events that uftrace itself records.
class EventTypes {
public:
    /// `userEvents` is the text of events.txt.
    EventTypes(Schema& schema, const Callees& callees, const Processes& processes, const Info& info,
               std::string_view userEvents);

    /// The type of an event record with this id.
    TypeId ofEvent(uint64_t id) const;
    static bool isOurs(TypeId type) { return type >= typeId(Type::Entry); }
    void print(const Event& event, std::string& out) const;

private:
    void addCallTypes(const Callees& callees);
    void addBuiltInTypes(bool bigEndian, uint32_t longSize);
    void printVariable(const Event& event, std::string& out) const;
    void add(TypeId id, std::string name, std::vector<Field> fields = {});

    Schema& m_schema;
    const Processes& m_processes;
    std::map<uint64_t, TypeId> m_byId;
};

} // namespace tracefin::uftrace
