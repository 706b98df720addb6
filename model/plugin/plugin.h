#pragma once

// The plugin API. A plugin turns events into data (lanes, tables, findings), never into pixels, which is why
// each one works in the window and on the command line, for every format.
//
// For each trace, Plugin::start makes an Analysis, which is then called in this order:
//
//   subscription   which event types it wants, and in what order
//   attach         only if it runs after the load
//   begin          with the time at which the trace starts
//   consume        many times, with events and gaps
//   finish         which returns the Results; the analysis is then destroyed
//
// An analysis may assume that it sees each event once, in the order that it asked for, whatever the number of
// cores. It must not assume that the trace is whole: after a gap, any state that it keeps for that CPU is
// unknown. If it throws, it gets no more calls, its results are a warning, and the other plugins go on.

#include "model/results/finding.h"
#include "model/store/threads.h"
#include "model/store/trace.h"

#include <any>

namespace tracefin {

class Document;

/// What one plugin has found in one trace. Everything is optional.
struct Results {
    std::vector<Lane> lanes;
    /// Made on request, because a trace may have a million threads.
    std::function<std::vector<Lane>(ThreadId)> threadLanes;
    /// Threads whose lanes are worth showing unasked.
    std::vector<ThreadId> threadsShownAtFirst;
    /// By the names in Plugin::tables. A table without a source has no rows, and no tab.
    std::map<std::string, TableSource> tables;
    std::function<std::vector<Finding>(const Scope&)> findings;
    std::shared_ptr<const Explainer> explainer;
    std::vector<std::string> warnings;
    /// For the plugins that need this one: a shared_ptr<const T>, fetched with Document::shared<T>.
    std::any shared;
    /// Writes what Plugin::restore reads.
    std::function<void(CacheWriter&)> save;
};

/// The events that an analysis wants.
struct Subscription {
    enum class Order : uint8_t {
        /// Each CPU's (or thread's) events in order, but one CPU may run far ahead of another. Costs less.
        Stream,
        Global,
        /// As Stream, but `consume` runs for several CPUs (or threads) at once, each on the core that has
        /// just read it, which costs least. A batch is one gap, or events of one stream. There is no `begin`.
        PerStream,
        /// Its name in version 1 of the plugin API.
        Apart = PerStream,
    };

    std::vector<TypeId> types;
    Order order = Order::Global;
    /// If buffer instances record the same type on the same CPU, take it from the first only.
    bool dropsRepeats = true;
    /// Those of `types` that matter only beside the others. If the trace has none of the others, a reread
    /// reads nothing.
    std::vector<TypeId> sideTypes;
};

/// One run of a plugin over one trace. Its functions are called one at a time, though not on one thread,
/// unless it asks for Order::PerStream.
class Analysis {
public:
    virtual ~Analysis() = default;

    virtual Subscription subscription() const { return {}; }
    /// Before the first events, with the time at which the trace starts.
    virtual void begin(Timestamp /*start*/) {}
    /// Gaps come too, as events of kGapType. The events are valid during the call only.
    virtual void consume(std::span<const Event* const> /*events*/) {}
    /// One analysis that runs during the load may say which threads there are. Called before any `finish`.
    virtual std::optional<ThreadTable> takeThreads(const Trace& /*trace*/) { return std::nullopt; }
    /// The document outlives the results, and already has those of the plugins that this one needs.
    virtual Results finish(const Document& document) = 0;
    /// Before any events, if it runs after the load. The document already has its trace and its threads.
    virtual void attach(const Document& /*document*/) {}
};

struct Plugin {
    std::string name;
    std::string description;
    /// The names of the plugins whose results it reads.
    std::vector<std::string> needs;
    std::vector<TableInfo> tables;
    /// For what nearly every use needs. Other plugins run when first asked, on a reread of their events.
    bool runsDuringLoad = false;
    /// The same for just one format, whose events are mostly for this plugin.
    std::string runsDuringLoadOf;
    std::function<std::unique_ptr<Analysis>(const Recording&)> start;
    /// For built-in plugins that run during the load: gives the same results from the index on disk, in place
    /// of an analysis. A plugin without it runs again, on a reread of its events.
    std::function<Results(CacheReader&, const Document&)> restore;
};

} // namespace tracefin
