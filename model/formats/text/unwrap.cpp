#include "model/formats/text/unwrap.h"

#include "model/formats/common/encoding.h"
#include "model/formats/text/dialect.h"

#include <zlib.h>

namespace tracefin::text {
namespace {

constexpr size_t kStep = 1 << 20;

struct PackedAtrace {
    size_t offset;
    /// A terminal between the phone and the file has put a CR before every LF, in the packed bytes too.
    bool hasAddedReturns;
};

std::optional<PackedAtrace> findPackedAtrace(Text head)
{
    constexpr size_t kMostPreamble = 256;
    const size_t mark = head.substr(0, kMostPreamble).find("TRACE:");
    Text rest = mark == Text::npos ? Text() : head.substr(mark + 6);
    const Text lineEnd = takeWhile(rest, [](char c) { return c == '\r' || c == '\n'; });
    const bool isZlib = rest.size() >= 2 && rest[0] == 'x' && load<uint16_t>(rest.data(), true) % 31 == 0;
    if (lineEnd.empty() || !isZlib)
        return std::nullopt;
    return PackedAtrace{head.size() - rest.size(), lineEnd.starts_with('\r')};
}

/// Leaves a CR at the very end, since its LF may come next.
std::string takeWithoutAddedReturns(Text& bytes)
{
    std::string original;
    for (; bytes.size() > (bytes.ends_with('\r') ? 1U : 0U); bytes.remove_prefix(1)) {
        if (!bytes.starts_with("\r\n"))
            original += bytes[0];
    }
    return original;
}

std::shared_ptr<File> inflated(const File& file, Expansion outer, PackedAtrace packed,
                               std::vector<std::string>& warnings, Progress& progress)
{
    z_stream stream{};
    if (inflateInit(&stream) != Z_OK)
        throw std::bad_alloc();
    const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
    int status = Z_OK;
    std::string plain(kStep, '\0');
    auto text = converted(file, packed.offset, progress, [&](Text& bytes, File& out) {
        std::string input =
            packed.hasAddedReturns ? takeWithoutAddedReturns(bytes) : std::string(std::exchange(bytes, {}));
        stream.next_in = reinterpret_cast<Bytef*>(input.data());
        stream.avail_in = static_cast<uInt>(input.size());
        while (status == Z_OK && (stream.avail_in > 0 || stream.avail_out == 0)) {
            progress.check();
            stream.next_out = reinterpret_cast<Bytef*>(plain.data());
            stream.avail_out = kStep;
            const int result = inflate(&stream, Z_NO_FLUSH);
            status = result == Z_BUF_ERROR ? Z_OK : result;
            out.append({plain.data(), kStep - stream.avail_out});
            outer.within(stream.total_in, stream.total_out);
        }
    });
    if (status != Z_STREAM_END)
        warnings.emplace_back("The compressed trace is cut or damaged; only its beginning was unpacked.");
    return text;
}

bool isWebPage(Text head)
{
    std::string start(trimmed(head.substr(0, 64)));
    std::ranges::transform(start, start.begin(),
                           [](char c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; });
    return contains(start, "<!doctype html") || start.starts_with("<html");
}

/// Systrace's page is megabytes of viewer, then script elements with data. Some of those hold ftrace text.
/// Null if there are none.
std::shared_ptr<File> ftraceTextOfPage(const File& file, Progress& progress)
{
    enum class Place : uint8_t { Outside, AtData, InText } place = Place::Outside;
    auto out = File::temporary();
    std::string kept;
    bool foundText = false;
    LineReader reader(file, progress);
    while (const Line* line = reader.next()) {
        Text text = line->text;
        const bool closes = takeLast(text, "</script>");
        if (place == Place::AtData && !text.empty())
            place = text.starts_with('#') || kFtrace.startsEvent(text) ? Place::InText : Place::Outside;
        foundText |= place == Place::InText;
        kept.append(place == Place::InText && !line->isTooLong ? text : Text()).append(1, '\n');
        if (closes)
            place = Place::Outside;
        else if (text.starts_with("<script class=\"trace-data\"") ||
                 text.starts_with("var linuxPerfData = \""))
            place = Place::AtData;
        if (kept.size() >= kStep)
            out->append(std::exchange(kept, {}));
    }
    out->append(kept);
    return foundText ? out : nullptr;
}

/// Some terminal programs end lines with a CR alone.
bool endsLinesWithReturns(Text head)
{
    return std::ranges::count(head, '\r') > 1 && std::ranges::count(head, '\n') == 0;
}

std::shared_ptr<File> withLineFeeds(const File& file, Progress& progress)
{
    return converted(file, 0, progress, [](Text& bytes, File& out) {
        std::string lines(std::exchange(bytes, {}));
        std::ranges::replace(lines, '\r', '\n');
        out.append(lines);
    });
}

} // namespace

bool isWrapped(Text head)
{
    return findPackedAtrace(head) || isWebPage(head);
}

Input unwrap(Input input, std::vector<std::string>& warnings, Progress& progress)
{
    const auto replace = [&](std::shared_ptr<File> file) {
        if (file)
            input = Input::of(input.path, std::move(file));
    };
    if (const auto packed = findPackedAtrace(input.head))
        replace(inflated(*input.file, input.expansion, *packed, warnings, progress));
    if (endsLinesWithReturns(input.head))
        replace(withLineFeeds(*input.file, progress));
    if (isWebPage(input.head))
        replace(ftraceTextOfPage(*input.file, progress));
    return input;
}

} // namespace tracefin::text
