// libFuzzer's entry points: one program, whose target is named by $TRACEFIN_FUZZ_TARGET.

#include "tests/fuzz/targets.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <random>

namespace {

tracefin::fuzzing::Target target = nullptr;
std::string_view input;

/// Replaces a number with one at the edge of some type, or with another of the same text.
void changeNumber(std::string& text, std::minstd_rand& random)
{
    constexpr std::array kEdges{"0",
                                "1",
                                "-1",
                                "255",
                                "1024",
                                "8191",
                                "65536",
                                "2147483647",
                                "-2147483648",
                                "4294967295",
                                "3999999999",
                                "3999999999999999",
                                "-3999999999999999",
                                "9223372036854775807",
                                "-9223372036854775808",
                                "18446744073709551615",
                                "1e308"};
    const auto anyNumber = [&] {
        constexpr const char* kDigits = "0123456789";
        const size_t digit = std::min(text.find_first_of(kDigits, random() % (text.size() + 1)), text.size());
        const size_t start = text.find_last_not_of(kDigits, digit) + 1;
        return std::pair(start, text.find_first_not_of(kDigits, start) - start);
    };
    const auto [from, length] = anyNumber();
    const std::string number =
        random() % 3 == 0 ? text.substr(from, length) : kEdges[random() % kEdges.size()];
    const auto [start, size] = anyNumber();
    text.replace(start, size, number);
}

/// The same for a binary file, whose size must stay.
void changeWord(std::string& bytes, std::minstd_rand& random)
{
    constexpr std::array<int64_t, 8> kEdges{0,         -1,        1 << 20,   INT32_MAX,
                                            INT32_MIN, INT64_MAX, INT64_MIN, 3'999'999'999'000'000'000};
    const int64_t word = kEdges[random() % kEdges.size()];
    const size_t start = random() % (bytes.size() + 1);
    const size_t size = std::min<size_t>(random() % 2 ? 4 : 8, bytes.size() - start);
    bytes.replace(start, size, reinterpret_cast<const char*>(&word), size);
}

} // namespace

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

/// A whole trace allows few tries a second, and changes of single bytes would seldom make an extreme number.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed)
{
    std::minstd_rand random(seed);
    if (random() % 3 > 0)
        return LLVMFuzzerMutate(data, size, room);
    std::string content(data, data + size);
    const auto change =
        content.find('\0') != std::string::npos && random() % 4 > 0 ? changeWord : changeNumber;
    for (auto count = 1 + random() % 4; count > 0; --count)
        change(content, random);
    return content.copy(reinterpret_cast<char*>(data), room);
}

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
// NOLINTNEXTLINE(bugprone-reserved-identifier): UBSan calls this name.
extern "C" void __ubsan_on_report()
{
    std::ofstream("undefined-" + std::to_string(std::hash<std::string_view>()(input)), std::ios::binary)
        << input;
}
