#include "app/console.h"

#include "model/base/failure.h"
#include "model/base/text.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace tracefin {

void print(std::string_view text)
{
    const auto written = attempt("standard output", [&] {
        static const auto output = File::inherited(STDOUT_FILENO);
        output->append(text);
    });
    if (!written)
        throw Failure(written.error());
}

std::string textOfFile(const std::string& path)
{
    const auto text = attempt(path, [&] {
        constexpr size_t kLargest = 4 << 20;
        const auto file = File::open(path);
        std::string all;
        std::array<char, 4096> piece{};
        while (const ssize_t size = read(file->descriptor(), piece.data(), piece.size())) {
            if (size < 0)
                throw Failure(fmt::format("cannot read it: {}.", std::strerror(errno)));
            if (all.append(piece.data(), static_cast<size_t>(size)).size() > kLargest)
                throw Failure("it is larger than 4 MB, so it is not the text that is meant here.");
        }
        if (all.find('\0') != std::string::npos)
            throw Failure("it is not text in UTF-8.");
        return all;
    });
    if (!text)
        throw Failure(text.error());
    return *text;
}

void complain(std::string_view message)
{
    std::fputs(("tracefin: " + printable(message) + '\n').c_str(), stderr);
}

void warn(std::string_view path, std::string_view message)
{
    complain(fmt::format("{}: warning: {}", path, message));
}

} // namespace tracefin
