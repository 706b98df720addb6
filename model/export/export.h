#pragma once

#include "model/document/document.h"
#include "model/filter/expression.h"

#include <array>

namespace tracefin {

enum class ExportFormat : uint8_t { Dat, Perfetto, Chrome, Folded, Sqlite, Vcd };

struct ExportKind {
    ExportFormat format;
    /// For --as.
    const char* name;
    const char* title;
    /// With blanks between them, the usual one first.
    std::string_view extensions;
};

inline constexpr std::array kExportKinds{
    ExportKind{ExportFormat::Dat, "dat", "trace.dat, for trace-cmd and KernelShark", "dat"},
    ExportKind{ExportFormat::Perfetto, "perfetto", "Perfetto protobuf", "pftrace perfetto-trace perfetto pb"},
    ExportKind{ExportFormat::Chrome, "chrome", "Chrome JSON", "json"},
    ExportKind{ExportFormat::Folded, "folded", "Folded stacks, for flame graphs", "folded"},
    ExportKind{ExportFormat::Sqlite, "sqlite", "SQLite database", "sqlite sqlite3 db"},
    ExportKind{ExportFormat::Vcd, "vcd", "Buses and GPIO as VCD, for PulseView", "vcd"},
};

/// By its extension.
std::optional<ExportFormat> exportFormatOf(const std::string& path);

/// Writes what the expression selects, and returns what the format could not hold. An older file at `path`
/// stays whole until the new one is. Throws Failure and Cancelled.
std::vector<std::string> exportTrace(Document& document, const Expression& selected, ExportFormat format,
                                     const std::string& path, Progress& progress);

} // namespace tracefin
