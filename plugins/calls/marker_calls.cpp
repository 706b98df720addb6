#include "plugins/calls/marker_calls.h"

#include "model/base/text.h"
#include "plugins/calls/call_builder.h"

namespace tracefin::calls {
namespace {

uint32_t bitsOf(const Span& slice)
{
    return (slice.detail & MarkerSlices::NeverEnds ? uint32_t{CallBits::NoExit} : 0) |
           (slice.detail & MarkerSlices::CrossesLoss ? uint32_t{CallBits::CrossesLoss} : 0);
}

} // namespace

void addMarkerCalls(const MarkerSlices& slices, const ThreadTable& threads, Calls& calls)
{
    std::vector<FunctionId> functions;
    functions.reserve(slices.names.size());
    for (const std::string& name : slices.names)
        functions.push_back(calls.functions.add(printable(name), Function::Marker));

    for (const auto& [thread, depths] : slices.byThread) {
        ThreadCalls made{
            .thread = thread, .pid = threads[thread].pid, .source = ThreadCalls::Source::Markers};
        made.levels.resize(std::min<size_t>(depths.size(), CallBuilder::kMostLevels));
        // From the innermost outwards, because a call has to count the callees of no length at its end.
        std::map<Timestamp, uint32_t> instants;
        for (size_t level = made.levels.size(); level-- > 0;) {
            auto callees = std::exchange(instants, {});
            auto spans = std::make_shared<SpanList>();
            depths[level]->forEach({}, [&](const Span& slice) {
                const auto last = callees.extract(slice.end());
                spans->append(calls.arena, {slice.start, slice.duration, raw(functions[slice.label]),
                                            bitsOf(slice) | CallBits::pack(CallBits::LastCallees,
                                                                           last ? last.mapped() : 0)});
                if (slice.duration == 0ns)
                    ++instants[slice.start];
            });
            spans->seal(calls.arena);
            made.levels[level] = std::move(spans);
        }
        if (made.size() > 0) {
            calls.threads.push_back(std::move(made));
            calls.totals.clear();
        }
    }
}

} // namespace tracefin::calls
