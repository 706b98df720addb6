#include "plugins/calls/call_collector.h"

#include "model/base/parallel.h"
#include "model/base/text.h"
#include "plugins/calls/asides.h"

#include <fmt/core.h>

namespace tracefin::calls {
namespace {

uint32_t levelOf(int64_t depth)
{
    return static_cast<uint32_t>(std::clamp<int64_t>(depth, 0, CallBuilder::kMostLevels));
}

/// uftrace's records have 10 bits for the depth, which wrap.
constexpr uint32_t kDepthsInRecord = 1024;

} // namespace

CallCollector::CallCollector(const Recording& recording, Calls& calls)
    : m_recording(recording),
      m_calls(calls),
      m_isUftrace(recording.format == "uftrace"),
      m_decoderIndices(slot(kGapType) + 1),
      m_lastThreads(recording.streams.size())
{
    for (const EventType* type : recording.schema.types())
        subscribe(*type);
}

void CallCollector::subscribe(const EventType& type)
{
    static const std::map<std::string_view, Role> roles{
        {"func_entry", Role::UserEntry},        {"func_exit", Role::UserExit},
        {"funcgraph_entry", Role::KernelEntry}, {"fgraph_retaddr_entry", Role::KernelEntry},
        {"funcgraph_exit", Role::KernelExit},   {"linux:sched-in", Role::SwitchIn},
        {"linux:sched-out", Role::SwitchOut}};
    const bool isFromUftrace = m_isUftrace || type.system() == "uftrace";
    const auto known = roles.find(type.name());
    const Role role = known == roles.end() ? Role::Note : known->second;
    const bool isKernelCall = role == Role::KernelEntry || role == Role::KernelExit;
    if (!isFromUftrace && !isKernelCall)
        return;
    m_hasKernelCalls |= isKernelCall;
    m_types.push_back(type.id());
    m_decoderIndices[slot(type.id())] = static_cast<uint16_t>(m_decoders.size());
    const char* values = role == Role::SwitchOut ? "preempted" : role == Role::UserEntry ? "args" : "retval";
    m_decoders.push_back({role, type.field("func"), type.field("depth"), type.field(values),
                          type.field("calltime"), type.field("rettime")});
}

CallCollector::Thread& CallCollector::threadOf(const Event& event)
{
    Thread*& last = m_lastThreads[slot(event.stream)];
    if (!last || last->pid != event.pid) [[unlikely]] {
        const auto idleOf =
            event.pid == kIdlePid ? m_recording.streams[slot(event.stream)].cpu : std::nullopt;
        auto found = m_threads.find({event.pid, idleOf});
        if (found == m_threads.end())
            found = m_threads
                        .emplace(std::pair(event.pid, idleOf),
                                 Thread{CallBuilder(m_calls.arena), event.pid, idleOf})
                        .first;
        last = &found->second;
    }
    return *last;
}

void CallCollector::consume(std::span<const Event* const> events)
{
    for (const Event* event : events) {
        const Decoder& decoder = m_decoders[m_decoderIndices[slot(event->type)]];
        switch (decoder.role) {
        case Role::UserEntry:
        case Role::UserExit:
            takeUserCall(*event, decoder, threadOf(*event));
            break;
        case Role::KernelEntry:
        case Role::KernelExit:
            takeKernelCall(*event, decoder, threadOf(*event));
            break;
        case Role::SwitchIn:
            threadOf(*event).switches.push_back({event->time});
            break;
        case Role::SwitchOut:
            threadOf(*event).switches.push_back(
                {event->time, decoder.values.integer(*event) ? FunctionId::Preemption : FunctionId::Sleep});
            break;
        case Role::Note:
            takeNote(*event, threadOf(*event));
            break;
        case Role::None:
            if (event->type == kGapType)
                takeGap(gapOf(*event));
        }
    }
}

inline void CallCollector::takeUserCall(const Event& event, const Decoder& decoder, Thread& thread)
{
    const auto key = static_cast<uint64_t>(decoder.function.integer(event));
    const FunctionId function{m_userFunctions.get(key, [&] { return raw(addUserFunction(event)); })};
    const bool isEntry = decoder.role == Role::UserEntry;
    const uint32_t expected = thread.userLevels - (isEntry ? 0 : 1);
    const uint32_t depth = static_cast<uint32_t>(decoder.depth.integer(event)) % kDepthsInRecord;
    const uint32_t level = thread.userLevels > 0 && expected % kDepthsInRecord == depth ? expected : depth;
    const uint32_t bits = event.size > decoder.values.offset ? valueBits(event, decoder, thread) : 0;
    thread.userStream = event.stream;
    thread.userLevels = level + (isEntry ? 1 : 0);
    if (level >= CallBuilder::kMostLevels) [[unlikely]]
        return;
    if (isEntry)
        thread.builder.enter(event.time, function, level, bits);
    else
        thread.builder.leave(event.time, function, level, bits);
}

uint32_t CallCollector::valueBits(const Event& event, const Decoder& decoder, Thread& thread)
{
    thread.valuesThen =
        std::exchange(thread.lastValues, event.time) == event.time ? thread.valuesThen + 1 : 0;
    return decoder.role == Role::UserEntry
               ? CallBits::HasArguments | CallBits::pack(CallBits::BeforeArguments, thread.valuesThen)
               : CallBits::HasResult | CallBits::pack(CallBits::BeforeResult, thread.valuesThen);
}

FunctionId CallCollector::addUserFunction(const Event& event)
{
    const EventType& type = m_recording.schema[event.type];
    return m_calls.functions.add(printable(type.field("func").text(event)),
                                 type.field("libcall").integer(event) ? Function::Library : Function::Own,
                                 printable(type.field("origin").text(event)));
}

FunctionId CallCollector::kernelFunction(const Event& event, const Decoder& decoder)
{
    const auto address = static_cast<uint64_t>(decoder.function.integer(event));
    const std::string_view text = address == 0 ? decoder.function.text(event) : "";
    if (address == 0 && text.empty())
        return FunctionId::Unknown;
    return FunctionId{
        m_kernelFunctions.get(address != 0 ? address : std::hash<std::string_view>()(text), [&] {
            const std::string_view name = address != 0 ? m_recording.symbol(address) : text;
            return raw(m_calls.functions.add(name.empty() ? fmt::format("{:#x}", address) : printable(name),
                                             Function::Kernel));
        })};
}

void CallCollector::takeKernelCall(const Event& event, const Decoder& decoder, Thread& thread)
{
    // uftrace's buffers hold other tasks too, and the program's start and end, which it does not show.
    if (m_isUftrace && thread.userLevels == 0)
        return;
    const uint32_t level =
        std::min(thread.userLevels + levelOf(decoder.depth.integer(event)), CallBuilder::kMostLevels);
    const FunctionId function = kernelFunction(event, decoder);
    if (decoder.role == Role::KernelEntry)
        return thread.builder.enter(event.time, function, level);

    const int64_t called = decoder.calledAt.integer(event, -1);
    const int64_t returned = decoder.returnedAt.integer(event, -1);
    if (thread.userLevels > 0 || called < 0 || returned < called || returned >= nanos(kDusk) / 4 ||
        !m_recording.clockIsNanoseconds)
        return thread.builder.leave(event.time, function, level);
    // These two are on the local clock, whichever the trace has.
    if (std::chrono::abs(event.time - timestamp(returned) - thread.skew) > 20us)
        thread.skew = event.time - timestamp(returned);
    thread.builder.leave(TimeRange{timestamp(called), timestamp(returned)}.shifted(thread.skew), function,
                         level);
}

void CallCollector::takeNote(const Event& event, Thread& thread)
{
    const EventType& type = m_recording.schema[event.type];
    std::string details;
    m_recording.print(event, details);
    const Span note{event.time, {}, raw(FunctionId::Note), static_cast<uint32_t>(m_calls.notes.size())};
    m_calls.notes.push_back(printable(details.empty() ? type.name() : type.name() + " (" + details + ')'));
    if (thread.userStream != event.stream)
        thread.looseNotes.push_back(note);
    else if (thread.builder.openCount() > 0)
        thread.notes.push_back({note, thread.builder.openCount()});
    thread.lastSideEvent = std::max(thread.lastSideEvent, event.time);

    if (!type.name().starts_with("read:") && type.name() != "watch:cpu")
        return;
    for (const Field& field : type.fields()) {
        const std::string name = fmt::format("{} {}", after(type.name(), ":"), field.name);
        auto& counter = thread.counters[name];
        if (!counter) {
            counter = std::make_shared<CounterSeries>();
            counter->name = name;
            counter->unit = type.name().ends_with("statm") ? "KB" : "";
        }
        counter->append(event.time, static_cast<double>(field.integer(event)));
    }
}

void CallCollector::takeGap(const Gap& gap)
{
    Thread* thread = m_lastThreads[slot(gap.stream)];
    if (!thread)
        return;
    thread->builder.lose();
    constexpr size_t kMostWarnings = 5;
    if (thread->userStream == gap.stream && m_warnings.size() < kMostWarnings) {
        m_warnings.push_back(fmt::format(
            "Calls of thread {} are missing after {}{}.", raw(thread->pid), formatSeconds(gap.range.start),
            gap.range.end == kDusk ? "" : ", until " + formatSeconds(gap.range.end)));
    }
}

ThreadCalls CallCollector::finishThread(Thread& thread, const Document& document)
{
    std::ranges::stable_sort(thread.switches, {}, &Switch::time);
    std::vector<Span> asides = std::move(thread.looseNotes);
    for (size_t index = 1; index < thread.switches.size(); ++index) {
        if (const Switch& out = thread.switches[index - 1]; out.reason && !thread.switches[index].reason)
            asides.push_back({out.time, thread.switches[index].time - out.time, raw(*out.reason)});
    }
    const Function& innermost = m_calls.functions[thread.builder.innermost()];
    const bool hasExeced = innermost.kind == Function::Library && innermost.name.starts_with("exec");
    ThreadCalls calls{.pid = thread.pid,
                      .source = thread.userStream ? ThreadCalls::Source::Uftrace
                                                  : ThreadCalls::Source::FunctionGraph,
                      .levels = hasExeced ? thread.builder.finish(kDawn, CallBits::Abandoned)
                                          : thread.builder.finish(thread.lastSideEvent, CallBits::NoExit),
                      .asides = std::move(thread.notes),
                      .valueStream = thread.userStream.value_or(StreamId{})};
    calls.thread = document.threads().find(thread.pid, calls.range().end, thread.idleOf).value_or(ThreadId{});
    placeAsides(std::move(asides), calls);
    return calls;
}

void CallCollector::finish(const Document& document, Results& results)
{
    std::vector<Thread*> threads;
    for (auto& [key, thread] : m_threads) {
        if (!thread.builder.isEmpty())
            threads.push_back(&thread);
    }
    m_calls.threads.resize(threads.size());
    parallelFor(threads.size(),
                [&](size_t index) { m_calls.threads[index] = finishThread(*threads[index], document); });

    for (const Thread* thread : threads) {
        for (const auto& [name, counter] : thread->counters) {
            if (threads.size() > 1)
                counter->name += fmt::format(" of {}", raw(thread->pid));
            results.lanes.push_back({.id = "uftrace/" + counter->name,
                                     .title = counter->name,
                                     .group = "Counters",
                                     .counters = {counter}});
        }
    }
    results.warnings = std::move(m_warnings);
    if (std::ranges::any_of(m_calls.threads, [](const ThreadCalls& thread) {
            return thread.levels.size() > CallFilter::kUsualDepth;
        }))
        results.warnings.push_back(
            fmt::format("As in uftrace, calls deeper than {} levels count only with a larger -D.",
                        CallFilter::kUsualDepth));
}

} // namespace tracefin::calls
