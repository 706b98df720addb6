#include "model/export/export.h"
#include "app/call_arguments.h"
#include "app/console.h"
#include "app/trace_arguments.h"

namespace tracefin {
namespace {

class Export final : public Command {
public:
    void declare(Arguments& arguments) override
    {
        std::vector<std::string> names;
        std::ranges::transform(kExportKinds, std::back_inserter(names), &ExportKind::name);
        arguments.required("FILE", "", m_path, kFileHelp);
        arguments.required("-o,--output", "OUT", m_output, "Where to write it; - is standard output");
        arguments.choice("--as", names, m_format, "The format, if the extension of OUT does not say it");
        m_selection.declare(arguments);
        m_calls.declare(arguments);
        m_calls.declareMeasure(arguments);
        m_plugins.declare(arguments);
    }

    ExitStatus run() override
    {
        const ExportFormat as = format();
        m_selection.filter();
        m_calls.filter();
        const auto document = m_plugins.open(m_path, &m_selection);
        const Expression selected = m_selection.expression(*document);
        if (as != ExportFormat::Dat) {
            analyse(*document);
            m_calls.apply(*document);
        }
        Progress progress;
        const auto warnings = attempt(m_output, [&] {
            return exportTrace(*document, selected, as, m_output == "-" ? "/dev/stdout" : m_output, progress);
        });
        if (!warnings)
            throw Failure(warnings.error());
        for (const std::string& warning : *warnings)
            warn(m_output, warning);
        return Done;
    }

private:
    ExportFormat format() const
    {
        for (const ExportKind& kind : kExportKinds) {
            if (m_format == kind.name)
                return kind.format;
        }
        if (const auto implied = exportFormatOf(m_output))
            return *implied;
        throw UsageError(
            "The name " + m_output +
            " does not say which format is meant. Add --as dat, perfetto, chrome, folded, sqlite or vcd.");
    }

    std::string m_path;
    std::string m_output;
    std::string m_format;
    SelectionArguments m_selection;
    CallArguments m_calls;
    PluginArguments m_plugins;
};

} // namespace

CommandType exportCommand()
{
    return {"export", "Write the selection for another tool", std::make_shared<Export>()};
}

} // namespace tracefin
