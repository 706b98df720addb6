#include "model/formats/text/perf_frames.h"

namespace tracefin::text {
namespace {

/// Both the symbol and the object may hold brackets, as in "pop(int) (/tmp/a (deleted))". Those of a symbol
/// follow it without a blank.
std::optional<Text> takeLastObject(Text& frame)
{
    int open = 0;
    for (size_t at = frame.ends_with(')') ? frame.size() : 0; at-- > 0;) {
        open += frame[at] == ')' ? 1 : frame[at] == '(' ? -1 : 0;
        if (open > 0)
            continue;
        if (at > 0 && !isBlank(frame[at - 1]))
            break;
        const Text object = frame.substr(at + 1, frame.size() - at - 2);
        frame = frame.substr(0, at);
        skipLastBlanks(frame);
        return object;
    }
    return std::nullopt;
}

} // namespace

void CallChain::add(Text symbol, Text object)
{
    Text name = symbol;
    if (takeLastWhile(name, isHexDigit).empty() || !takeLast(name, "+0x"))
        name = symbol;
    m_text.append(m_text.empty() ? "" : "\n")
        .append(name.empty() ? "[unknown]" : name)
        .append(1, '\t')
        .append(object);
}

bool CallChain::addWithAddress(Text frame)
{
    const bool hasDigit = std::ranges::any_of(frame.substr(0, frame.find(' ')), isDigit);
    if (!takeHex(frame) || (skipBlanks(frame) == 0 && !frame.empty()))
        return false;
    const auto object = takeLastObject(frame);
    // Without the object, "a good run" would pass for a frame.
    if (!object && (!hasDigit || (contains(frame, " ") && !contains(frame, "+0x"))))
        return false;
    add(frame, object.value_or(""));
    return true;
}

bool CallChain::addFromColumns(Text columns)
{
    for (const Text later : {" ilen: ", " insn: "})
        columns = columns.substr(0, columns.find(later));
    skipLastBlanks(columns);
    // An address of data may come first, with or without a name. The instruction's is padded to 16 columns.
    constexpr size_t kAddressWidth = 16;
    Text last = columns;
    for (Text rest = columns; !rest.empty();) {
        takeToken(rest);
        const size_t padding = skipBlanks(rest);
        Text afterAddress = rest;
        if (const Text word = takeToken(afterAddress);
            !afterAddress.empty() && word.size() <= kAddressWidth && padding + word.size() > kAddressWidth &&
            std::ranges::all_of(word, isHexDigit))
            last = rest;
    }
    return addWithAddress(last);
}

bool CallChain::addWithoutAddress(Text frame)
{
    const auto object = takeLastObject(frame);
    if (!object || (!object->starts_with('[') && !object->starts_with('/') && object != "inlined"))
        return false;
    add(frame, *object);
    return true;
}

} // namespace tracefin::text
