#include "plugins/irq/notes.h"

#include "model/kernel/softirq.h"
#include "model/store/field_reader.h"

namespace tracefin::irq {

class Decoder::Taker final : public NoteTaker {
public:
    explicit Taker(Decoder& decoder) : m_decoder(decoder)
    {
        for (int64_t vector = 0; const std::string_view name : kSoftirqNames)
            m_softirqs.push_back(intern(Kind::Softirq, vector++, name));
    }

    void take(const Dictation& dictation) override
    {
        const Layout layout = m_decoder.m_layouts.at(dictation.type);
        const auto takeEach = [&](const auto& bodyOf) {
            dictation.forEach([&](const Event& event, Note& note) {
                note.write(layout.role, bodyOf(event));
                note.detail = raw(layout.kind);
            });
        };
        if (layout.kind == Kind::Vector)
            return takeEach(
                [&](const Event& /*event*/) { return Handler{layout.vectorSource, layout.vectorSource}; });
        withReaders({layout.number, 1}, dictation.smallestSize, [&](const auto& readers) {
            const auto reader = readers.front();
            if (layout.role == Switched)
                return takeEach(
                    [&](const Event& event) { return Switch{event.pid, Pid{reader.number(event)}}; });
            takeEach([&](const Event& event) {
                const int32_t number = reader.number(event);
                return Handler{number, layout.role == Exit ? 0 : sourceOf(event, layout, number)};
            });
        });
    }

private:
    uint32_t sourceOf(const Event& event, const Layout& layout, int64_t number)
    {
        if (layout.kind == Kind::Softirq) {
            return static_cast<size_t>(number) < m_softirqs.size() ? m_softirqs[static_cast<size_t>(number)]
                                                                   : intern(Kind::Softirq, number, "?");
        }
        std::string_view name = layout.text->text(event);
        if (name.empty() && layout.kind == Kind::Nmi)
            name = m_decoder.m_recording.symbol(static_cast<uint64_t>(layout.text->integer(event)));
        return intern(layout.kind, layout.kind == Kind::Irq ? std::optional(number) : std::nullopt,
                      name.empty() ? layout.kind == Kind::Ipi ? "IPI" : "handler" : name);
    }

    uint32_t intern(Kind kind, std::optional<int64_t> number, std::string_view name)
    {
        auto& sharers = m_known[{kind, number}];
        if (const auto found = sharers.find(name); found != sharers.end())
            return found->second;
        return sharers[std::string(name)] = m_decoder.m_sources.idOf({kind, number, std::string(name)});
    }

    Decoder& m_decoder;
    std::vector<uint32_t> m_softirqs;
    /// Several devices may share a line.
    std::map<std::pair<Kind, std::optional<int64_t>>, std::map<std::string, uint32_t, std::less<>>> m_known;
};

Decoder::Decoder(const Recording& recording) : m_recording(recording)
{
    for (const EventType* type : recording.schema.types())
        subscribe(*type);
}

void Decoder::subscribe(const EventType& type)
{
    const std::string& name = type.name();
    const auto add = [&](Role role, Kind kind, const char* number, const char* text) -> Layout& {
        return m_layouts[type.id()] = {role, kind, &type.field(number), &type.field(text)};
    };
    const Role role = name.ends_with("_entry") ? Entry : name.ends_with("_exit") ? Exit : Raise;
    const std::string stem = name.substr(0, name.rfind('_'));
    if (name == "sched_switch")
        add(Switched, Kind::Irq, "next_pid", "");
    else if (name == "nmi_handler")
        add(Whole, Kind::Nmi, "delta_ns", "handler");
    else if (name == "softirq_raise" || (role != Raise && stem == "softirq"))
        add(role, Kind::Softirq, "vec", "");
    else if (role == Raise)
        return;
    else if (stem == "irq_handler")
        add(role, Kind::Irq, "irq", "name");
    else if (stem == "ipi")
        add(role, Kind::Ipi, "", "reason");
    else if (type.system() == "irq_vectors" || (type.system().empty() && type.find("vector")))
        add(role, Kind::Vector, "", "").vectorSource = m_sources.idOf({Kind::Vector, std::nullopt, stem});
}

std::vector<TypeId> Decoder::types() const
{
    std::vector<TypeId> types;
    for (const auto& [type, layout] : m_layouts)
        types.push_back(type);
    return types;
}

std::unique_ptr<NoteTaker> Decoder::makeNoteTaker()
{
    return std::make_unique<Taker>(*this);
}

Source Decoder::source(uint32_t id) const
{
    const auto& [kind, number, name] = m_sources[id];
    return {kind, name, number};
}

} // namespace tracefin::irq
