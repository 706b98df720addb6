#pragma once

#include "model/base/progress.h"

#include <filesystem>
#include <vector>

namespace tracefin::ctf {

/// libbabeltrace2 refuses a whole trace if one stream ends within a packet, as after a crash or on a full
/// disk. This stands in for such traces, with folders of links in which those streams are shorter.
class CutStreams {
public:
    explicit CutStreams(std::vector<std::string> traces) : m_folders(std::move(traces)) {}
    CutStreams(const CutStreams&) = delete;
    CutStreams& operator=(const CutStreams&) = delete;
    ~CutStreams();

    /// What to read.
    const std::vector<std::string>& folders() const { return m_folders; }
    /// The names of the files that have been shortened.
    const std::vector<std::string>& names() const { return m_names; }
    /// Drops the last packet of the stream that the library's error names, or the stream if it has done that
    /// before. False if the error is of another kind.
    bool mend(std::string_view error, const Progress& progress);

private:
    std::vector<std::string> m_folders;
    std::vector<std::string> m_names;
    std::filesystem::path m_scratch;
};

} // namespace tracefin::ctf
