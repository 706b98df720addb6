#include "app/console.h"

#include "model/base/failure.h"
#include "model/base/text.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

namespace tracefin {

void print(std::string_view text)
{
    while (!text.empty()) {
        const ssize_t written = write(STDOUT_FILENO, text.data(), text.size());
        if (written >= 0)
            text.remove_prefix(static_cast<size_t>(written));
        else if (errno == EPIPE)
            throw ReaderLeft{};
        else if (errno != EINTR && errno != EAGAIN)
            throw Failure(fmt::format("standard output: cannot write: {}", std::strerror(errno)));
    }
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
