#include "model/plugin/entry_point.h"
#include "model/plugin/notes.h"

#include <cstdlib>

using namespace tracefin;

namespace {

bool failsAt(std::string_view stage)
{
    return stage == std::getenv("FAULT");
}

void reach(const char* stage)
{
    if (failsAt(stage))
        throw std::runtime_error(std::string("broken at ") + stage);
}

struct Faulty final : Analysis {
    Subscription wanted;

    Subscription subscription() const override { return wanted; }
    void consume(std::span<const Event* const>) override { reach("consume"); }

    Results finish(const Document&) override
    {
        reach("finish");
        Results results;
        results.tables["faulty"].rows = [](const Scope&, const TableSource::RowSink& sink) {
            reach("rows");
            sink({std::vector<Value>(failsAt("cells") ? 0 : 1, "fine")});
        };
        results.findings = [](const Scope&) {
            reach("findings");
            return std::vector<Finding>();
        };
        return results;
    }
};

struct FaultyNotes final : NoteAnalysis, NoteTaker {
    Subscription wanted;

    Subscription subscription() const override { return wanted; }
    std::unique_ptr<NoteTaker> makeNoteTaker() override { return std::make_unique<FaultyNotes>(); }
    void take(const Dictation& dictation) override
    {
        reach("notes");
        dictation.forEach([](const Event& event, Note& note) { note.write(1, event.pid); });
    }
    void follow(std::span<const Note>) override { reach("follow"); }
    Results finish(const Document&) override { return {}; }
};

Plugin describe()
{
    reach("describe");
    if (failsAt("int"))
        throw 42;
    return {
        .name = "faulty",
        .tables = {{failsAt("clash") ? "tasks" : "faulty", "", "a row", {{"word", "Word", Column::Text}}}},
        .start = [](const Recording& recording) -> std::unique_ptr<Analysis> {
            reach("start");
            const auto subscribed = [&](auto analysis) {
                analysis->wanted.types = {recording.schema.find("sched_switch")->id()};
                return analysis;
            };
            if (failsAt("notes") || failsAt("follow"))
                return subscribed(std::make_unique<FaultyNotes>());
            return subscribed(std::make_unique<Faulty>());
        }};
}

} // namespace

extern "C" const PluginEntry tracefin_plugin{kPluginApiVersion + failsAt("version"),
                                             kPluginLayout + failsAt("layout"), describe};
