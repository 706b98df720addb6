#pragma once

#include <optional>
#include <string_view>

namespace tracefin {

/// What a function of the C or C++ library does to the lock that it is given.
struct LockFunction {
    enum Action : unsigned char {
        Takes,
        /// It may give up after a while.
        TimesOut,
        /// It gives up at once.
        Tries,
        Releases,
        /// It waits for a condition, and is without the lock meanwhile.
        Lends,
    };

    Action action = Takes;
    /// For reading, along with others.
    bool isShared = false;
};

std::optional<LockFunction> lockFunctionNamed(std::string_view name);

/// uftrace's options that record the arguments and results of those functions. -a alone knows only some.
constexpr const char* kLockOptions =
    "-A '^pthread_(mutex|rwlock|spin)_@arg1/p' -R '^pthread_(mutex|rwlock|spin)_@retval/d32'";

} // namespace tracefin
