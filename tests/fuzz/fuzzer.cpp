// libFuzzer's entry points: one program, whose target is named by $TRACEFIN_FUZZ_TARGET.

#include "tests/fuzz/targets.h"

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>

namespace {

tracefin::fuzzing::Target target = nullptr;
std::string_view input;

} // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/)
{
    const char* name = std::getenv("TRACEFIN_FUZZ_TARGET");
    const auto& all = tracefin::fuzzing::targets();
    if (!name || !all.contains(name)) {
        std::cerr << "Set TRACEFIN_FUZZ_TARGET to one of these:\n";
        for (const auto& each : all)
            std::cout << each.first << '\n';
        std::exit(2);
    }
    target = all.at(name);
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    input = {reinterpret_cast<const char*>(data), size};
    target(input);
    return 0;
}

/// libFuzzer keeps only the inputs that stop it, and UBSan goes on.
extern "C" void __ubsan_on_report()
{
    std::ofstream("undefined-" + std::to_string(std::hash<std::string_view>()(input)), std::ios::binary)
        << input;
}
