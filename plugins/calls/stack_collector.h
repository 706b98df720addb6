#pragma once

#include "model/document/document.h"
#include "model/formats/common/stack_table.h"
#include "plugins/calls/stack_pool.h"

namespace tracefin::calls {

/// Gathers the samples of profilers, and ftrace's stack traces.
class StackCollector {
public:
    StackCollector(const Recording& recording, Calls& calls);

    std::vector<TypeId> types() const;
    /// Passes over the events that are not its own.
    void take(const Event& event);
    /// Adds the sets of samples to the calls.
    void finish(const Document& document);

private:
    struct Decoder {
        enum Role : uint8_t { Chain, KernelStack, UserStack };

        Role role = Chain;
        /// Until the end, its samples' stacks lack the task's name, and their threads are pids.
        SampleSet* set = nullptr;
        const Field* frames = nullptr;
        const Field* weight = nullptr;
    };
    /// The last kernel stack of a stream, which a user stack may follow.
    struct Pending {
        size_t index = 0;
        std::optional<Pid> pid;
    };

    void take(const Event& event, const Decoder& decoder);
    uint32_t stackOf(const Event& event, const Decoder& decoder);
    uint32_t adopt(uint32_t stack, bool isInnermost);
    std::vector<FunctionId> framesOf(const Event& event, const Decoder& decoder);
    FunctionId functionAt(uint64_t address, Function::Kind kind);
    FunctionId functionNamed(std::string_view line, Decoder::Role role);
    FunctionId functionOf(const StackFrame& frame);
    uint32_t taskAt(const ThreadTable& threads, ThreadId thread, Timestamp time);
    void addTasks(const ThreadTable& threads, SampleSet& set);

    const Recording& m_recording;
    Calls& m_calls;
    StackPool m_pool;
    std::map<TypeId, Decoder> m_decoders;
    NumberMap m_functions;
    std::map<std::string, SampleSet> m_sets;
    std::vector<Pending> m_pending;
    std::map<std::string_view, uint32_t> m_tasks;

    /// The recording's own stacks, if it has them. By their numbers: ours, as a caller and as the innermost.
    const StackTable* m_table = nullptr;
    std::vector<std::array<uint32_t, 2>> m_adopted;
    NumberMap m_frameFunctions;
    std::map<std::tuple<std::string, Function::Kind, std::string>, FunctionId> m_named;
    std::map<std::pair<FunctionId, std::string_view>, uint32_t> m_lines;
};

} // namespace tracefin::calls
