#pragma once

#include <functional>
#include <string>
#include <vector>

namespace tracefin::ctf {

/// Reads the traces in these folders with libbabeltrace2, and gives `send` their messages as bytes, a batch
/// at a time. It may abort on a damaged trace, and frees nothing: call it in a process of its own.
void decode(const std::vector<std::string>& folders, const std::function<void(std::string_view)>& send);

} // namespace tracefin::ctf
