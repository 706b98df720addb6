#include "app/console.h"
#include "app/trace_arguments.h"
#include "model/budgets/report.h"

namespace tracefin {
namespace {

class CheckBudgets final : public Command {
public:
    void declare(Arguments& arguments) override
    {
        arguments.required("FILE", "", m_path, kFileHelp);
        arguments.required("--budgets", "FILE", m_budgetFile, "The budgets, in TOML");
        arguments.optional("--baseline", "FILE", m_baseline, "An earlier trace, for budgets of growth");
        arguments.optional("--junit", "OUT.xml", m_junit, "Also write a JUnit report");
        arguments.flag("--json", m_json, "Write JSON");
        m_plugins.declare(arguments);
    }

    ExitStatus run() override
    {
        budgets::Report report{m_path, m_budgetFile};
        std::vector<budgets::Budget> all;
        try {
            all = budgets::parseBudgets(textOfFile(m_budgetFile), m_budgetFile);
        } catch (const Failure& failure) {
            // The report of an earlier run must not stay and pass for this one's.
            report.mistake = failure.what();
            writeJunit(report);
            throw;
        }
        const budgets::Run trace = opened(m_path);
        const budgets::Run baseline =
            m_baseline ? opened(*m_baseline)
                       : tl::unexpected<std::string>("give an earlier trace with --baseline.");
        report.document = trace.value_or(nullptr);
        for (const budgets::Budget& budget : all)
            report.verdicts.push_back(judge(budget, trace, baseline));
        writeJunit(report);
        try {
            print(m_json ? reportAsJson(report) : reportAsText(report));
            // NOLINTNEXTLINE(bugprone-empty-catch): The status counts, whoever reads the text.
        } catch (const ReaderLeft&) {
        }
        return std::array{Done, Unusable, OverBudget}[slot(worstStatus(report.verdicts))];
    }

private:
    budgets::Run opened(const std::string& path) const
    {
        try {
            auto document = m_plugins.open(path);
            analyse(*document);
            return document;
        } catch (const Failure& failure) {
            complain(failure.what());
            return tl::unexpected(failure.what());
        }
    }

    void writeJunit(const budgets::Report& report) const
    {
        if (!m_junit)
            return;
        const auto written = attempt(*m_junit, [&] {
            for (const std::string& input : {m_path, m_budgetFile, m_baseline.value_or(m_path)})
                refuseToOverwrite(*m_junit, input);
            try {
                replaceFile(*m_junit, reportAsJunit(report));
            } catch (const ReaderLeft&) {
                throw Failure("nobody reads it.");
            }
        });
        if (!written)
            throw Failure(written.error());
    }

    std::string m_path;
    std::string m_budgetFile;
    std::optional<std::string> m_baseline;
    std::optional<std::string> m_junit;
    bool m_json = false;
    PluginArguments m_plugins;
};

} // namespace

CommandType checkCommand()
{
    return {"check", "Hold a trace to a file of latency budgets", std::make_shared<CheckBudgets>()};
}

} // namespace tracefin
