// Gives each document the one reader of printed fields that its filters, rules and tables share.

#include "model/document/document.h"
#include "model/kernel/printed_reader.h"

namespace tracefin {

Plugin printedPlugin()
{
    struct Sharer final : Analysis {
        Results finish(const Document& document) override
        {
            return {.shared = std::make_shared<const PrintedReader>(document.trace())};
        }
    };
    return {.name = "printed",
            .description = "The arguments of trace_printk and of markers, as fields",
            .runsDuringLoad = true,
            .start = [](const Recording&) { return std::make_unique<Sharer>(); }};
}

} // namespace tracefin
