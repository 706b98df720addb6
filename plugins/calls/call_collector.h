#pragma once

#include "model/base/number_map.h"
#include "model/document/document.h"
#include "plugins/calls/call_builder.h"

#include <thread>

namespace tracefin::calls {

struct CallData;

/// Builds timed calls from the events of uftrace and of the kernel's function_graph tracer.
class CallCollector {
public:
    CallCollector(const Recording& recording, Calls& calls);

    const std::vector<TypeId>& types() const { return m_types; }
    Subscription::Order order() const;
    /// Passes over the events that are not its own.
    void take(std::span<const Event* const> events);
    /// Adds the threads to the calls, and the counters and warnings to `data`.
    void finish(const Document& document, CallData& data);

private:
    enum class Role : uint8_t { None, UserCall, KernelEntry, KernelExit, SwitchIn, SwitchOut, Event };

    struct Decoder {
        Role role = Role::None;
        Field function;
        Field depth;
        Field preempted;
        Field calledAt;
        Field returnedAt;
        Field arguments;
        Field result;
    };
    struct Switch {
        Timestamp time;
        StreamId stream{};
        /// Empty for a switch in.
        std::optional<FunctionId> reason;
    };
    /// From the local clock, which `calltime` and `rettime` are on, to the trace's.
    struct Skew {
        Duration value{};
        bool isKnown = false;
        int doubts = 0;

        void record(Duration lag);
    };

    struct Thread {
        CallBuilder builder;
        Pid pid{};
        std::optional<Cpu> idleOf;
        /// How many of the open calls are the program's; the kernel's count from there.
        uint32_t userLevels = 0;
        Timestamp lastValues = kMinTime;
        uint32_t valuesThen = 0;

        std::optional<StreamId> userStream;
        Timestamp lastSideEvent = kMinTime;
        std::vector<Switch> switches;
        std::vector<Annotation> events;
        std::vector<Span> looseEvents;
        std::vector<KernelValues> kernelValues;
        /// By level, as in KernelValues.
        std::vector<uint32_t> openArguments;
        std::map<std::string, std::shared_ptr<CounterSeries>> counters;
    };

    void subscribe(const EventType& type);
    const Decoder& decoderOf(const Event& event) const
    {
        return m_decoders[m_decoderIndices[slot(event.type)]];
    }
    static uint32_t valueBits(Timestamp time, bool isExit, Thread& thread);
    WorkerTotals& ownTotals();
    // Each takes some of the events, from the first on, and returns how many.
    size_t takeUserCalls(std::span<const Event* const> events, WorkerTotals& worker);
    size_t takeOthers(std::span<const Event* const> events, WorkerTotals& worker);
    void takeUserCall(const Event& event, Thread& thread, WorkerTotals& worker);
    FunctionId userFunction(const Event& event, WorkerTotals& worker);

    // These need the mutex.
    Thread& threadOf(const Event& event);
    FunctionId kernelFunction(const Event& event, const Decoder& decoder);
    void takeKernelCall(const Event& event, const Decoder& decoder, WorkerTotals& worker);
    /// Returns the entry's CallBits.
    uint32_t keepArguments(const Event& event, const Decoder& decoder, uint32_t level, Thread& thread);
    void recordEvent(const Event& event, Thread& thread);
    void takeGap(const Gap& gap);

    void sumUpTotals();
    std::vector<std::string> warningsOfLosses();
    ThreadCalls finishThread(Thread& thread, const Document& document);

    const Recording& m_recording;
    Calls& m_calls;
    bool m_isUftrace;
    bool m_hasKernelCalls = false;
    std::vector<TypeId> m_types;
    /// By type, an index into the next.
    std::vector<uint16_t> m_decoderIndices;
    std::vector<Decoder> m_decoders{1};

    UserCalls m_userCalls;
    /// By stream, each for the core that has the stream.
    std::vector<Thread*> m_lastThreads;

    /// Guards the functions and event texts of the calls, and what follows. Only a thread's own stream
    /// touches its open calls, so those need no lock.
    std::mutex m_mutex;
    std::map<std::thread::id, WorkerTotals> m_workers;
    /// By the reader's number.
    NumberMap m_userFunctions;

    NumberMap m_kernelFunctions;
    Skew m_skew;
    std::map<std::pair<Pid, std::optional<Cpu>>, Thread> m_threads;
    std::vector<std::pair<Pid, TimeRange>> m_losses;
};

} // namespace tracefin::calls
