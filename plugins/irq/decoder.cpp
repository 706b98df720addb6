#include "plugins/irq/decoder.h"

#include "model/plugin/notes.h"

namespace tracefin::irq {

Decoder::Decoder(const Recording& recording) : m_recording(recording)
{
    for (const EventType* type : recording.schema.types())
        subscribe(*type);
    for (const TypeId type : m_types) {
        Layout& entry = m_layouts[slot(type)];
        const auto exit = std::ranges::find_if(m_types, [&](TypeId other) {
            const Layout& each = m_layouts[slot(other)];
            return each.role == Role::Exit && each.kind == entry.kind && each.vectorKey == entry.vectorKey;
        });
        if (entry.role == Role::Entry && exit != m_types.end())
            entry.exitType = *exit;
    }
}

void Decoder::subscribe(const EventType& type)
{
    const std::string& name = type.name();
    const auto add = [&](Role role, Kind kind, const char* number, const char* text) {
        addLayout(type.id(),
                  {.role = role, .kind = kind, .number = &type.field(number), .text = &type.field(text)});
    };
    const Role role = name.ends_with("_entry")  ? Role::Entry
                      : name.ends_with("_exit") ? Role::Exit
                                                : Role::Raise;
    const std::string stem = name.substr(0, name.rfind('_'));
    if (name == "sched_switch") {
        add(Role::Switch, Kind::Irq, "next_pid", "");
        m_switchType = type.id();
    } else if (name == "nmi_handler") {
        add(Role::Whole, Kind::Nmi, "delta_ns", "handler");
    } else if (name == "softirq_raise" || (role != Role::Raise && stem == "softirq")) {
        add(role, Kind::Softirq, "vec", "");
    } else if (role == Role::Raise) {
        return;
    } else if (stem == "irq_handler") {
        add(role, Kind::Irq, "irq", "name");
    } else if (stem == "ipi") {
        add(role, Kind::Ipi, "", "reason");
    } else if (type.system() == "irq_vectors" || (type.system().empty() && type.find("vector"))) {
        add(role, Kind::Vector, "", "");
        const auto vector = static_cast<size_t>(std::ranges::find(m_vectors, stem) - m_vectors.begin());
        if (vector == m_vectors.size())
            m_vectors.push_back(stem);
        m_layouts[slot(type.id())].vectorKey = static_cast<int32_t>(kSoftirqNames.size() + vector);
    }
}

void Decoder::addLayout(TypeId type, Layout layout)
{
    layout.usualSize = plainEnd(*layout.number, 4);
    layout.keyAt = layout.number->offset;
    m_types.push_back(type);
    m_layouts.resize(std::max(m_layouts.size(), slot(type) + 1));
    m_layouts[slot(type)] = layout;
}

Decoder::Identity Decoder::identify(const Event& event) const
{
    const Layout& layout = m_layouts[slot(event.type)];
    const int32_t key = layout.keyOf(event);
    if (layout.kind == Kind::Softirq)
        return {layout.kind, key, slot(key) < kSoftirqNames.size() ? kSoftirqNames[slot(key)] : "?"};
    if (layout.kind == Kind::Vector)
        return {layout.kind, std::nullopt, m_vectors[slot(key) - kSoftirqNames.size()]};
    std::string_view name = layout.text->text(event);
    if (name.empty() && layout.kind == Kind::Nmi)
        name = m_recording.symbol(static_cast<uint64_t>(layout.text->integer(event)));
    if (name.empty())
        name = layout.kind == Kind::Ipi ? "IPI" : "handler";
    return {layout.kind, layout.kind == Kind::Irq ? std::optional<int64_t>(key) : std::nullopt, name};
}

} // namespace tracefin::irq
