#include "app/command.h"
#include "model/base/failure.h"

#include <unistd.h>

#include <cstring>
#include <filesystem>

namespace tracefin {
namespace {

class Record final : public Command {
public:
    void takeOver(char** argv) override
    {
        std::string recorder =
            std::filesystem::read_symlink("/proc/self/exe").replace_filename("tracefin-record");
        argv[0] = recorder.data();
        execv(argv[0], argv);
        throw Failure(recorder + ": cannot run it: " + std::strerror(errno));
    }
    void declare(Arguments& /*arguments*/) override {}
    ExitStatus run() override { return Unusable; }
};

} // namespace

CommandType recordCommand()
{
    return {"record", "Record a trace, here or on a board; the same as tracefin-record",
            std::make_shared<Record>()};
}

} // namespace tracefin
