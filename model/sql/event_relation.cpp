#include "model/sql/event_walk.h"

#include <fmt/core.h>

namespace tracefin::sql {
namespace {

using Role = Relation::Role;

/// What any event has.
enum class Common : uint8_t { Time, Cpu, Pid, Comm, Name, Info, Flags, Instance, None };

struct EventColumn {
    Relation::Column column;
    Common common = Common::None;
    const Field* field = nullptr;
};

bool isByteArray(const Field& field)
{
    return field.elementSize == 1 && field.kind != Field::Kind::Integer && field.kind != Field::Kind::Text;
}

std::vector<EventColumn> columnsOf(const EventType* type)
{
    std::vector<EventColumn> columns{{{"ts_ns", "INTEGER", Role::Time}, Common::Time},
                                     {{"cpu", "INTEGER", Role::Cpu}, Common::Cpu},
                                     {{"common_pid", "INTEGER", Role::Pid, !type}, Common::Pid}};
    if (!type)
        columns.insert(columns.end(), {{{"pid", "INTEGER", Role::Pid}, Common::Pid},
                                       {{"comm", "TEXT"}, Common::Comm},
                                       {{"event", "TEXT", Role::Event}, Common::Name},
                                       {{"info", "TEXT"}, Common::Info}});
    columns.insert(columns.end(), {{{"common_comm", "TEXT", Role::None, true}, Common::Comm},
                                   {{"common_flags", "TEXT", Role::None, true}, Common::Flags},
                                   {{"common_info", "TEXT", Role::None, true}, Common::Info},
                                   {{"common_instance", "TEXT", Role::None, true}, Common::Instance}});
    if (!type)
        return columns;
    std::set<std::string> names;
    for (const EventColumn& each : columns)
        names.insert(each.column.name);
    for (const Field& field : type->fields()) {
        std::string name = field.name;
        while (name.empty() || !names.insert(foldedName(name)).second)
            name.insert(0, "own_");
        const bool isNumber = field.kind == Field::Kind::Integer && !field.pointee;
        columns.push_back({{name, isNumber                          ? "INTEGER"
                                  : field.kind == Field::Kind::Text ? "TEXT"
                                                                    : ""},
                           Common::None,
                           &field});
    }
    return columns;
}

/// Merges the walks of the streams, in the one order of the trace.
class EventCursor final : public Cursor {
public:
    EventCursor(const Source& source, const EventType* type)
        : m_source(source),
          m_trace(source.document.trace()),
          m_type(type),
          m_columns(columnsOf(type)),
          m_types(m_trace.typeCounts().empty() ? 0 : slot(m_trace.typeCounts().rbegin()->first) + 1)
    {
        for (size_t stream = 0; stream < m_trace.streams().size(); ++stream)
            m_walks.emplace_back(source, static_cast<StreamId>(stream), m_limits, m_types);
    }

    void seek(const Limits& limits) override
    {
        m_limits = limits;
        if (!m_type) {
            for (const auto& [type, count] : m_trace.typeCounts())
                m_types[slot(type)] =
                    !limits.events || limits.events->contains(m_trace.schema()[type].name());
        } else if (slot(m_type->id()) < m_types.size()) {
            m_types[slot(m_type->id())] = 1;
        }
        m_waiting.clear();
        m_current = nullptr;
        for (EventWalk& walk : m_walks) {
            const auto cpu = m_trace.cpuOf(walk.stream());
            if (limits.cpus && (!cpu || !limits.cpus->contains(raw(*cpu))))
                continue;
            walk.restart();
            if (walk.next())
                m_waiting.push_back(turnOf(walk));
        }
        std::ranges::make_heap(m_waiting, std::greater());
    }

    bool next() override
    {
        m_event.reset();
        if (m_current && m_current->next()) {
            if (m_limits.order == Limits::Order::Any || m_waiting.empty())
                return true;
            const Turn turn = turnOf(*m_current);
            if (turn < m_waiting.front())
                return true;
            m_waiting.push_back(turn);
            std::ranges::push_heap(m_waiting, std::greater());
        }
        if (m_waiting.empty())
            return false;
        std::ranges::pop_heap(m_waiting, std::greater());
        m_current = &m_walks[static_cast<uint16_t>(std::abs(m_waiting.back().second))];
        m_waiting.pop_back();
        m_source.progress.report(static_cast<size_t>(nanos(time() - m_trace.range().start)),
                                 static_cast<size_t>(nanos(m_trace.range().length())));
        return true;
    }

    Cell cell(size_t column) override
    {
        const EventColumn& wanted = m_columns[column];
        const Block& block = m_current->block();
        const size_t index = m_current->index();
        const StreamInfo& stream = m_trace.recording().streams[slot(m_current->stream())];
        switch (wanted.common) {
        case Common::Time:
            return nanos(time());
        case Common::Cpu:
            return stream.cpu ? Cell(int64_t{raw(*stream.cpu)}) : Cell();
        case Common::Pid:
            return int64_t{raw(block.pid(index))};
        case Common::Comm:
            return m_source.document.taskName(block.pid(index), time());
        case Common::Name:
            return std::string_view(m_trace.schema()[block.type(index)].name());
        case Common::Instance:
            return std::string_view(stream.instance);
        case Common::Flags:
            return std::string_view(m_text = flagLetters(event()));
        case Common::Info:
            m_text.clear();
            m_trace.recording().print(event(), m_text);
            return std::string_view(m_text);
        default:
            return cellOfField(*wanted.field, event());
        }
    }

    int64_t rowId() const override
    {
        return (m_current->block().position + static_cast<int64_t>(m_current->index())) << 16 |
               raw(m_current->stream());
    }

private:
    /// Time, then tie and stream; all negated when going backward.
    using Turn = std::pair<int64_t, int64_t>;

    Turn turnOf(const EventWalk& walk) const
    {
        const int64_t sign = m_limits.order == Limits::Order::Backward ? -1 : 1;
        return {sign * nanos(walk.block().time(walk.index())),
                sign * (int64_t{walk.block().tie(walk.index())} << 16 | raw(walk.stream()))};
    }

    Timestamp time() const { return m_current->block().time(m_current->index()); }

    const Event& event()
    {
        if (!m_event)
            m_event = m_current->event();
        return *m_event;
    }

    Cell cellOfField(const Field& field, const Event& event)
    {
        if (!field.isIn(event))
            return {};
        if (field.kind == Field::Kind::Integer && !field.pointee)
            return field.integer(event);
        if (field.kind == Field::Kind::Text)
            return field.text(event);
        const Value value = field.value(event);
        return isByteArray(field) && std::holds_alternative<NumberList>(value) ? field.bytes(event)
                                                                               : cellOf(value, m_text);
    }

    const Source& m_source;
    const Trace& m_trace;
    const EventType* m_type;
    std::vector<EventColumn> m_columns;
    Limits m_limits;
    std::vector<uint8_t> m_types;
    std::vector<EventWalk> m_walks;

    std::vector<Turn> m_waiting;
    EventWalk* m_current = nullptr;
    std::optional<Event> m_event;
    std::string m_text;
};

} // namespace

Relation eventRelation(const Trace& trace, const EventType* type)
{
    const auto counted = type ? trace.typeCounts().find(type->id()) : trace.typeCounts().end();
    return {.name = type ? type->name() : "events",
            .description = type ? fmt::format("an event {}", type->name()) : "an event of any type",
            .rowCount = !type                                 ? trace.eventCount()
                        : counted == trace.typeCounts().end() ? 0
                                                              : counted->second,
            .columns =
                [type] {
                    std::vector<Relation::Column> columns;
                    std::ranges::transform(columnsOf(type), std::back_inserter(columns),
                                           &EventColumn::column);
                    return columns;
                },
            .open = [type](const Source& source) { return std::make_unique<EventCursor>(source, type); }};
}

} // namespace tracefin::sql
