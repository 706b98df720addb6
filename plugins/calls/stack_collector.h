#pragma once

#include "model/calls/calls.h"
#include "model/calls/number_map.h"
#include "model/document/document.h"

namespace tracefin::calls {

/// Gathers perf's call chains and ftrace's stack traces.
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
        std::string set;
        const Field* frames = nullptr;
        const Field* period = nullptr;
    };
    /// Its stack is without the task's name, which is known only at the end.
    struct Taken {
        StackSample sample;
        Pid pid{};
    };
    /// The last kernel stack of a stream, which a user stack may follow.
    struct Pending {
        size_t index = 0;
        std::optional<Pid> pid;
    };

    void take(const Event& event, const Decoder& decoder);
    std::vector<FunctionId> framesOf(const Event& event, const Decoder& decoder);
    FunctionId functionAt(uint64_t address, Function::Kind kind);
    FunctionId functionNamed(std::string_view line, Decoder::Role role);
    uint32_t push(uint32_t caller, FunctionId function);
    /// Puts all of `callees` on top of `caller`.
    uint32_t pushAll(uint32_t caller, uint32_t callees);

    const Recording& m_recording;
    Calls& m_calls;
    std::map<TypeId, Decoder> m_decoders;
    NumberMap m_functions;
    NumberMap m_stacks;
    std::map<std::string, std::vector<Taken>> m_sets;
    std::vector<Pending> m_pending;
};

} // namespace tracefin::calls
