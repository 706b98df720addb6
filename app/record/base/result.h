#pragma once

#include <fmt/core.h>
#include <tl/expected.hpp>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace tracefin::record {

// The error is a message for the user: what failed, why, and what to try.
template <typename T = void>
using Result = tl::expected<T, std::string>;

template <typename... Args>
tl::unexpected<std::string> fail(fmt::format_string<Args...> format, Args&&... args)
{
    return tl::unexpected(fmt::format(format, std::forward<Args>(args)...));
}

inline std::string errnoText()
{
    return std::generic_category().message(errno);
}

template <typename T>
T valueOf(Result<T>&& result)
{
    return *std::move(result);
}

inline void valueOf(Result<>&&) {}

} // namespace tracefin::record

// Yields the value of a Result, or returns its error from the enclosing function.
#define TRY(expression)                                                                                      \
    ({                                                                                                       \
        auto tried = (expression);                                                                           \
        if (!tried)                                                                                          \
            return tl::unexpected(std::move(tried.error()));                                                 \
        valueOf(std::move(tried));                                                                           \
    })
