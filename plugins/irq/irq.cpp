// decoder.cpp reads the events of interrupts, each CPU's Nesting pairs them, and presentation.cpp shows them.

#include "plugins/irq/nesting.h"
#include "plugins/irq/presentation.h"
#include "plugins/shared/cache_records.h"

namespace tracefin {
namespace {

/// The kernel says no more of a handler than its name: TIMER, local_timer, arch_timer, "i.MX Timer Tick",
/// twd.
bool namesTimer(const std::string& name)
{
    return name == "twd" || name.starts_with("mct_tick") || strcasestr(name.c_str(), "timer") ||
           strcasestr(name.c_str(), "clockevent");
}

using namespace irq;
using SavedInterrupts = Saveable<Interrupts, present>;

class IrqAnalysis final : public Analysis {
public:
    explicit IrqAnalysis(const Recording& recording) : m_decoder(recording)
    {
        for (const StreamInfo& stream : recording.streams) {
            m_byStream.push_back(
                stream.cpu ? &m_nestings.try_emplace(*stream.cpu, m_decoder, m_sources, m_interrupts->arena)
                                  .first->second
                           : nullptr);
        }
    }

    Subscription subscription() const override { return {m_decoder.types(), Subscription::Order::PerStream}; }

    void consume(std::span<const Event* const> events) override
    {
        if (Nesting* nesting = m_byStream[slot(events.front()->stream)])
            nesting->follow(events);
    }

    Results finish(const Document& document) override
    {
        for (auto& [cpu, nesting] : m_nestings) {
            if (auto tracks = nesting.finish())
                m_interrupts->cpus[cpu] = std::move(*tracks);
        }
        for (uint32_t source = 0; source < m_sources.size(); ++source)
            m_interrupts->sources.emplace_back(m_sources[source]).isTimer =
                namesTimer(m_sources[source].name);
        return SavedInterrupts::resultsOf(m_interrupts, document);
    }

private:
    std::shared_ptr<Interrupts> m_interrupts = std::make_shared<Interrupts>();
    Decoder m_decoder;
    Sources m_sources;
    std::map<Cpu, Nesting> m_nestings;
    std::vector<Nesting*> m_byStream;
};

} // namespace

Plugin irqPlugin()
{
    return {.name = "irq",
            .description = "Interrupts, softirqs, IPIs and NMIs under each CPU",
            .needs = {"sched"},
            .tables = {irqsTable()},
            .runsDuringLoad = true,
            .start = [](const Recording& recording) { return std::make_unique<IrqAnalysis>(recording); },
            .restore = SavedInterrupts::restore};
}

} // namespace tracefin
