#include "model/formats/uftrace/folder.h"

#include "model/base/failure.h"

#include <filesystem>

namespace tracefin::uftrace {

Folder::Folder(std::string path) : m_path(std::move(path))
{
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(m_path, ignored)) {
        if (entry.is_regular_file(ignored))
            m_names.insert(entry.path().filename());
    }
}

std::shared_ptr<File> Folder::open(const std::string& name) const
{
    if (!m_names.contains(name))
        throw Failure("there is no such file");
    return File::open(m_path + '/' + name);
}

std::string Folder::text(const std::string& name) const
{
    constexpr uint64_t kLongest = 1 << 30;
    try {
        const auto file = open(name);
        return file->read(0, std::min(file->size(), kLongest));
    } catch (const Failure&) {
        return {};
    }
}

} // namespace tracefin::uftrace
