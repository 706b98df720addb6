#pragma once

// trace_printk stores the address of its format and its packed arguments, and leaves the printing to us.

#include "model/kernel/kernel_recording.h"
#include "model/kernel/printed_message.h"
#include "model/kernel/printf_format.h"

namespace tracefin {

/// Appends the message of a `bprint` event. `arguments`, unless it is null, learns where in `out` each is.
void appendBinaryPrintk(const KernelRecording& recording, const Event& event, std::string& out,
                        std::vector<PrintedArgument>* arguments = nullptr);

/// As %ps does, or %pS.
void appendKernelSymbol(const KernelRecording& recording, uint64_t address, bool withOffset,
                        std::string& out);
/// A number or a symbol, as the conversion says.
void appendConverted(const KernelRecording& recording, const Conversion& conversion, uint64_t number,
                     int width, int precision, std::string& out);

inline bool extensionIsOneOf(const Conversion& conversion, const char* letters)
{
    return conversion.extension.find_first_of(letters) == 0;
}

} // namespace tracefin
