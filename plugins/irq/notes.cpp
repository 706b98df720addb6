#include "plugins/irq/notes.h"

#include "model/kernel/softirq.h"

namespace tracefin::irq {

class Decoder::Taker final : public NoteTaker {
public:
    explicit Taker(Decoder& decoder) : m_decoder(decoder) {}

    void take(const Dictation& dictation) override
    {
        dictation.forEach([this, layouts = m_decoder.m_layouts.data()](const Event& event, Note& note) {
            const Layout& layout = layouts[slot(event.type)];
            const Role role = layout.role;
            const Kind kind = layout.kind;
            uint32_t key = 0;
            uint32_t source = 0;
            if (event.size >= layout.usualSize) [[likely]]
                source = key = (load<uint32_t>(event.payload + layout.numberAt) & layout.numberMask) |
                               layout.vectorSource;
            if (event.size < layout.usualSize || key > layout.largestUsualKey) [[unlikely]] {
                key = static_cast<uint32_t>(layout.number->integer(event));
                source =
                    role == Exit || role == Switched ? 0 : sourceOf(event, layout, static_cast<int32_t>(key));
            }
            note.write(role, Handler{static_cast<int32_t>(key), source, event.pid});
            note.detail = raw(kind);
        });
    }

private:
    [[gnu::noinline]] uint32_t sourceOf(const Event& event, const Layout& layout, int32_t number)
    {
        if (layout.kind == Kind::Softirq)
            return slot(number) < kSoftirqNames.size() ? static_cast<uint32_t>(number)
                                                       : intern(Kind::Softirq, number, "?");
        std::string_view name = layout.text->text(event);
        if (name.empty() && layout.kind == Kind::Nmi)
            name = m_decoder.m_recording.symbol(static_cast<uint64_t>(layout.text->integer(event)));
        return intern(layout.kind, layout.kind == Kind::Irq ? std::optional<int64_t>(number) : std::nullopt,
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

    /// Several devices may share a line.
    std::map<std::pair<Kind, std::optional<int64_t>>, std::map<std::string, uint32_t, std::less<>>> m_known;
};

Decoder::Decoder(const Recording& recording) : m_recording(recording)
{
    // First of all, so that a softirq's number is its source.
    for (int64_t vector = 0; const std::string_view name : kSoftirqNames)
        m_sources.idOf({Kind::Softirq, vector++, std::string(name)});
    for (const EventType* type : recording.schema.types())
        subscribe(*type);
}

void Decoder::subscribe(const EventType& type)
{
    const std::string& name = type.name();
    const auto add = [&](Role role, Kind kind, const char* number, const char* text,
                         uint32_t vectorSource = 0) {
        addLayout(type.id(), {role, kind, &type.field(number), &type.field(text), vectorSource});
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
        add(role, Kind::Vector, "", "", m_sources.idOf({Kind::Vector, std::nullopt, stem}));
}

void Decoder::addLayout(TypeId type, Layout layout)
{
    const bool needsName = layout.role != Exit && layout.role != Switched && layout.kind != Kind::Softirq;
    if (layout.kind == Kind::Vector || (layout.kind == Kind::Ipi && !needsName)) {
        layout.usualSize = 0;
    } else if (!needsName) {
        layout.usualSize = plainEnd(*layout.number, 4);
        layout.numberAt = layout.number->offset;
        layout.numberMask = UINT32_MAX;
        layout.largestUsualKey = layout.kind == Kind::Softirq ? kSoftirqNames.size() - 1 : UINT32_MAX;
    }
    m_layouts.resize(std::max(m_layouts.size(), slot(type) + 1));
    m_layouts[slot(type)] = layout;
}

std::vector<TypeId> Decoder::types() const
{
    std::vector<TypeId> types;
    for (size_t type = 0; type < m_layouts.size(); ++type) {
        if (m_layouts[type].number)
            types.push_back(static_cast<TypeId>(type));
    }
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
