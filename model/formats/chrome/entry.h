#pragma once

#include <string_view>

namespace tracefin::chrome {

/// The members of one entry, as they are written.
struct Entry {
    std::string_view ph, ts, dur, pid, tid, name, cat, id, scope, bindId, args;
    bool idIsLocal = false;
    bool bindsToEnclosing = false;
    bool flowsIn = false;
    bool flowsOut = false;

    /// The member for one of the keys that nearly every entry has, or null.
    std::string_view* common(std::string_view key)
    {
        return key == "ph"     ? &ph
               : key == "ts"   ? &ts
               : key == "pid"  ? &pid
               : key == "tid"  ? &tid
               : key == "name" ? &name
               : key == "cat"  ? &cat
               : key == "dur"  ? &dur
                               : nullptr;
    }
};

/// Reads an entry as tracers write most of them: plain ASCII with the common keys. Setting up the JSON parser
/// for so short a text takes longer than all of this. Returns false for anything else.
/// `text` is an object whose braces pair up, and is followed by padding.
bool readPlainEntry(std::string_view text, Entry& entry);

} // namespace tracefin::chrome
