// notes.cpp decodes the events of interrupts, each CPU's Nesting pairs them, and presentation.cpp shows them.

#include "plugins/irq/nesting.h"
#include "plugins/irq/presentation.h"

#include <deque>

namespace tracefin {
namespace {

using namespace irq;

class IrqAnalysis final : public NoteAnalysis {
public:
    explicit IrqAnalysis(const Recording& recording) : m_decoder(recording)
    {
        std::map<Cpu, Nesting*> byCpu;
        for (const StreamInfo& stream : recording.streams) {
            if (stream.cpu && !byCpu.contains(*stream.cpu))
                byCpu[*stream.cpu] = &m_nestings.emplace_back(*m_interrupts, m_sources, *stream.cpu);
            m_byStream.push_back(stream.cpu ? byCpu[*stream.cpu] : nullptr);
        }
    }

    Subscription subscription() const override { return {m_decoder.types(), Subscription::Order::Stream}; }
    std::unique_ptr<NoteTaker> makeNoteTaker() override { return m_decoder.makeNoteTaker(); }

    void follow(std::span<const Note> notes) override
    {
        while (!notes.empty()) {
            Nesting* nesting = m_byStream[slot(notes.front().stream)];
            notes = notes.subspan(nesting ? nesting->follow(notes) : 1);
        }
    }

    Results finish(const Document& document) override
    {
        for (Nesting& nesting : m_nestings)
            nesting.seal();
        return present(m_interrupts, document);
    }

private:
    std::shared_ptr<Interrupts> m_interrupts = std::make_shared<Interrupts>();
    Decoder m_decoder;
    SourceIndex m_sources{m_decoder, m_interrupts->sources};
    std::deque<Nesting> m_nestings;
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
            .start = [](const Recording& recording) { return std::make_unique<IrqAnalysis>(recording); }};
}

} // namespace tracefin
