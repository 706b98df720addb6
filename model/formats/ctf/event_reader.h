#pragma once

// An event of LTTng's does not say which task wrote it, unless that was asked for, nor whether it came in an
// interrupt. Both follow from the events before it on its CPU.

#include "model/formats/common/event_writer.h"
#include "model/formats/common/transcoded_recording.h"
#include "model/formats/ctf/lttng_names.h"

namespace tracefin::ctf {

/// Writes the decoder's messages as events, and describes the recording.
class EventReader {
public:
    EventReader(TranscodedRecording& recording, EventWriter& out) : m_recording(recording), m_out(out) {}

    void take(Message& message);
    /// Writes the events that still wait to learn their task.
    void finish();

private:
    struct Type : EventName {
        TypeKey key{};
        /// The flag of the kind of interrupt that it begins or ends.
        uint8_t enters = 0;
        uint8_t leaves = 0;
        bool isTimer = false;
    };
    struct Core {
        StreamKey stream{};
        std::optional<Pid> task;
        uint8_t flags = 0;
        /// A timer's function runs in an interrupt, whether that is recorded or not.
        bool isInTimer = false;
        /// Until the next switch says who has been running: messages, as bytes.
        std::vector<std::string> waiting;
    };

    const Type& typeOf(std::string_view name);
    Core& coreOf(int64_t cpu);
    void takeEnvironment(const Message& message);
    void takeEvent(Message& message);
    void release(Core& core, std::optional<Pid> task);
    void write(Message& message, Core& core, std::optional<Pid> task);
    void recordTasks(const Message& message, const Type& type, Pid task);

    TranscodedRecording& m_recording;
    EventWriter& m_out;
    std::map<std::string, Type, std::less<>> m_types;
    std::map<int64_t, Core> m_cores;
    /// The names of the processes that have traces of their own.
    std::map<Pid, std::string> m_programs;
    size_t m_waitingCount = 0;
    bool m_hasKernel = false;
    std::string m_text;
};

} // namespace tracefin::ctf
