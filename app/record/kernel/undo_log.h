#pragma once

#include "kernel/tracefs.h"

namespace tracefin::record {

// The former values of the tracefs files that a recording changes. Each goes into a journal before the
// change is made, so that the next run can put it back if this one is killed.
class UndoLog {
public:
    // Starts from the journal, if a killed run has left one.
    UndoLog(Tracefs tracefs, std::string journal);

    bool empty() const { return m_entries.empty(); }
    Result<> remember(const std::string& file);
    // Puts the values back, the latest first, and deletes the journal. Returns what went wrong.
    Strings undo();

private:
    struct Entry {
        std::string file;
        std::string value;
    };

    Result<> save() const;

    Tracefs m_tracefs;
    std::string m_journal;
    std::vector<Entry> m_entries;
};

// What to write to a tracefs file to make it show `shown` again: many files do not accept what they print.
std::string writableForm(std::string_view file, const std::string& shown);

} // namespace tracefin::record
