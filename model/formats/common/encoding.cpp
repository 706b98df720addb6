#include "model/formats/common/encoding.h"

#include "model/base/failure.h"

#include <iconv.h>

#include <algorithm>
#include <array>

namespace tracefin {

std::shared_ptr<File> converted(const File& file, uint64_t from, Progress& progress,
                                const std::function<void(std::string_view& bytes, File& out)>& convert)
{
    constexpr size_t kStep = 1 << 20;
    auto out = File::temporary();
    std::string pending;
    for (uint64_t offset = from; offset < file.size(); offset += kStep) {
        progress.report(offset, file.size());
        pending += file.read(offset, kStep);
        std::string_view bytes = pending;
        convert(bytes, *out);
        pending.erase(0, pending.size() - bytes.size());
    }
    return out;
}

std::shared_ptr<File> inUtf8(const File& file, Progress& progress)
{
    using namespace std::string_view_literals;
    constexpr std::array<std::pair<std::string_view, const char*>, 4> kMarks{{{"\xff\xfe\0\0"sv, "UTF-32LE"},
                                                                              {"\0\0\xfe\xff"sv, "UTF-32BE"},
                                                                              {"\xff\xfe", "UTF-16LE"},
                                                                              {"\xfe\xff", "UTF-16BE"}}};
    const std::string head = file.read(0, 4);
    const auto* mark =
        std::ranges::find_if(kMarks, [&](const auto& each) { return head.starts_with(each.first); });
    if (mark == kMarks.end())
        return nullptr;

    iconv_t opened = iconv_open("UTF-8", mark->second);
    if (reinterpret_cast<intptr_t>(opened) == -1)
        throw Failure(std::string("it is ") + mark->second +
                      ", which this system cannot convert. Save it as UTF-8.");
    const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
    const size_t unit = mark->first.size();
    return converted(file, unit, progress, [&](std::string_view& bytes, File& out) {
        std::string utf8(2 * bytes.size(), '\0');
        char* from = const_cast<char*>(bytes.data());
        char* to = utf8.data();
        size_t left = bytes.size();
        size_t room = utf8.size();
        // What is no character, such as half a surrogate pair, is passed over.
        while (iconv(converter.get(), &from, &left, &to, &room) == SIZE_MAX && errno == EILSEQ) {
            from += unit;
            left -= unit;
        }
        out.append({utf8.data(), to});
        bytes = {from, left};
    });
}

} // namespace tracefin
