#include "tests/bench/bench.h"

#include <cstdio>
#include <vector>

int main(int argc, char** argv)
{
    using namespace tracefin::bench;
    const std::vector<std::string> words(argv + 1, argv + argc);
    const std::string command = words.empty() ? "" : words[0];
    if (command == "welcome")
        return timeWindow({}, {});
    if (command == "window" && words.size() >= 2)
        return timeWindow(words[1], {words.begin() + 2, words.end()});
    if (command == "replay" && words.size() == 4)
        return replay(words[1], std::stod(words[2]), std::stod(words[3]));
    if (command == "live")
        return timeLiveWindow();
    if (command == "serial" && words.size() == 2)
        return measureSerialShare(words[1]);
    if (command == "make" && words.size() == 3)
        return makeSkewedTrace(words[1], words[2]);
    std::fputs(
        "usage: tracefin-bench welcome | window FILE [filters search sql replay jumps frames groups flame]\n"
        "       tracefin-bench serial FILE | make busy-cpu|crowd|short-lives|silence FILE\n"
        "       tracefin-bench replay FILE EVENTS_A_SECOND SECONDS | tracefin-bench live\n",
        stderr);
    return 2;
}
