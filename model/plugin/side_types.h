#pragma once

#include "model/base/ids.h"

#include <vector>

namespace tracefin {

/// A second base for an Analysis some of whose types matter only beside its others. If the trace has none of
/// those others, a replay reads nothing for it.
class WithSideTypes {
public:
    virtual ~WithSideTypes() = default;
    virtual std::vector<TypeId> sideTypes() const = 0;
};

} // namespace tracefin
