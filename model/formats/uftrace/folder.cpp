#include "model/formats/uftrace/folder.h"

#include "model/base/failure.h"
#include "model/base/text.h"

#include <filesystem>

namespace tracefin::uftrace {
namespace {

constexpr uint64_t kLongestText = 1 << 30;

} // namespace

Folder::Folder(std::string path) : m_path(std::move(path))
{
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(m_path, ignored)) {
        if (entry.is_regular_file(ignored))
            m_names.insert(entry.path().filename());
    }
}

Folder Folder::ofRecording(std::string path)
{
    Folder folder(std::move(path));
    for (const std::string& name : folder.names()) {
        std::error_code error;
        const uint64_t size = std::filesystem::file_size(folder.m_path + '/' + name, error);
        const bool isText = name == "info" || name == "kallsyms" || name == "kernel_header" ||
                            name == "task.txt" || name == "events.txt" || name.ends_with(".sym") ||
                            name.ends_with(".dbg") || name.ends_with(".map");
        if (isText && !error && size > kLongestText)
            throw Failure("it is damaged: its file \"" + printable(name) + "\" is larger than 1 GiB.");
    }
    return folder;
}

std::shared_ptr<File> Folder::open(const std::string& name) const
{
    if (!m_names.contains(name))
        throw Failure("there is no such file");
    return File::open(m_path + '/' + name);
}

std::string Folder::text(const std::string& name) const
{
    try {
        const auto file = open(name);
        return file->read(0, kLongestText);
    } catch (const Failure&) {
        return {};
    }
}

} // namespace tracefin::uftrace
