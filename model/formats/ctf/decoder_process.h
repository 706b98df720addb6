#pragma once

#include "model/base/progress.h"
#include "model/formats/ctf/message.h"

#include <functional>

namespace tracefin::ctf {

/// Gives `take` the events, losses and environments of the traces in these folders. Returns why it stopped
/// before their end, if it did.
///
/// libbabeltrace2 aborts on some damage, and maps its files, so it runs in a child process. That also lets it
/// be cancelled, and decode on one core while the events are written on another.
std::optional<std::string> readMessages(const std::vector<std::string>& folders,
                                        const std::function<void(Message&)>& take, const Progress& progress);

} // namespace tracefin::ctf
