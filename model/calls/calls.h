#pragma once

// What a trace says about functions, whatever its source: timed calls (uftrace, function_graph, markers) and
// sampled stacks (perf, ftrace's stack traces). The plugin "calls" shares it as Document::shared<Calls>().

#include "model/base/ids.h"
#include "model/calls/call_filter.h"
#include "model/calls/function_totals.h"
#include "model/results/lane.h"
#include "model/symbols/missing_symbols.h"

#include <unordered_map>

namespace tracefin {

/// The plugin that fills this table shares the Calls.
constexpr const char* kFunctionsTable = "functions";
/// Among a thread's lanes. Its spans are calls and annotations.
constexpr const char* kCallsLaneId = "calls";

/// In the key of a muted look, it asks for the warm tones of kernel code.
constexpr uint32_t kKernelKey = 1U << 31;

enum class FunctionId : uint32_t {
    /// A caller of which the trace has neither entry nor exit.
    Unknown,
    /// Time off the CPU counts as a call, as in uftrace.
    Sleep,
    Preemption,
    /// Stands for an event between calls.
    Event,
};

struct Function {
    enum Kind : uint8_t { Own, Library, Kernel, Marker, OffCpu, Task, None };

    std::string name;
    /// A source file and line, or else a program or library; may be empty.
    std::string origin;
    Kind kind = Own;
    /// The one that stands for all functions of this name. Overloads share a row in every table.
    FunctionId namesake{};
    /// A colour goes by this, so that it is the same in every trace.
    uint32_t nameHash = 0;
    /// Of a sampled function with debug data: its source file and line.
    std::string definition;
    /// It belongs to a language's standard library, or to a library of the system.
    bool isSystem = false;
    /// What the recording calls it, if that is a ProgramRecording.
    std::optional<uint64_t> number;

    bool isMine() const { return (kind == Own || kind == Library) && !isSystem; }
    bool hasSourceLine() const { return origin.find(':') != std::string::npos; }
};

/// Their ids depend on which core met them first, so no result may depend on the ids' order.
class Functions {
public:
    Functions();

    /// Fills in its namesake and its hash, and tells the standard library by its names and headers.
    FunctionId add(Function function);
    FunctionId add(std::string name, Function::Kind kind, std::string origin = "");
    /// Adds it unless it is the first of that name.
    FunctionId named(std::string_view name, Function::Kind kind);
    /// Chooses each namesake by origin, in place of the one that was added first.
    void electNamesakes();

    size_t size() const { return m_all.size(); }
    const Function& operator[](FunctionId id) const { return m_all[slot(id)]; }
    std::optional<FunctionId> find(std::string_view name) const;
    bool hasMine() const { return m_hasMine; }
    /// Whether some are the user's own and some are not.
    bool areMixed() const { return m_hasMine && m_hasOthers; }
    /// Tells the user's code, libraries and the kernel apart, where there is more than one of them.
    Look lookOf(FunctionId id) const;
    /// Function::namesake for each function, for loops over millions of calls.
    const std::vector<FunctionId>& namesakes() const { return m_namesakes; }

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_all, m_namesakes, m_hasMine, m_hasOthers, m_byName);
    }

private:
    struct TextHash : std::hash<std::string_view> {
        using is_transparent = void;
    };

    std::vector<Function> m_all;
    std::vector<FunctionId> m_namesakes;
    bool m_hasMine = false;
    bool m_hasOthers = false;
    std::unordered_map<std::string, FunctionId, TextHash, std::equal_to<>> m_byName;
};

/// A call is a Span whose label is its FunctionId, and whose detail holds these. Mostly that is 0.
struct CallBits {
    enum : uint32_t {
        /// It began before the trace did, or in the process that forked this one.
        NoEntry = 1 << 0,
        /// It was still running when the thread's records ended.
        NoExit = 1 << 1,
        /// It never returned, because of an exec or a longjmp.
        Abandoned = 1 << 2,
        CrossesLoss = 1 << 3,
        /// The second return of a setjmp, which ends the abandoned call before it.
        Landing = 1 << 4,
        HasArguments = 1 << 5,
        HasResult = 1 << 6,
        Incomplete = NoEntry | NoExit | Abandoned | CrossesLoss,
    };
    /// Three counts of a byte each settle ties in time. One says how many callees of no length lie at the
    /// call's very end. The others say how many events with values precede its entry or exit at the same
    /// time.
    enum Count : uint32_t { LastCallees = 8, BeforeArguments = 16, BeforeResult = 24 };

    static constexpr uint32_t pack(Count which, uint32_t count) { return std::min(count, 255U) << which; }
    static constexpr uint32_t count(Count which, uint32_t detail) { return detail >> which & 255; }
};

/// What happens between two calls of a thread: a stretch off the CPU, or an event.
struct Annotation {
    /// The detail of an Event is its index in Calls::eventTexts.
    Span span;
    uint32_t level = 0;
    FunctionId caller{};
};

/// What function_graph has recorded of one call.
struct KernelValues {
    Timestamp end;
    int64_t result = 0;
    /// The low bits of its duration, which tell apart the calls that end at once.
    uint32_t length = 0;
    /// An index into Calls::eventTexts.
    uint32_t arguments = 0;
};

/// One thread's calls from one source.
struct ThreadCalls {
    enum class Source : uint8_t { Uftrace, FunctionGraph, Markers };

    ThreadId thread{};
    Pid pid{};
    Source source = Source::Uftrace;
    /// Outermost first. Each span lies within one of the level before.
    std::vector<std::shared_ptr<const SpanList>> levels;
    /// In time order, each within a call and between its callees.
    std::vector<Annotation> annotations;
    /// Where the events with the arguments and results are.
    StreamId valueStream{};
    /// In order. A kernel call's events may be in any CPU's stream, at other times than the call's own.
    std::vector<KernelValues> kernelValues;
    /// Whether some call has LastCallees.
    bool hasTies = true;

    size_t size() const;
    TimeRange range() const;
    /// How much of the range it spent in FunctionId::Sleep or FunctionId::Preemption.
    Duration timeIn(FunctionId state, TimeRange range) const;
    /// In sums. uftrace takes it out of a function's own time; the tools for the other sources leave it in.
    bool offCpuIsCall() const { return source == Source::Uftrace; }
};

/// Sampled stacks share their callers. The first is the empty stack.
struct Stack {
    uint32_t caller = 0;
    FunctionId function{};
    /// Of an innermost frame: an index into Calls::lines, or 0.
    uint32_t line = 0;
};

struct SourceLine {
    FunctionId function{};
    /// "/src/mixer.cc:42"
    std::string place;
};

struct StackSample {
    Timestamp time;
    int64_t weight = 1;
    uint32_t stack = 0;
    ThreadId thread{};
    std::optional<Cpu> cpu;
};

/// The name of the stacks with which threads left the CPU, each weighed by how long it stayed off.
constexpr const char* kOffCpuSamples = "off-CPU";
/// With switch records also the samples weighed by running time, and both together.
constexpr const char* kOnCpuSamples = "on-CPU";
constexpr const char* kWallClockSamples = "wall-clock";

/// The samples of one kind, in time order.
struct SampleSet {
    /// What a sample's weight is.
    enum class Weight : uint8_t {
        /// Always 1.
        None,
        /// How many samples it stands for, as in folded stacks.
        Count,
        /// How often the event occurred since the sample before.
        Period,
        /// The same for a clock, which counts nanoseconds.
        Clock,
        /// How long it lasted. The number of such samples says little.
        Duration,
    };

    /// "cycles", "off-CPU"
    std::string name;
    Weight weight = Weight::None;
    std::vector<StackSample> samples;

    bool weighsTime() const { return weight >= Weight::Clock; }
};

class Calls {
public:
    Arena arena;
    Functions functions;
    std::vector<ThreadCalls> threads;
    /// If not empty: by function, the sums over all of `threads`, without their annotations.
    std::vector<FunctionStats> totals;
    std::vector<std::string> eventTexts;
    std::vector<Stack> stacks{1};
    std::vector<SampleSet> sampleSets;
    std::vector<SourceLine> lines{1};
    /// Sorted.
    std::vector<ThreadId> idleThreads;
    std::vector<MissingSymbols> missingSymbols;

    /// What a call tree can be made of, the most useful first: "calls", then each set of samples.
    std::vector<std::string> sourceNames() const;
    /// Whether the timed calls say when their threads were off the CPU.
    bool knowsOffCpuTime() const;
    /// Null if that source is the timed calls.
    const SampleSet* samplesOf(size_t source) const;

    /// What the lanes and the table `functions` show. It is a setting, not data. Thread-safe.
    CallView view() const;
    void setView(CallView view) const;

private:
    mutable std::mutex m_mutex;
    mutable CallView m_view;
};

} // namespace tracefin
