#include "model/formats/uftrace/event_types.h"

#include "model/base/text.h"
#include "model/formats/uftrace/info.h"

#include <fmt/format.h>

namespace tracefin::uftrace {
namespace {

constexpr uint64_t kWatchedVariable = 100012;

Field textField(std::string name, uint32_t offset = 0)
{
    return {.name = std::move(name),
            .kind = Field::Kind::Text,
            .storage = Field::Storage::ToEnd,
            .offset = offset};
}

} // namespace

EventTypes::EventTypes(Schema& schema, const Callees& callees, const Processes& processes, const Info& info,
                       std::string_view userEvents)
    : m_schema(schema), m_processes(processes)
{
    addCallTypes(callees);
    addBuiltInTypes(info.bigEndian, info.longSize);
    add(typeId(Type::SchedIn), "linux:sched-in");
    add(typeId(Type::SchedOut), "linux:sched-out", {{.name = "preempted", .offset = 0, .size = 1}});
    add(typeId(Type::TaskNew), "linux:task-new");
    add(typeId(Type::TaskExit), "linux:task-exit");
    add(typeId(Type::TaskName), "linux:task-name", {textField("comm")});
    add(typeId(Type::External), "external-data", {textField("msg")});
    add(typeId(Type::OtherEvent), "event", {{.name = "id", .offset = 0}});

    constexpr size_t kMostUserEvents = 0x4000;
    for (size_t count = 0; !userEvents.empty() && count < kMostUserEvents; ++count) {
        std::string_view line = after(takeUntil(userEvents, '\n'), "EVENT: ");
        if (const auto id = parseInteger(takeUntil(line, ' ')))
            add(m_byId[static_cast<uint64_t>(*id)] = typeId(Type::FirstUser, count), std::string(line));
    }
}

void EventTypes::add(TypeId id, std::string name, std::vector<Field> fields)
{
    m_schema.add(id, "uftrace", std::move(name), [fields = std::move(fields)] { return fields; });
}

void EventTypes::addCallTypes(const Callees& callees)
{
    const auto textOf = [&callees](std::string Callee::* member) {
        return [&callees, member](uint64_t number) { return std::string_view(callees[number].*member); };
    };
    std::vector<Field> fields{{.name = "func",
                               .offset = offsetof(CallPayload, callee),
                               .size = 4,
                               .pointee = textOf(&Callee::name)},
                              {.name = "depth", .offset = offsetof(CallPayload, depth), .size = 2},
                              {.name = "libcall", .offset = offsetof(CallPayload, isLibraryCall), .size = 2},
                              {.name = "origin",
                               .offset = offsetof(CallPayload, callee),
                               .size = 4,
                               .pointee = textOf(&Callee::origin)},
                              textField("args", sizeof(CallPayload))};
    add(typeId(Type::Entry), "func_entry", fields);
    fields.back().name = "retval";
    add(typeId(Type::Exit), "func_exit", fields);
}

void EventTypes::addBuiltInTypes(bool bigEndian, uint32_t longSize)
{
    struct Reading {
        uint64_t readId;
        uint64_t diffId;
        std::string name;
        std::vector<std::string> fields;
    };
    const std::vector<Reading> readings{{100001, 100003, "proc/statm", {"vmsize", "vmrss", "shared"}},
                                        {100002, 100004, "page-fault", {"major", "minor"}},
                                        {100005, 100006, "pmu-cycle", {"cycles", "instructions"}},
                                        {100007, 100008, "pmu-cache", {"refers", "misses"}},
                                        {100009, 100010, "pmu-branch", {"branch", "misses"}}};
    const auto addNext = [&](uint64_t id, std::string name, std::vector<Field> fields) {
        const TypeId type = typeId(Type::FirstBuiltIn, m_byId.size());
        add(m_byId[id] = type, std::move(name), std::move(fields));
    };
    for (const Reading& reading : readings) {
        std::vector<Field> fields;
        fields.reserve(reading.fields.size());
        for (uint32_t offset = 0; const std::string& name : reading.fields)
            fields.push_back({.name = name,
                              .offset = std::exchange(offset, offset + 8),
                              .isSigned = true,
                              .bigEndian = bigEndian});
        addNext(reading.readId, "read:" + reading.name, fields);
        addNext(reading.diffId, "diff:" + reading.name, fields);
    }
    addNext(100011, "watch:cpu",
            {{.name = "cpu", .offset = 0, .size = 4, .isSigned = true, .bigEndian = bigEndian}});
    addNext(kWatchedVariable, "watch:var",
            {{.name = "data", .kind = Field::Kind::Array, .storage = Field::Storage::ToEnd, .offset = 0},
             {.name = "address", .offset = 0, .size = longSize, .bigEndian = bigEndian, .isAddress = true}});
}

TypeId EventTypes::ofEvent(uint64_t id) const
{
    const auto found = m_byId.find(id);
    return found == m_byId.end() ? typeId(Type::OtherEvent) : found->second;
}

/// The value follows the address, and is as wide as the variable.
void EventTypes::printVariable(const Event& event, std::string& out) const
{
    const Field& where = m_schema[event.type].field("address");
    const auto address = static_cast<uint64_t>(where.integer(event));
    const Field value{.offset = where.size,
                      .size = std::clamp(event.size - where.size, 1U, 8U),
                      .bigEndian = where.bigEndian};
    const AddressSpace* space = m_processes.spaceAt(event.pid, event.time).first;
    const Module::Symbol* symbol = space ? space->find(address).symbol : nullptr;
    fmt::format_to(std::back_inserter(out), "{}={:#x}",
                   symbol ? std::string(symbol->name) : fmt::format("{:#x}", address),
                   static_cast<uint64_t>(value.integer(event)));
}

void EventTypes::print(const Event& event, std::string& out) const
{
    const EventType& type = m_schema[event.type];
    const auto to = std::back_inserter(out);
    if (event.type == typeId(Type::Entry) || event.type == typeId(Type::Exit)) {
        const std::string_view name = type.fields().front().text(event);
        const std::string_view values = type.fields().back().text(event);
        if (event.type == typeId(Type::Entry))
            fmt::format_to(to, "{}({}) {{", name, values);
        else
            fmt::format_to(to, "}} {}{}{}/* {} */", values.empty() ? "" : "= ", values,
                           values.empty() ? "" : "; ", name);
        return;
    }
    if (event.type == ofEvent(kWatchedVariable))
        return printVariable(event, out);
    for (const char* separator = ""; const Field& field : type.fields()) {
        const bool isRise = type.name().starts_with("diff:") && field.integer(event) >= 0;
        const char* quote = field.kind == Field::Kind::Text ? "\"" : "";
        fmt::format_to(to, "{}{}={}{}{}{}", std::exchange(separator, " "), field.name, isRise ? "+" : quote,
                       toText(field.value(event)), quote, type.name().ends_with("statm") ? "KB" : "");
    }
}

} // namespace tracefin::uftrace
