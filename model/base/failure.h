#pragma once

#include <tl/expected.hpp>

#include <new>
#include <stdexcept>
#include <string>

namespace tracefin {

/// Input or output that cannot be used. The message is for the user: the cause, then what to try.
/// Readers throw it; the entry points that call them turn it into a Result with `attempt`.
class Failure : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

template <typename T>
using Result = tl::expected<T, std::string>;

/// Runs `work`, and turns what it throws into a message that starts with `subject`, usually a file name.
template <typename Work>
auto attempt(const std::string& subject, const Work& work) -> Result<decltype(work())>
{
    try {
        if constexpr (std::is_void_v<decltype(work())>) {
            work();
            return {};
        } else {
            return work();
        }
    } catch (const std::bad_alloc&) {
        return tl::unexpected(subject + ": there is not enough memory for it");
    } catch (const std::exception& failure) {
        return tl::unexpected(subject + ": " + failure.what());
    }
}

} // namespace tracefin
