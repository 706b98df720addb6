#include "app/call_arguments.h"
#include "app/console.h"
#include "app/trace_arguments.h"
#include "model/calls/call_replay.h"
#include "model/calls/tree_text.h"
#include "model/query/table_query.h"

namespace tracefin {
namespace {

/// The program, if the recording is of one.
std::string rootName(const Recording& recording)
{
    return recording.program.empty() ? "all" : recording.program.substr(recording.program.rfind('/') + 1);
}

void printGraph(const CallTree& tree, const std::string& root)
{
    constexpr size_t kBatch = 64 << 10;
    std::string text;
    drawGraph(tree, root, [&](std::string_view line) {
        if (text.append(line).append("\n").size() > kBatch)
            print(std::exchange(text, {}));
    });
    print(text);
}

class CallsCommand final : public Command {
public:
    void declare(Arguments& arguments) override
    {
        arguments.required("FILE", "", m_path, kFileHelp);
        arguments.flag("--graph", m_graph, "Merge the calls into one tree");
        arguments.flag("--srcline", m_sourceLines, "Say where each function is defined");
        m_calls.declare(arguments);
        m_selection.declare(arguments);
        m_plugins.declare(arguments);
    }

    ExitStatus run() override
    {
        m_calls.filter();
        m_selection.filter();
        const auto document = m_plugins.open(m_path, &m_selection);
        analyse(*document, kFunctionsTable);
        // The reader has said why a recording by uftrace is empty.
        if (!document->shared<Calls>() && document->trace().recording().format == "uftrace")
            return Done;

        const auto calls = m_calls.calls(*document);
        const CallQuery query{scopeOf(m_selection.tableExpression(*document), *document), calls->view()};
        // Samples have no order to replay.
        if (m_graph || calls->samplesOf(query.view.source))
            printGraph(callTree(calls, query, Progress()), rootName(document->trace().recording()));
        else
            writeReplay(document->trace(), *calls, query, m_sourceLines, print);
        return Done;
    }

private:
    std::string m_path;
    bool m_graph = false;
    bool m_sourceLines = false;
    CallArguments m_calls;
    SelectionArguments m_selection;
    PluginArguments m_plugins;
};

} // namespace

CommandType callsCommand()
{
    return {"calls", "Replay the function calls, or merge them into a tree",
            std::make_shared<CallsCommand>()};
}

} // namespace tracefin
