#include "model/plugin/entry_point.h"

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

Plugin describe()
{
    reach("describe");
    if (failsAt("int"))
        throw 42;
    return {
        .name = "faulty",
        .tables = {{failsAt("clash") ? "tasks" : "faulty", "", "a row", {{"word", "Word", Column::Text}}}},
        .start = [](const Recording& recording) {
            reach("start");
            auto analysis = std::make_unique<Faulty>();
            analysis->wanted.types = {recording.schema.find("sched_switch")->id()};
            return analysis;
        }};
}

} // namespace

extern "C" const PluginEntry tracefin_plugin{kPluginApiVersion + failsAt("version"),
                                             kPluginLayout + failsAt("layout"), describe};
