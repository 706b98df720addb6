#include "model/formats/ctf/cut_streams.h"

#include "model/base/file.h"
#include "model/base/text.h"

#include <cstring>

namespace tracefin::ctf {
namespace {

constexpr uint64_t kStep = 1 << 20;

/// Every packet begins with the same magic number as the first.
uint64_t startOfLastPacket(const File& file)
{
    const std::string magic = file.read(0, 4);
    if (magic != "\xc1\x1f\xfc\xc1" && magic != "\xc1\xfc\x1f\xc1")
        return 0;
    for (uint64_t end = file.size(); end > 0;) {
        end -= std::min(end, kStep);
        if (const size_t found = file.read(end, kStep + magic.size()).rfind(magic);
            found != std::string::npos)
            return end + found;
    }
    return 0;
}

} // namespace

CutStreams::~CutStreams()
{
    if (std::error_code ignored; !m_scratch.empty())
        std::filesystem::remove_all(m_scratch, ignored);
}

bool CutStreams::mend(std::string_view error, const Progress& progress)
{
    namespace fs = std::filesystem;
    const std::string_view quoted = after(error, "Failed to index CTF stream file '");
    const fs::path stream = quoted.substr(0, quoted.rfind('\''));
    std::error_code ignored;
    const auto folder = std::ranges::find_if(m_folders, [&](const std::string& each) {
        return fs::equivalent(each, stream.parent_path(), ignored);
    });
    if (folder == m_folders.end())
        return false;
    if (m_scratch.empty()) {
        std::string pattern = fs::absolute(temporaryFolder()) / "tracefin-XXXXXX";
        if (!mkdtemp(pattern.data()))
            failInTemporaryFolder(std::strerror(errno));
        m_scratch = pattern;
    }
    const fs::path standIn = m_scratch / std::to_string(folder - m_folders.begin());
    if (fs::create_directory(standIn)) {
        for (const fs::directory_entry& entry : fs::directory_iterator(*folder)) {
            if (entry.is_regular_file())
                fs::create_symlink(entry, standIn / entry.path().filename());
        }
        *folder = standIn;
    }
    const fs::path own = standIn / stream.filename();
    if (!fs::is_symlink(own))
        return fs::remove(own);
    const auto original = File::open(own);
    fs::remove(own);
    m_names.push_back(stream.filename());
    replaceFile(own, [&, end = startOfLastPacket(*original)](File& copy) {
        for (uint64_t at = 0; at < end; at += kStep) {
            progress.check();
            copy.append(original->read(at, std::min(kStep, end - at)));
        }
    });
    return true;
}

} // namespace tracefin::ctf
