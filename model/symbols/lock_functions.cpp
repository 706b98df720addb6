#include "model/symbols/lock_functions.h"

#include <array>

namespace tracefin {

std::optional<LockFunction> lockFunctionNamed(std::string_view name)
{
    // With a 64-bit time_t, glibc gives 32-bit programs names like __pthread_mutex_timedlock64.
    if (name.starts_with("__") && name.ends_with("64"))
        name = name.substr(2, name.size() - 4);
    if (name == "std::condition_variable::wait" ||
        ((name.starts_with("pthread_cond_") || name.starts_with("cnd_")) && name.ends_with("wait")))
        return LockFunction{LockFunction::Lends};
    for (const std::string_view family :
         std::array{"pthread_mutex_", "pthread_rwlock_", "pthread_spin_", "mtx_"}) {
        if (!name.starts_with(family) || !name.ends_with("lock"))
            continue;
        const std::string_view verb = name.substr(family.size());
        const bool isSure = verb == "lock" || verb == "rdlock" || verb == "wrlock";
        return LockFunction{verb == "unlock"          ? LockFunction::Releases
                            : isSure                  ? LockFunction::Takes
                            : verb.starts_with("try") ? LockFunction::Tries
                                                      : LockFunction::TimesOut,
                            verb.ends_with("rdlock")};
    }
    return std::nullopt;
}

} // namespace tracefin
