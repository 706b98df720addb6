#pragma once

// The starts and ends of a span rule, as its analysis gets them.

#include "model/base/interner.h"
#include "model/plugin/notes.h"
#include "model/rules/binding.h"

namespace tracefin::rules {

/// The texts of a start's track and label, its task, and its CPU. They recur, so notes hold just a number.
using Opening = std::tuple<std::string, std::string, Pid, std::optional<Cpu>>;
using Openings = Interner<Opening>;

/// An event that has two different keys, or an Opening beyond the first many, comes whole instead.
struct Edge {
    enum Kind : uint8_t { Neither = kWholeEvent + 1, Start, End, EndAndStart };

    uint64_t key = 0;
    uint32_t opening = 0;
};

std::unique_ptr<NoteTaker> makeSpanTaker(const Binding& binding, Openings& openings);

} // namespace tracefin::rules
