#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tracefin {

/// One conversion of a kernel printf format, with the text before it.
struct Conversion {
    std::string before;
    /// 'd', 's', 'p' and so on; 0 for the text at the end.
    char letter = 0;
    /// What follows %p, such as "S" or "I4".
    std::string extension;
    /// Of the argument, in bytes.
    uint32_t size = 4;
    int width = 0;
    int precision = -1;
    bool widthIsArgument = false;
    bool precisionIsArgument = false;
    bool leftAligned = false;
    bool zeroPadded = false;
    bool alternate = false;
    /// '+', ' ' or 0.
    char positiveSign = 0;
};

/// `format` is as in C source, with its backslashes.
std::vector<Conversion> parsePrintf(std::string_view format, uint32_t longSize);

/// For the letters d, i, u, x, X, o, c and p.
void appendNumber(std::string& out, const Conversion& conversion, uint64_t number, int width, int precision);
/// Cuts and pads what has been appended since `start`, as %s does.
void fitText(std::string& out, size_t start, const Conversion& conversion, int width, int precision);

} // namespace tracefin
