#pragma once

#include "model/kernel/kernel_recording.h"
#include "model/kernel/print_expression.h"
#include "model/kernel/printf_format.h"

namespace tracefin {

/// Prints the events of one type. Thread-safe.
/// If its print format does not parse, they are printed as name=value.
class EventPrinter {
public:
    EventPrinter(const KernelRecording& recording, const EventType& type, std::string_view format);

    void print(const Event& event, std::string& out) const;

private:
    enum class Method : uint8_t { Fields, Compiled, BinaryPrintk, Stack };

    bool compile(std::string_view printFormat);
    void printCompiled(const Event& event, std::string& out) const;
    void printBinaryPrintk(const Event& event, std::string& out) const;
    void printStack(const Event& event, std::string& out) const;
    void appendSymbol(uint64_t address, bool withOffset, std::string& out) const;
    void appendValue(const Conversion& conversion, uint64_t number, int width, int precision,
                     std::string& out) const;

    const KernelRecording& m_recording;
    const EventType& m_type;
    /// The type's own and the common ones, which the arguments point to.
    std::vector<Field> m_fields;
    Method m_method = Method::Fields;
    std::vector<Conversion> m_conversions;
    std::vector<PrintExpression> m_arguments;
};

} // namespace tracefin
