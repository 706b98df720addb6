#pragma once

#include "model/base/file.h"
#include "model/sql/relation.h"

namespace tracefin::exporting {

/// One export: what is selected, and where it goes.
class Job : public sql::Source {
public:
    Job(const Source& source, File& file) : Source(source), m_file(file) {}

    const Trace& trace() const { return document.trace(); }
    std::vector<StreamId> selectedStreams(bool withCpu) const;
    /// The selected events of one stream. `gap` is where events were lost since the one before, or null.
    void forEachEvent(StreamId stream, const std::function<void(const Event&, const Gap* gap)>& visit) const;

    void write(std::string_view bytes);
    void copy(const File& file);
    void flush();

    std::vector<std::string> warnings;

private:
    File& m_file;
    std::string m_pending;
};

void writeDat(Job& job);
void writePerfetto(Job& job);
void writeChrome(Job& job);
void writeSqlite(Job& job);
void writeVcd(Job& job);

/// Gives `prev_state` the bits of current kernels, for formats that cannot say which kernel's it has.
class StateNormaliser {
public:
    explicit StateNormaliser(const Recording& recording);

    Value valueOf(const Field& field, const Event& event) const;

private:
    std::function<int64_t(int64_t)> m_normalise;
    const Field* m_field = nullptr;
};

} // namespace tracefin::exporting
