// A NoteAnalysis in the words of release 1. It counts each CPU's switches, and gives each thread two layers
// without a kind: a state and a slice.

#include "model/plugin/entry_point.h"
#include "model/plugin/notes.h"

using namespace tracefin;

class Taker final : public NoteTaker {
public:
    explicit Taker(const Recording& recording) : m_recording(recording) {}

    void take(const Dictation& dictation) override
    {
        dictation.forEach([&](const Event& event, Note& note) {
            note.write(1, *m_recording.streams[slot(event.stream)].cpu);
        });
    }

private:
    const Recording& m_recording;
};

struct Legend final : SpanLegend {
    Look look(uint32_t label) const override { return {label == 0 ? Ink::Blocked : Ink::Keyed}; }
    std::string caption(const Span& span) const override
    {
        return span.label == 0 ? "old state" : "old slice";
    }
};

struct Spans {
    Arena arena;
    SpanList byLabel[2];
};

class NoteCounts final : public NoteAnalysis {
public:
    explicit NoteCounts(const Recording& recording) : m_recording(recording) {}

    Subscription subscription() const override { return {{m_recording.schema.find("sched_switch")->id()}}; }
    std::unique_ptr<NoteTaker> makeNoteTaker() override { return std::make_unique<Taker>(m_recording); }

    void follow(std::span<const Note> notes) override
    {
        for (const Note& note : notes) {
            if (note.kind != kWholeEvent && note.time > kDawn && note.time < kDusk)
                ++m_counts[note.as<Cpu>()];
        }
    }

    Results finish(const Document& document) override
    {
        const auto spans = std::make_shared<Spans>();
        for (const uint32_t label : {0, 1}) {
            spans->byLabel[label].append(spans->arena, {document.trace().range().start, 1us, label});
            spans->byLabel[label].seal(spans->arena);
        }
        Results results;
        results.threadLanes = [spans](ThreadId) {
            const auto legend = std::make_shared<Legend>();
            return std::vector<Lane>{
                {.id = kThreadLaneId,
                 .layers = {{{spans, &spans->byLabel[0]}, legend}, {{spans, &spans->byLabel[1]}, legend}}}};
        };
        results.tables["note_counts"].rows = [counts = m_counts](const Scope&,
                                                                 const TableSource::RowSink& sink) {
            for (const auto& [cpu, count] : counts)
                sink({{int64_t{raw(cpu)}, count}});
        };
        return results;
    }

private:
    const Recording& m_recording;
    std::map<Cpu, int64_t> m_counts;
};

static Plugin describe()
{
    return {.name = "note_counts",
            .tables = {{"note_counts", "", "a CPU", {{"cpu", "CPU"}, {"switches", "Switches"}}}},
            .start = [](const Recording& recording) { return std::make_unique<NoteCounts>(recording); }};
}

TRACEFIN_PLUGIN(describe)
