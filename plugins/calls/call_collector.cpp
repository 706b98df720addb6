#include "plugins/calls/call_collector.h"

#include "model/base/text.h"
#include "model/symbols/program_recording.h"
#include "plugins/calls/annotations.h"
#include "plugins/calls/call_data.h"

#include <fmt/format.h>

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
      m_userCalls(recording.schema),
      m_lastThreads(recording.streams.size())
{
    for (const EventType* type : recording.schema.types())
        subscribe(*type);
}

Subscription::Order CallCollector::order() const
{
    // Only uftrace's own files are sure to have each thread's calls in one stream.
    return m_hasKernelCalls ? Subscription::Order::Global
           : m_isUftrace    ? Subscription::Order::PerStream
                            : Subscription::Order::Stream;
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
    const Role role = known == roles.end() ? Role::Event : known->second;
    const bool isKernelCall = role == Role::KernelEntry || role == Role::KernelExit;
    if (!isFromUftrace && !isKernelCall)
        return;
    m_hasKernelCalls |= isKernelCall;

    m_types.push_back(type.id());
    m_decoderIndices[slot(type.id())] = static_cast<uint16_t>(m_decoders.size());
    m_decoders.push_back({role, type.field("func"), type.field("depth"), type.field("preempted"),
                          type.field("calltime"), type.field("rettime"), type.field("args"),
                          type.field("retval")});
}

CallCollector::Thread& CallCollector::threadOf(const Event& event)
{
    const Pid pid = event.pid;
    Thread*& last = m_lastThreads[slot(event.stream)];
    if (!last || last->pid != pid) {
        const auto idleOf = pid == kIdlePid ? m_recording.streams[slot(event.stream)].cpu : std::nullopt;
        last = &m_threads.try_emplace({pid, idleOf}, Thread{{m_calls.arena, pid}, pid, idleOf}).first->second;
    }
    return *last;
}

WorkerTotals& CallCollector::ownTotals()
{
    const std::scoped_lock lock(m_mutex);
    WorkerTotals& worker = m_workers[std::this_thread::get_id()];
    worker.makeRoomFor(m_calls.functions);
    return worker;
}

void CallCollector::take(std::span<const Event* const> events)
{
    WorkerTotals& worker = ownTotals();
    while (!events.empty()) {
        const bool isUserCall = decoderOf(*events.front()).role == Role::UserCall;
        events = events.subspan(isUserCall ? takeUserCalls(events, worker) : takeOthers(events, worker));
    }
}

size_t CallCollector::takeOthers(std::span<const Event* const> events, WorkerTotals& worker)
{
    const std::scoped_lock lock(m_mutex);
    size_t taken = 0;
    for (; taken < events.size() && decoderOf(*events[taken]).role != Role::UserCall; ++taken) {
        const Event& event = *events[taken];
        const Decoder& decoder = decoderOf(event);
        if (decoder.role == Role::KernelEntry || decoder.role == Role::KernelExit)
            takeKernelCall(event, decoder, worker);
        else if (decoder.role == Role::SwitchIn)
            threadOf(event).switches.push_back({event.time, event.stream});
        else if (decoder.role == Role::SwitchOut)
            threadOf(event).switches.push_back(
                {event.time, event.stream,
                 decoder.preempted.integer(event) ? FunctionId::Preemption : FunctionId::Sleep});
        else if (decoder.role == Role::Event)
            recordEvent(event, threadOf(event));
        else if (event.type == kGapType)
            takeGap(gapOf(event));
    }
    return taken;
}

size_t CallCollector::takeUserCalls(std::span<const Event* const> events, WorkerTotals& worker)
{
    const Event& first = *events.front();
    if (const Thread* last = m_lastThreads[slot(first.stream)];
        !last || last->pid != first.pid || last->userStream != first.stream) {
        const std::scoped_lock lock(m_mutex);
        threadOf(first).userStream = first.stream;
    }
    Thread& thread = *m_lastThreads[slot(first.stream)];
    thread.builder.moveTo(worker);
    const size_t taken = m_userCalls.isUsual && thread.userLevels == thread.builder.openCount()
                             ? thread.builder.takeRegular(events, m_userCalls.entry)
                             : 0;
    if (taken == 0) {
        takeUserCall(first, thread, worker);
        return 1;
    }
    thread.userLevels = thread.builder.openCount();
    if (const Event& last = *events[taken - 1]; last.size > m_userCalls.valuesAt)
        valueBits(last.time, last.type != m_userCalls.entry, thread);
    return taken;
}

void CallCollector::takeUserCall(const Event& event, Thread& thread, WorkerTotals& worker)
{
    const bool isExit = event.type != m_userCalls.entry;
    auto level = static_cast<uint32_t>(m_userCalls.depth.integer(event));
    if (thread.userLevels >= kDepthsInRecord && (thread.userLevels - isExit) % kDepthsInRecord == level)
        level = thread.userLevels - isExit;
    thread.userLevels = level + 1 - isExit;
    if (level < CallBuilder::kMostLevels)
        thread.builder.take({event.time, userFunction(event, worker), level,
                             event.size > m_userCalls.valuesAt ? valueBits(event.time, isExit, thread) : 0,
                             isExit});
}

uint32_t CallCollector::valueBits(Timestamp time, bool isExit, Thread& thread)
{
    thread.valuesThen = std::exchange(thread.lastValues, time) == time ? thread.valuesThen + 1 : 0;
    return !isExit ? CallBits::HasArguments | CallBits::pack(CallBits::BeforeArguments, thread.valuesThen)
                   : CallBits::HasResult | CallBits::pack(CallBits::BeforeResult, thread.valuesThen);
}

FunctionId CallCollector::userFunction(const Event& event, WorkerTotals& worker)
{
    const auto number = static_cast<uint64_t>(m_userCalls.function.integer(event));
    std::vector<FunctionId>& known = worker.userFunctions;
    if (number < known.size() && known[number] != FunctionId::Unknown)
        return known[number];

    const std::scoped_lock lock(m_mutex);
    const FunctionId function{m_userFunctions.get(number, [&] {
        const EventType& type = *m_userCalls.type;
        const auto* program = dynamic_cast<const ProgramRecording*>(&m_recording);
        const bool isLibraryCall = type.field("libcall").integer(event) != 0;
        return raw(
            m_calls.functions.add({.name = printable(m_userCalls.function.text(event)),
                                   .origin = printable(type.field("origin").text(event)),
                                   .kind = isLibraryCall ? Function::Library : Function::Own,
                                   .isSystem = program ? program->isInSystemLibrary(number) : isLibraryCall,
                                   .number = program ? std::optional(number) : std::nullopt}));
    })};
    worker.makeRoomFor(m_calls.functions);
    // The reader's numbers count from 0, but another file's may be anything.
    constexpr uint64_t kMostNumbers = 1 << 22;
    if (number < kMostNumbers) {
        known.resize(std::max(known.size(), number + 1));
        known[number] = function;
    }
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
            return raw(m_calls.functions.add(
                name.empty() ? fmt::format("{:#x}", address) : printable(name),
                m_recording.format.starts_with("uftrace replay") ? Function::Own : Function::Kernel));
        })};
}

// An interrupt may come between `rettime` and its event, so the least lag is the true one. The clocks drift
// too, so a greater lag is believed once it has lasted.
void CallCollector::Skew::record(Duration lag)
{
    constexpr Duration kTolerance = 5us;
    constexpr int kPatience = 64;
    doubts = lag > value + kTolerance ? doubts + 1 : 0;
    if (lag < value - kTolerance || doubts > kPatience || std::chrono::abs(lag - value) > 1s || !isKnown) {
        value = std::chrono::abs(lag) < kTolerance ? 0ns : lag;
        isKnown = true;
    }
}

void CallCollector::takeKernelCall(const Event& event, const Decoder& decoder, WorkerTotals& worker)
{
    Thread& thread = threadOf(event);
    // uftrace's buffers hold other tasks too, and the program's start and end, which it does not show.
    if (m_isUftrace && thread.userLevels == 0)
        return;
    const uint32_t level =
        std::min(thread.userLevels + levelOf(decoder.depth.integer(event)), CallBuilder::kMostLevels);
    const FunctionId function = kernelFunction(event, decoder);
    worker.makeRoomFor(m_calls.functions);
    worker.totalsAreExact = false;
    thread.builder.moveTo(worker);
    if (decoder.role == Role::KernelEntry)
        return thread.builder.take(
            {event.time, function, level, keepArguments(event, decoder, level, thread)});

    const uint32_t bits = decoder.result.isIn(event) ? uint32_t{CallBits::HasResult} : 0;
    const int64_t called = decoder.calledAt.integer(event, -1);
    const int64_t returned = decoder.returnedAt.integer(event, -1);
    if (thread.userLevels > 0 || called < 0 || returned < called || returned >= nanos(kMaxTime) / 4 ||
        !m_recording.clockIsNanoseconds) {
        thread.builder.take({event.time, function, level, bits, true});
    } else {
        m_skew.record(event.time - timestamp(returned));
        thread.builder.leave(TimeRange{timestamp(called), timestamp(returned)}.shifted(m_skew.value),
                             function, level, bits);
    }
    if (const Span& call = thread.builder.lastCall();
        call.detail & (CallBits::HasArguments | CallBits::HasResult))
        thread.kernelValues.push_back(
            {call.end(), decoder.result.integer(event), static_cast<uint32_t>(nanos(call.duration)),
             level < thread.openArguments.size() ? thread.openArguments[level] : 0});
}

uint32_t CallCollector::keepArguments(const Event& event, const Decoder& decoder, uint32_t level,
                                      Thread& thread)
{
    if (decoder.arguments.name.empty())
        return 0;
    const Value arguments = decoder.arguments.value(event);
    // A binary recording has the registers, but not how many of them the function takes.
    const auto* registers = std::get_if<NumberList>(&arguments);
    std::string text = registers
                           ? fmt::format("{:#x}", fmt::join(std::vector<uint64_t>(registers->numbers.begin(),
                                                                                  registers->numbers.end()),
                                                            ", "))
                           : printable(decoder.arguments.text(event));
    if (text.empty())
        return 0;
    thread.openArguments.resize(level + 1);
    thread.openArguments[level] = static_cast<uint32_t>(m_calls.eventTexts.size());
    m_calls.eventTexts.push_back(std::move(text));
    return CallBits::HasArguments;
}

void CallCollector::recordEvent(const Event& event, Thread& thread)
{
    const EventType& type = m_recording.schema[event.type];
    std::string details;
    m_recording.print(event, details);
    const Span instant{
        event.time, {}, raw(FunctionId::Event), static_cast<uint32_t>(m_calls.eventTexts.size())};
    m_calls.eventTexts.push_back(
        printable(details.empty() ? type.name() : type.name() + " (" + details + ')'));
    if (thread.userStream != event.stream)
        thread.looseEvents.push_back(instant);
    else if (thread.builder.openCount() > 0)
        thread.events.push_back({instant, thread.builder.openCount(), thread.builder.innermost()});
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
    if (thread->userStream == gap.stream)
        m_losses.emplace_back(thread->pid, gap.range);
    // A CPU's file of switches has no calls to lose.
    if (thread->userStream == gap.stream || m_hasKernelCalls)
        thread->builder.lose();
}

std::vector<std::string> CallCollector::warningsOfLosses()
{
    constexpr size_t kMostWarnings = 5;
    std::ranges::sort(m_losses, {}, [](const auto& loss) {
        return std::tuple(loss.second.start, loss.first, loss.second.end);
    });
    std::vector<std::string> warnings;
    for (const auto& [pid, range] : std::span(m_losses).first(std::min(m_losses.size(), kMostWarnings))) {
        warnings.push_back(fmt::format("Calls of thread {} are missing after {}{}.", raw(pid),
                                       formatSeconds(range.start),
                                       range.end == kMaxTime ? "" : ", until " + formatSeconds(range.end)));
    }
    return warnings;
}

void CallCollector::sumUpTotals()
{
    m_calls.totals.resize(m_calls.functions.size());
    for (const auto& [core, worker] : m_workers) {
        for (size_t id = 0; id < worker.totals.size(); ++id)
            m_calls.totals[id].add(worker.totals[id]);
    }
    std::unordered_map<ThreadId, ThreadId> byPid;
    for (const ThreadCalls& thread : m_calls.threads)
        byPid[static_cast<ThreadId>(thread.pid)] = thread.thread;
    for (FunctionStats& stats : m_calls.totals)
        stats.longestThread = byPid[stats.longestThread];
}

ThreadCalls CallCollector::finishThread(Thread& thread, const Document& document)
{
    // The streams have come in no order.
    std::ranges::stable_sort(thread.switches, {},
                             [](const Switch& each) { return std::pair(each.time, each.stream); });
    std::vector<Span> annotations = std::move(thread.looseEvents);
    std::ranges::sort(annotations, {}, [&](const Span& instant) {
        return std::tie(instant.start, m_calls.eventTexts[instant.detail]);
    });
    for (size_t index = 1; index < thread.switches.size(); ++index) {
        if (const Switch& out = thread.switches[index - 1]; out.reason && !thread.switches[index].reason)
            annotations.push_back({out.time, thread.switches[index].time - out.time, raw(*out.reason)});
    }
    const Function& innermost = m_calls.functions[thread.builder.innermost()];
    const bool hasExeced = innermost.kind == Function::Library && innermost.name.starts_with("exec");
    ThreadCalls calls{.pid = thread.pid,
                      .source = thread.userStream ? ThreadCalls::Source::Uftrace
                                                  : ThreadCalls::Source::FunctionGraph,
                      .levels = hasExeced ? thread.builder.finish(kMinTime, CallBits::Abandoned)
                                          : thread.builder.finish(thread.lastSideEvent, CallBits::NoExit),
                      .annotations = std::move(thread.events),
                      .valueStream = thread.userStream.value_or(StreamId{}),
                      .kernelValues = std::move(thread.kernelValues)};
    calls.hasTies = thread.builder.hasTies();
    calls.thread = document.threads().find(thread.pid, calls.range().end, thread.idleOf).value_or(ThreadId{});
    placeAnnotations(std::move(annotations), calls);
    return calls;
}

void CallCollector::finish(const Document& document, CallData& data)
{
    std::vector<Thread*> threads;
    for (auto& [key, thread] : m_threads) {
        if (!thread.builder.isEmpty())
            threads.push_back(&thread);
    }
    WorkerTotals& worker = ownTotals();
    for (Thread* thread : threads) {
        thread->builder.moveTo(worker);
        m_calls.threads.push_back(finishThread(*thread, document));
    }
    if (m_isUftrace)
        m_calls.functions.electNamesakes();
    const bool isTooDeep = std::ranges::any_of(m_calls.threads, [](const ThreadCalls& thread) {
        return thread.levels.size() > CallFilter::kUsualDepth;
    });
    const bool areExact =
        std::ranges::all_of(m_workers, [](const auto& each) { return each.second.totalsAreExact; });
    if (areExact && !isTooDeep && !threads.empty())
        sumUpTotals();

    for (const Thread* thread : threads) {
        for (const auto& [name, counter] : thread->counters) {
            if (threads.size() > 1)
                counter->name += fmt::format(" of {}", raw(thread->pid));
            data.counters.push_back(counter);
        }
    }
    data.warnings = warningsOfLosses();
    if (isTooDeep)
        data.warnings.push_back(
            fmt::format("As in uftrace, calls deeper than {} levels count only with a larger -D.",
                        CallFilter::kUsualDepth));
}

} // namespace tracefin::calls
