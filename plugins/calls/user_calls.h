#pragma once

#include "model/plugin/notes.h"

namespace tracefin::calls {

/// How to read uftrace's entries and exits, which have the same fields.
struct UserCalls {
    // As the reader of uftrace.data lays them out.
    static constexpr uint32_t kFunctionAt = 0;
    static constexpr uint32_t kDepthAt = 4;
    static constexpr uint32_t kValuesAt = 8;

    explicit UserCalls(const Schema& schema)
    {
        const EventType* entryType = schema.find("func_entry");
        const EventType* exitType = schema.find("func_exit");
        type = entryType ? entryType : exitType;
        if (!type)
            return;
        entry = entryType ? entryType->id() : kGapType;
        function = type->field("func");
        depth = type->field("depth");
        valuesAt = type->field(entryType ? "args" : "retval").offset;
        isUsual = plainEnd(function, 4) == kFunctionAt + 4 && plainEnd(depth, 2) == kDepthAt + 2 &&
                  valuesAt == kValuesAt && exitType && slot(exitType->id()) == slot(entry) + 1;
    }

    /// Either of the two.
    const EventType* type = nullptr;
    TypeId entry = kGapType;
    /// The reader's number for it.
    Field function;
    Field depth;
    /// A larger payload has arguments or a result.
    uint32_t valuesAt = 0;
    /// The fields are where the constants say, and the exit's type follows the entry's.
    bool isUsual = false;
};

} // namespace tracefin::calls
