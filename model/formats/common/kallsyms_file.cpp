#include "model/formats/common/kallsyms_file.h"

#include "model/base/failure.h"
#include "model/base/text.h"
#include "model/formats/common/unpack.h"

namespace tracefin {

std::string givenKallsyms(const SymbolSources& sources, Progress& progress)
{
    constexpr uint64_t kLargestKallsyms = 256 << 20;
    if (sources.kallsyms.empty())
        return {};
    const auto text = attempt("the kallsyms " + printable(sources.kallsyms), [&] {
        // /proc/kallsyms does not know its size, and a pipe has none.
        auto file = spool(File::open(sources.kallsyms)->descriptor(), progress);
        std::vector<std::string> damage;
        if (auto content = unpack(*file, {}, damage, progress))
            file = std::move(content);
        if (!damage.empty())
            throw Failure(damage.front());
        return file->read(0, std::min(file->size(), kLargestKallsyms));
    });
    if (!text)
        throw Failure(text.error());
    return *text;
}

void preferGivenKallsyms(KernelRecording& recording, const SymbolSources& sources, Progress& progress)
{
    if (!sources.kallsyms.empty())
        recording.kallsyms = [text = givenKallsyms(sources, progress)] { return text; };
}

} // namespace tracefin
