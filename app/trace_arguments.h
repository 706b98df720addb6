#pragma once

#include "app/command.h"
#include "model/document/document.h"
#include "model/filter/expression.h"
#include "model/open/extensions.h"
#include "model/query/row_text.h"
#include "model/symbols/symbol_sources.h"

namespace tracefin {

class SelectionArguments;
struct DocumentRequest;
struct LoadLimits;
enum class CacheUse : uint8_t;

/// The trace needs more memory than is free.
class DoesNotFit : public Failure {
public:
    using Failure::Failure;
};

/// What every command that reads a trace takes, besides the trace.
class PluginArguments {
public:
    void declare(Arguments& arguments);
    /// With the shipped rules, the user's own, and --rules and --plugin. Throws Failure.
    std::vector<Plugin> plugins() const;
    /// --sysroot, --kallsyms and --vmlinux.
    SymbolSources symbols() const;
    /// By --no-cache.
    CacheUse cacheUse() const;
    /// From now on, a trace that does not fit in memory is refused with DoesNotFit.
    void stayInMemory() { m_staysInMemory = true; }

    /// Loads a trace, and writes its warnings to standard error. If it does not fit in memory, it loads the
    /// selection's times and CPUs only, or else all of it into files. `sources` stand in for the flags.
    /// Throws Failure.
    std::shared_ptr<Document> load(const std::string& path, const SelectionArguments* selection = nullptr,
                                   const std::optional<SymbolSources>& sources = {}) const;
    /// The same, and leaves a sound index on disk.
    std::shared_ptr<Document> index(const std::string& path) const;
    /// The same as `load`, but the trace stays until the program ends.
    std::shared_ptr<Document> open(const std::string& path, const SelectionArguments* selection = nullptr,
                                   const std::optional<SymbolSources>& sources = {}) const;
    /// From now on, `open` gives this trace for its path instead of loading it again.
    static void share(std::shared_ptr<Document> document);

private:
    DocumentRequest requestFor(const std::string& path) const;

    ExtensionFiles m_files;
    std::optional<std::string> m_sysroot;
    std::optional<std::string> m_kallsyms;
    std::optional<std::string> m_vmlinux;
    bool m_ignoresCache = false;
    bool m_staysInMemory = false;
};

/// Runs the plugins that have not run yet, or only those that a table needs, and writes any new warnings.
void analyse(Document& document, const std::optional<std::string>& table = {});

/// --cpu, --task, --event, --from, --to and --filter.
class SelectionArguments {
public:
    void declare(Arguments& arguments);

    bool hasTimes() const { return m_from || m_to; }
    /// All but the times. Throws UsageError, so call it before a long load too.
    Filter filter() const;
    TimeRange range(Timestamp traceStart) const;
    /// The times and the CPUs.
    LoadLimits limits(Timestamp traceStart) const;
    /// All of it, checked against the trace's fields. Warns of tasks and events that the trace lacks.
    Expression expression(const Document& document) const;
    /// The same for the rows of a table, whose columns are checked later.
    Expression tableExpression(const Document& document) const;

private:
    std::vector<std::string> m_cpus;
    std::vector<std::string> m_tasks;
    std::vector<std::string> m_events;
    std::vector<std::string> m_filters;
    std::optional<std::string> m_from;
    std::optional<std::string> m_to;
};

/// --format
class FormatArgument {
public:
    void declare(Arguments& arguments)
    {
        arguments.choice("--format", {"text", "csv", "jsonl"}, m_name, "How to write the rows");
    }
    TextFormat value() const
    {
        return m_name == "csv"     ? TextFormat::Csv
               : m_name == "jsonl" ? TextFormat::JsonLines
                                   : TextFormat::Text;
    }

private:
    std::string m_name = "text";
};

/// Throws UsageError.
Timestamp timeArgument(const std::string& flag, const std::string& text, Timestamp traceStart);

constexpr const char* kFileHelp = "A trace of any format; - is standard input";

} // namespace tracefin
