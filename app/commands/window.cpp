#include "app/command.h"

namespace tracefin {
namespace {

class Window final : public Command {
public:
    void declare(Arguments& /*arguments*/) override {}
    ExitStatus run() override { throw UsageError("name a command. Try tracefin --help."); }
};

} // namespace

CommandType windowCommand()
{
    return {"", "Shows Linux traces, and names the cause of their latency spikes.",
            std::make_shared<Window>()};
}

} // namespace tracefin
