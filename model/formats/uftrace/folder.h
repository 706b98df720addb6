#pragma once

#include "model/base/file.h"

#include <set>

namespace tracefin::uftrace {

/// The files of a recording. Only those that are listed can be opened, so no name in it can lead outside.
class Folder {
public:
    explicit Folder(std::string path);
    /// Throws Failure if a file that is read whole is too large for that.
    static Folder ofRecording(std::string path);

    const std::set<std::string>& names() const { return m_names; }
    /// Throws Failure.
    std::shared_ptr<File> open(const std::string& name) const;
    /// Empty if there is no such file, or it cannot be read.
    std::string text(const std::string& name) const;

private:
    std::string m_path;
    std::set<std::string> m_names;
};

} // namespace tracefin::uftrace
