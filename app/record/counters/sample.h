#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tracefin::record {

struct Sample {
    std::string key; // empty where the file is one value
    std::string value;

    bool operator==(const Sample&) const = default;
};

// The numbers in a file of /sys or /proc, in decimal. Lines such as "MemFree:  812 kB" give a sample each.
// Any other file gives its first number, whatever surrounds it: "37 %", "12@200000000Hz", "0x1f".
std::vector<Sample> parseSamples(std::string_view text);

} // namespace tracefin::record
