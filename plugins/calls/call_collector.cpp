#include "plugins/calls/call_collector.h"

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
    m_totals.makeRoomFor(calls.functions);
}

void CallCollector::subscribe(const EventType& type)
{
    static const std::map<std::string_view, Role> roles{
        {"func_entry", Role::UserCall},         {"func_exit", Role::UserCall},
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
    if (role == Role::UserCall)
        m_userCalls.subscribe(type);
    m_types.push_back(type.id());
    m_decoderIndices[slot(type.id())] = static_cast<uint16_t>(m_decoders.size());

    m_decoders.push_back({role, type.field("func"), type.field("depth"), type.field("preempted"),
                          type.field("calltime"), type.field("rettime")});
}

CallCollector::Thread& CallCollector::threadOf(StreamId stream, Pid pid)
{
    Thread*& last = m_lastThreads[slot(stream)];
    if (!last || last->pid != pid) [[unlikely]] {
        const auto idleOf = pid == kIdlePid ? m_recording.streams[slot(stream)].cpu : std::nullopt;
        auto found = m_threads.find({pid, idleOf});
        if (const auto number = static_cast<ThreadId>(m_threads.size()); found == m_threads.end())
            found = m_threads
                        .emplace(std::pair(pid, idleOf),
                                 Thread{{m_calls.arena, m_totals, number}, number, pid, idleOf})
                        .first;
        last = &found->second;
    }
    return *last;
}

void CallCollector::take(const Event& event)
{
    const Decoder& decoder = m_decoders[m_decoderIndices[slot(event.type)]];
    if (decoder.role == Role::KernelEntry || decoder.role == Role::KernelExit)
        takeKernelCall(event, decoder, threadOf(event));
    else if (decoder.role == Role::SwitchIn)
        threadOf(event).switches.push_back({event.time});
    else if (decoder.role == Role::SwitchOut)
        threadOf(event).switches.push_back(
            {event.time, decoder.preempted.integer(event) ? FunctionId::Preemption : FunctionId::Sleep});
    else if (decoder.role == Role::Note)
        takeNote(event, threadOf(event));
    else if (event.type == kGapType)
        takeGap(gapOf(event));
}

size_t CallCollector::takeUserCalls(std::span<const Note> notes)
{
    Thread& thread = threadOf(notes.front().stream, notes.front().as<UserCall>().pid);
    thread.userStream = notes.front().stream;
    const size_t taken = thread.userLevels == thread.builder.openCount()
                             ? thread.builder.takeRegular(notes, m_userFunctions)
                             : 0;
    if (taken == 0) {
        takeUserCall(notes.front(), thread);
        return 1;
    }
    thread.userLevels = thread.builder.openCount();
    if (const Note& last = notes[taken - 1]; last.as<UserCall>().bits != 0)
        valueBits(last.time, last.kind == UserCall::Exit, thread);
    return taken;
}

void CallCollector::takeUserCall(const Note& note, Thread& thread)
{
    const auto call = note.as<UserCall>();
    const bool isExit = note.kind == UserCall::Exit;
    uint32_t level = call.depth;
    if (thread.userLevels >= kDepthsInRecord && (thread.userLevels - isExit) % kDepthsInRecord == level)
        level = thread.userLevels - isExit;
    thread.userLevels = level + 1 - isExit;
    if (level < CallBuilder::kMostLevels)
        thread.builder.take({note.time, userFunction(call.function), level,
                             call.bits != 0 ? valueBits(note.time, isExit, thread) : 0, isExit});
}

uint32_t CallCollector::valueBits(Timestamp time, bool isExit, Thread& thread)
{
    thread.valuesThen = std::exchange(thread.lastValues, time) == time ? thread.valuesThen + 1 : 0;
    return !isExit ? CallBits::HasArguments | CallBits::pack(CallBits::BeforeArguments, thread.valuesThen)
                   : CallBits::HasResult | CallBits::pack(CallBits::BeforeResult, thread.valuesThen);
}

FunctionId CallCollector::userFunction(uint32_t key)
{
    m_userFunctions.resize(std::max<size_t>(m_userFunctions.size(), key + 1));
    if (m_userFunctions[key] == FunctionId::Unknown) {
        const auto& [number, name, kind, origin] = m_userCalls.function(key);
        m_userFunctions[key] = addFunction(name, kind, origin);
    }
    return m_userFunctions[key];
}

FunctionId CallCollector::addFunction(std::string name, Function::Kind kind, std::string origin)
{
    const FunctionId function = m_calls.functions.add(std::move(name), kind, std::move(origin));
    m_totals.makeRoomFor(m_calls.functions);
    return function;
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
            return raw(addFunction(name.empty() ? fmt::format("{:#x}", address) : printable(name),
                                   Function::Kernel, ""));
        })};
}

// An interrupt may come between `rettime` and its event, so the least lag is the true one. The clocks drift
// too, so a greater lag is believed once it has lasted.
void CallCollector::Skew::note(Duration lag)
{
    constexpr Duration kTolerance = 5us;
    constexpr int kPatience = 64;
    doubts = lag > value + kTolerance ? doubts + 1 : 0;
    if (lag < value - kTolerance || doubts > kPatience || std::chrono::abs(lag - value) > 1s || !isKnown) {
        value = std::chrono::abs(lag) < kTolerance ? 0ns : lag;
        isKnown = true;
    }
}

void CallCollector::takeKernelCall(const Event& event, const Decoder& decoder, Thread& thread)
{
    // uftrace's buffers hold other tasks too, and the program's start and end, which it does not show.
    if (m_isUftrace && thread.userLevels == 0)
        return;
    const uint32_t level =
        std::min(thread.userLevels + levelOf(decoder.depth.integer(event)), CallBuilder::kMostLevels);
    const FunctionId function = kernelFunction(event, decoder);
    m_totals.areExact = false;
    if (decoder.role == Role::KernelEntry)
        return thread.builder.take({event.time, function, level});

    const int64_t called = decoder.calledAt.integer(event, -1);
    const int64_t returned = decoder.returnedAt.integer(event, -1);
    if (thread.userLevels > 0 || called < 0 || returned < called || returned >= nanos(kDusk) / 4 ||
        !m_recording.clockIsNanoseconds)
        return thread.builder.take({event.time, function, level, 0, true});
    m_skew.note(event.time - timestamp(returned));
    thread.builder.leave(TimeRange{timestamp(called), timestamp(returned)}.shifted(m_skew.value), function,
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
        thread.notes.push_back({note, thread.builder.openCount(), thread.builder.innermost()});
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
    calls.hasTies = thread.builder.hasTies();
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
    std::vector<ThreadId> ids(m_threads.size());
    for (Thread* thread : threads)
        ids[slot(thread->number)] = m_calls.threads.emplace_back(finishThread(*thread, document)).thread;
    const bool isTooDeep = std::ranges::any_of(m_calls.threads, [](const ThreadCalls& thread) {
        return thread.levels.size() > CallFilter::kUsualDepth;
    });
    if (m_totals.areExact && !isTooDeep && !threads.empty()) {
        m_calls.totals = std::move(m_totals.stats);
        for (FunctionStats& stats : m_calls.totals)
            stats.longestThread = ids[slot(stats.longestThread)];
    }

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
    if (isTooDeep)
        results.warnings.push_back(
            fmt::format("As in uftrace, calls deeper than {} levels count only with a larger -D.",
                        CallFilter::kUsualDepth));
}

} // namespace tracefin::calls
