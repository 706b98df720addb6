#include "model/formats/text/text_recording.h"

#include "model/base/text.h"
#include "model/store/cache_file.h"

namespace tracefin {

void serialize(CacheArchive auto& archive, StrayLine& line)
{
    auto& [number, reason, text, time] = line;
    archive(number, reason, text, time);
}

void TextRecording::save(CacheWriter& writer) const
{
    TranscodedRecording::save(writer);
    writer(strayLines, strayLineCount);
}

void TextRecording::load(const Input& input)
{
    TranscodedRecording::load(input);
    (*input.stored)(strayLines, strayLineCount);
}

void TextRecording::print(const Event& event, std::string& out) const
{
    TranscodedRecording::print(event, out);
    const EventType& type = schema[event.type];
    if (type.name() != "kernel_stack" && type.name() != "user_stack")
        return;
    const Value caller = type.field("caller").value(event);
    if (const auto* frames = std::get_if<std::string>(&caller)) {
        for (std::string_view rest = *frames; !rest.empty();)
            out.append("\n => ").append(takeUntil(rest, '\n'));
    }
}

} // namespace tracefin
