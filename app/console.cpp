#include "app/console.h"

#include "model/base/failure.h"
#include "model/base/text.h"

#include <fmt/core.h>
#include <unistd.h>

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

void complain(std::string_view message)
{
    std::fputs(("tracefin: " + printable(message) + '\n').c_str(), stderr);
}

void warn(std::string_view path, std::string_view message)
{
    complain(fmt::format("{}: warning: {}", path, message));
}

} // namespace tracefin
