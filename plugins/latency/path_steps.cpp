#include "plugins/latency/path_steps.h"

#include "plugins/shared/unknown_cpu.h"

namespace tracefin::latency {
namespace {

constexpr size_t kMostSteps = 200;

void appendStep(std::vector<Step>& steps, const Step& step)
{
    const auto key = [](const Step& each) {
        return std::tuple(each.share, each.thread, each.state, each.isOverdue);
    };
    if (steps.empty() || key(steps.back()) != key(step))
        return steps.push_back(step);
    steps.back().range.end = step.range.end;
    steps.back().isInferred |= step.isInferred;
}

std::vector<Step> coarsened(const std::vector<Step>& steps)
{
    const Duration grain =
        (steps.back().range.end - steps.front().range.start) / static_cast<int64_t>(kMostSteps / 2) + 1ns;
    std::vector<Step> result;
    for (auto first = steps.begin(); first != steps.end();) {
        std::map<uint32_t, Duration> times;
        auto chief = first;
        auto end = first;
        do {
            chief = (times[end->share] += end->range.length()) > times[chief->share] ? end : chief;
            ++end;
        } while (end != steps.end() && end->range.length() < grain &&
                 end->range.start - first->range.start < grain);
        Step merged = *chief;
        merged.range = {first->range.start, end[-1].range.end};
        appendStep(result, merged);
        first = end;
    }
    return result;
}

} // namespace

std::vector<PathStep> stepsOf(const CauseInputs& inputs, const CriticalPath& path)
{
    std::vector<Step> steps;
    for (const Step& step : path.steps)
        appendStep(steps, step);
    if (steps.size() > kMostSteps)
        steps = coarsened(steps);

    std::map<uint32_t, std::string> details;
    std::vector<PathStep> shown;
    for (const Step& step : steps) {
        const Share& share = path.shares[step.share];
        const auto [detail, isNew] = details.try_emplace(step.share);
        if (isNew)
            detail->second = share.cause->describe({inputs, *share.segment, share.claim}).detail;
        const bool hasCpu = step.state != sched::State::Absent;
        shown.push_back({step.range,
                         step.thread,
                         hasCpu ? sched::ifKnown(step.cpu) : std::nullopt,
                         step.isOverdue ? "overdue" : std::string(nameOf(step.state)),
                         share.cause->name,
                         detail->second,
                         {share.cause->ink, raw(step.thread)},
                         step.isInferred});
    }
    return shown;
}

} // namespace tracefin::latency
