// Document catches what a plugin throws while it runs. Its results are called later, from paint events and
// worker threads, so those of a stranger are wrapped here.

#include "model/document/shared_object.h"

#include "model/plugin/notes.h"
#include "model/plugin/plugin_entry.h"

#include <fmt/core.h>

#include <dlfcn.h>

#include <filesystem>

namespace tracefin {
namespace {

class Guard {
public:
    Guard(std::string plugin, std::function<void(const std::string&)> report)
        : m_plugin(std::move(plugin)), m_report(std::move(report))
    {
    }

    /// Gives an empty result if `work` throws.
    template <typename Work>
    auto operator()(const Work& work) const -> decltype(work())
    {
        try {
            return work();
        } catch (const FromCaller& thrown) {
            std::rethrow_exception(thrown.exception);
        } catch (const std::exception& failure) {
            complain(failure.what());
        } catch (...) {
            complain("it threw an exception");
        }
        return decltype(work())();
    }

    /// For what the plugin calls back, which may throw to stop it.
    template <typename Work>
    static void callBack(const Work& work)
    {
        try {
            work();
        } catch (...) {
            throw FromCaller{std::current_exception()};
        }
    }

private:
    struct FromCaller {
        std::exception_ptr exception;
    };

    void complain(std::string_view reason) const
    {
        if (!m_complained->exchange(true))
            m_report(fmt::format("The plugin {} failed: {}", m_plugin, reason));
    }

    std::string m_plugin;
    std::function<void(const std::string&)> m_report;
    std::shared_ptr<std::atomic<bool>> m_complained = std::make_shared<std::atomic<bool>>();
};

class GuardedLegend final : public SpanLegend {
public:
    GuardedLegend(Guard guard, std::shared_ptr<const SpanLegend> legend)
        : m_guard(std::move(guard)), m_legend(std::move(legend))
    {
    }

    Look look(uint32_t label) const override
    {
        return m_guard([&] { return m_legend->look(label); });
    }
    std::string caption(const Span& span) const override
    {
        return m_guard([&] { return m_legend->caption(span); });
    }
    Details details(const Span& span) const override
    {
        return m_guard([&] { return m_legend->details(span); });
    }
    SpanAttributes attributes(const Span& span) const override
    {
        return m_guard([&] { return m_legend->attributes(span); });
    }

private:
    Guard m_guard;
    std::shared_ptr<const SpanLegend> m_legend;
};

/// Version 1 of the API had no kinds, and told a thread's states from its slices by their colour.
SpanLayer::Kind inferredKind(const Lane& lane, const SpanLayer& layer)
{
    const auto first = layer.spans->from(kMinTime);
    const bool isState =
        lane.id == kThreadLaneId && (!first || layer.legend->look(first->label).ink != Ink::Keyed);
    return isState ? SpanLayer::Kind::State : SpanLayer::Kind::Slice;
}

std::vector<Lane> guarded(const Guard& guard, std::vector<Lane> lanes)
{
    for (Lane& lane : lanes) {
        for (SpanLayer& layer : lane.layers) {
            if (!layer.spans || !layer.legend)
                throw Failure("a layer of its lane " + lane.id + " lacks spans or a legend");
            layer.legend = std::make_shared<GuardedLegend>(guard, layer.legend);
            if (layer.kind == SpanLayer::Kind::Unset)
                layer.kind = inferredKind(lane, layer);
        }
        if (lane.baselineLegend)
            lane.baselineLegend = std::make_shared<GuardedLegend>(guard, lane.baselineLegend);
        std::erase(lane.counters, nullptr);
    }
    return lanes;
}

TableSource guarded(const Guard& guard, const TableSource& source, size_t columns)
{
    TableSource safe{[=](const Scope& scope, const TableSource::RowSink& sink) {
        guard([&] {
            source.rows(scope, [&](TableRow&& row) {
                if (row.cells.size() != columns)
                    throw Failure(fmt::format("a row has {} cells, but its table {} columns",
                                              row.cells.size(), columns));
                Guard::callBack([&] { sink(std::move(row)); });
            });
        });
    }};
    if (source.samples) {
        safe.samples = [=](const Scope& scope, const TableRow* row, const TableSource::SampleSink& sink) {
            guard([&] {
                source.samples(scope, row,
                               [&](const Sample& sample) { Guard::callBack([&] { sink(sample); }); });
            });
        };
    }
    return safe;
}

/// It does not pass on threads or an explainer: those stay the built-in plugins' to give.
template <typename Kind>
class GuardedAnalysis : public Kind {
public:
    GuardedAnalysis(Guard guard, std::vector<TableInfo> tables, std::unique_ptr<Analysis> analysis)
        : m_guard(std::move(guard)), m_tables(std::move(tables)), m_analysis(std::move(analysis))
    {
    }

    Subscription subscription() const override { return m_analysis->subscription(); }
    void attach(const Document& document) override { m_analysis->attach(document); }
    void begin(Timestamp start) override { m_analysis->begin(start); }
    void consume(std::span<const Event* const> events) override { m_analysis->consume(events); }

    Results finish(const Document& document) override
    {
        Results results = m_analysis->finish(document);
        results.lanes = guarded(m_guard, std::move(results.lanes));
        results.explainer = nullptr;
        for (auto& [name, source] : results.tables) {
            const auto table = std::ranges::find(m_tables, name, &TableInfo::name);
            if (table == m_tables.end())
                throw Failure("it has not declared its table " + name);
            source = guarded(m_guard, source, table->columns.size());
        }
        if (results.threadLanes) {
            results.threadLanes = [guard = m_guard, lanesOf = results.threadLanes](ThreadId thread) {
                return guard([&] { return guarded(guard, lanesOf(thread)); });
            };
        }
        if (results.findings) {
            results.findings = [guard = m_guard, findIn = results.findings](const Scope& scope) {
                return guard([&] { return findIn(scope); });
            };
        }
        return results;
    }

protected:
    Kind& inner() { return static_cast<Kind&>(*m_analysis); }

private:
    Guard m_guard;
    std::vector<TableInfo> m_tables;
    std::unique_ptr<Analysis> m_analysis;
};

/// It keeps `setAside` and `catchUp` to itself, since nothing would catch what those throw.
class GuardedNoteAnalysis final : public GuardedAnalysis<NoteAnalysis> {
public:
    using GuardedAnalysis::GuardedAnalysis;

    std::unique_ptr<NoteTaker> makeNoteTaker() override { return inner().makeNoteTaker(); }
    void follow(std::span<const Note> notes) override { inner().follow(notes); }
};

std::unique_ptr<Analysis> startGuarded(const Guard& guard, const Plugin& plugin, const Recording& recording)
{
    auto analysis = plugin.start(recording);
    if (!analysis)
        throw Failure("it started no analysis");
    if (dynamic_cast<NoteAnalysis*>(analysis.get()))
        return std::make_unique<GuardedNoteAnalysis>(guard, plugin.tables, std::move(analysis));
    return std::make_unique<GuardedAnalysis<Analysis>>(guard, plugin.tables, std::move(analysis));
}

/// The library stays loaded, since its code is in whatever it returns.
const PluginEntry& entryOf(const std::string& path)
{
    constexpr std::string_view kAdvice = "Build it again against this Tracefin's headers.";
    // Without a slash, dlopen would search the library path.
    void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library)
        throw Failure(fmt::format("it does not load ({}). {}", dlerror(), kAdvice));
    const auto* entry = static_cast<const PluginEntry*>(dlsym(library, "tracefin_plugin"));
    if (!entry)
        throw Failure("it is no Tracefin plugin: it lacks TRACEFIN_PLUGIN(...).");
    if (entry->apiVersion != kPluginApiVersion)
        throw Failure(fmt::format("it is for version {} of the plugin API, and this is version {}. {}",
                                  entry->apiVersion, kPluginApiVersion, kAdvice));
    if (entry->layout != kPluginLayout)
        throw Failure(fmt::format("it was built with other headers or another C++ library. {}", kAdvice));
    return *entry;
}

Plugin describe(const PluginEntry& entry)
try {
    Plugin plugin = entry.describe();
    if (plugin.name.empty() || !plugin.start)
        throw Failure("a plugin needs a name and a start function.");
    return plugin;
} catch (const std::exception&) {
    throw;
} catch (...) {
    throw Failure("it threw an exception.");
}

} // namespace

Plugin loadSharedObject(const std::string& path, const std::function<void(const std::string&)>& report)
{
    const auto loaded = attempt(path, [&] { return describe(entryOf(path)); });
    if (!loaded)
        throw Failure(loaded.error());
    Plugin plugin = *loaded;
    plugin.start = [original = *loaded, report](const Recording& recording) {
        return startGuarded(Guard(original.name, report), original, recording);
    };
    return plugin;
}

} // namespace tracefin
