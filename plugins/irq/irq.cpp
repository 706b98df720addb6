// Decodes the events of interrupts, softirqs, x86 vectors, IPIs and NMIs.

#include "model/kernel/softirq.h"
#include "plugins/irq/nesting.h"
#include "plugins/irq/presentation.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

using namespace irq;

class IrqAnalysis final : public Analysis {
public:
    explicit IrqAnalysis(const Recording& recording) : m_recording(recording)
    {
        for (const EventType* type : recording.schema.types())
            subscribe(*type);
        std::map<Cpu, Nesting*> byCpu;
        for (const StreamInfo& stream : recording.streams) {
            if (stream.cpu && !byCpu.contains(*stream.cpu))
                byCpu[*stream.cpu] = &m_nestings.emplace_back(*m_interrupts, *stream.cpu);
            m_byStream.push_back(stream.cpu ? byCpu[*stream.cpu] : nullptr);
        }
    }

    Subscription subscription() const override { return {m_types, Subscription::Order::Stream}; }

    void consume(std::span<const Event* const> events) override
    {
        for (const Event* event : events) {
            Nesting* nesting = m_byStream[slot(event->stream)];
            if (nesting && event->type == kGapType)
                nesting->loseEvents();
            else if (nesting)
                handle(*event, m_decoders[slot(event->type)], *nesting);
        }
    }

    Results finish(const Document& document) override
    {
        for (Nesting& nesting : m_nestings)
            nesting.seal();
        return present(m_interrupts, document);
    }

private:
    enum class Role : uint8_t { Entry, Exit, Raise, Whole, Switch };
    struct Decoder {
        Role role = Role::Entry;
        Kind kind = Kind::Irq;
        const Field* number = nullptr;
        const Field* text = nullptr;
        /// An x86 vector has an event type to itself.
        std::string vectorName;
        int64_t vectorKey = 0;
        std::optional<size_t> vectorSource;
    };

    void subscribe(const EventType& type)
    {
        const std::string& name = type.name();
        const auto add = [&](Role role, Kind kind, const char* number, const char* text) -> Decoder& {
            m_types.push_back(type.id());
            m_decoders.resize(std::max(m_decoders.size(), slot(type.id()) + 1));
            return m_decoders[slot(type.id())] = {role, kind, &type.field(number), &type.field(text)};
        };
        const Role role = name.ends_with("_entry")  ? Role::Entry
                          : name.ends_with("_exit") ? Role::Exit
                                                    : Role::Raise;
        const std::string stem = name.substr(0, name.rfind('_'));
        if (name == "sched_switch") {
            add(Role::Switch, Kind::Irq, "next_pid", "");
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
            Decoder& decoder = add(role, Kind::Vector, "", "");
            decoder.vectorName = stem;
            decoder.vectorKey = static_cast<int64_t>(std::hash<std::string>()(stem));
        }
    }

    void handle(const Event& event, Decoder& decoder, Nesting& nesting)
    {
        if (decoder.role == Role::Switch) {
            if (nesting.caresForSwitches())
                nesting.switchTasks(event.time, event.pid, static_cast<Pid>(decoder.number->integer(event)));
            return;
        }
        const int64_t number = decoder.number->integer(event, decoder.vectorKey);
        if (decoder.role == Role::Exit)
            nesting.leave(event.time, decoder.kind, number);
        else if (decoder.role == Role::Entry)
            nesting.enter(event.time, sourceOf(event, decoder, number), number);
        else if (decoder.role == Role::Raise)
            nesting.raise(event.time, sourceOf(event, decoder, number));
        else
            nesting.add({event.time - std::clamp(Duration(number), 0ns, Duration(10s)), event.time},
                        sourceOf(event, decoder, 0));
    }

    size_t sourceOf(const Event& event, Decoder& decoder, int64_t number)
    {
        if (decoder.kind == Kind::Vector) {
            if (!decoder.vectorSource)
                decoder.vectorSource = intern(Kind::Vector, std::nullopt, decoder.vectorName);
            return *decoder.vectorSource;
        }
        if (decoder.kind == Kind::Softirq)
            return intern(Kind::Softirq, number,
                          static_cast<size_t>(number) < kSoftirqNames.size()
                              ? kSoftirqNames[static_cast<size_t>(number)]
                              : "?");
        std::string_view name = decoder.text->text(event);
        if (name.empty() && decoder.kind == Kind::Nmi)
            name = m_recording.symbol(static_cast<uint64_t>(decoder.text->integer(event)));
        return intern(decoder.kind, decoder.kind == Kind::Irq ? std::optional(number) : std::nullopt,
                      name.empty() ? decoder.kind == Kind::Ipi ? "IPI" : "handler" : name);
    }

    size_t intern(Kind kind, std::optional<int64_t> number, std::string_view name)
    {
        auto& sources = m_interrupts->sources;
        auto& sharers = m_sourceIndex[{kind, number}];
        if (const auto found = sharers.find(name); found != sharers.end())
            return found->second;
        sources.push_back({kind, std::string(name), number});
        return sharers[std::string(name)] = sources.size() - 1;
    }

    const Recording& m_recording;
    std::shared_ptr<Interrupts> m_interrupts = std::make_shared<Interrupts>();
    std::vector<TypeId> m_types;
    std::vector<Decoder> m_decoders;
    std::deque<Nesting> m_nestings;
    std::vector<Nesting*> m_byStream;
    /// Several devices may share a line.
    std::map<std::pair<Kind, std::optional<int64_t>>, std::map<std::string, size_t, std::less<>>>
        m_sourceIndex;
};

} // namespace

Plugin irqPlugin()
{
    return {.name = "irq",
            .description = "Interrupts, softirqs, IPIs and NMIs under each CPU",
            .needs = {"sched"},
            .tables = {irqsTable()},
            .runsDuringLoad = true,
            .start = [](const Recording& recording) { return std::make_unique<IrqAnalysis>(recording); }};
}

} // namespace tracefin
