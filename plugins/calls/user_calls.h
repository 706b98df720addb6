#pragma once

#include "model/base/interner.h"
#include "model/calls/calls.h"
#include "model/plugin/notes.h"

namespace tracefin::calls {

/// The note of one of uftrace's entries or exits.
struct UserCall {
    enum Kind : uint8_t { Entry = kWholeEvent + 1, Exit };

    Pid pid{};
    /// For UserCalls::function.
    uint32_t function = 0;
    uint32_t depth = 0;
    /// CallBits::HasArguments or HasResult, if it has values.
    uint32_t bits = 0;

    /// In place, so that each member is loaded only when it is needed.
    static const UserCall& in(const Note& note)
    {
        return *reinterpret_cast<const UserCall*>(note.body.data());
    }
};

/// Makes notes of entries and exits, and leaves all other events whole.
class UserCalls {
public:
    /// The reader's number for it, its name, kind and origin.
    using Description = std::tuple<int64_t, std::string, Function::Kind, std::string>;

    /// func_entry or func_exit.
    void subscribe(const EventType& type) { (type.name() == "func_entry" ? m_entry : m_exit) = &type; }
    /// It must not outlive this.
    std::unique_ptr<NoteTaker> makeNoteTaker();
    const Description& function(uint32_t key) const { return m_functions[key]; }

private:
    class Taker;

    /// They have the same layout.
    const EventType* m_entry = nullptr;
    const EventType* m_exit = nullptr;
    Interner<Description> m_functions;
};

} // namespace tracefin::calls
