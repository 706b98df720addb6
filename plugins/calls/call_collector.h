#pragma once

#include "model/calls/number_map.h"
#include "model/plugin/document.h"
#include "plugins/calls/call_builder.h"
#include "plugins/calls/user_calls.h"

namespace tracefin::calls {

/// Builds timed calls from the events of uftrace and of the kernel's function_graph tracer.
class CallCollector {
public:
    CallCollector(const Recording& recording, Calls& calls);

    const std::vector<TypeId>& types() const { return m_types; }
    /// False if each thread's calls are in one stream.
    bool needsGlobalOrder() const { return m_hasKernelCalls; }
    std::unique_ptr<NoteTaker> makeNoteTaker() { return m_userCalls.makeNoteTaker(); }
    /// Takes some of the entries and exits that `notes` start with, and returns how many.
    size_t takeUserCalls(std::span<const Note> notes);
    /// Passes over an event that is not its own.
    void take(const Event& event);
    /// Adds the threads to the calls, and the counters and warnings to `results`.
    void finish(const Document& document, Results& results);

private:
    enum class Role : uint8_t { None, UserCall, KernelEntry, KernelExit, SwitchIn, SwitchOut, Note };

    struct Decoder {
        Role role = Role::None;
        Field function;
        Field depth;
        Field preempted;
        Field calledAt;
        Field returnedAt;
    };
    struct Switch {
        Timestamp time;
        /// Empty for a switch in.
        std::optional<FunctionId> reason;
    };
    /// From the local clock, which `calltime` and `rettime` are on, to the trace's.
    struct Skew {
        Duration value{};
        bool isKnown = false;
        int doubts = 0;

        void note(Duration lag);
    };
    struct Thread {
        CallBuilder builder;
        /// Stands for its ThreadId until that is known.
        ThreadId number{};
        Pid pid{};
        std::optional<Cpu> idleOf;
        /// How many of the open calls are the program's; the kernel's count from there.
        uint32_t userLevels = 0;
        std::optional<StreamId> userStream;

        Timestamp lastValues = kDawn;
        uint32_t valuesThen = 0;
        Timestamp lastSideEvent = kDawn;
        std::vector<Switch> switches;
        std::vector<Aside> notes;
        std::vector<Span> looseNotes;
        std::map<std::string, std::shared_ptr<CounterSeries>> counters;
    };

    void subscribe(const EventType& type);
    Thread& threadOf(StreamId stream, Pid pid);
    Thread& threadOf(const Event& event) { return threadOf(event.stream, event.pid); }
    static uint32_t valueBits(Timestamp time, bool isExit, Thread& thread);
    void takeUserCall(const Note& note, Thread& thread);
    FunctionId userFunction(uint32_t key);
    FunctionId addFunction(std::string name, Function::Kind kind, std::string origin);
    FunctionId kernelFunction(const Event& event, const Decoder& decoder);
    void takeKernelCall(const Event& event, const Decoder& decoder, Thread& thread);
    void takeNote(const Event& event, Thread& thread);
    void takeGap(const Gap& gap);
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
    /// By UserCall::function.
    std::vector<FunctionId> m_userFunctions;
    RunningTotals m_totals;

    NumberMap m_kernelFunctions;
    Skew m_skew;
    std::map<std::pair<Pid, std::optional<Cpu>>, Thread> m_threads;
    /// By stream.
    std::vector<Thread*> m_lastThreads;
    std::vector<std::string> m_warnings;
};

} // namespace tracefin::calls
