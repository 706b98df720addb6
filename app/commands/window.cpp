#include "app/console.h"
#include "app/live_arguments.h"
#include "app/timing_arguments.h"
#include "app/window/live_view.h"
#include "app/window/main_window.h"
#include "app/workspace_arguments.h"
#include "model/base/memory.h"

#include <QApplication>

namespace tracefin {
namespace {

/// Qt aborts when it can reach no display.
void exitWithoutDisplay(QtMsgType type, const QMessageLogContext& context, const QString& message)
{
    if (type != QtFatalMsg) {
        std::fprintf(stderr, "%s\n", qPrintable(qFormatLogMessage(type, context, message)));
        return;
    }
    complain("the window cannot reach the display. Check DISPLAY or WAYLAND_DISPLAY. Wayland needs the "
             "package qt6-wayland.");
    std::_Exit(Unusable);
}

class Window final : public Command {
public:
    void declare(Arguments& arguments) override
    {
        arguments.repeated("FILE", "", m_files,
                           "Traces to show on one timeline, or a saved view; - is standard input");
        arguments.repeated("-i,-s", "FILE", m_inputs, "The same, as KernelShark takes a trace or a session");
        arguments.repeated("-a", "FILE", m_appended, "A further trace");
        arguments.optional("--follow", "FILE", m_followed,
                           "Show text that grows, or a pipe, live; - is standard input");
        m_live.declare(arguments);
        m_selection.declare(arguments);
        m_timing.declare(arguments);
        m_plugins.declare(arguments);
    }

    ExitStatus run() override
    {
        OpenRequest request{.symbols = m_plugins.symbols()};
        for (const auto* paths : {&m_inputs, &m_files, &m_appended})
            request.paths.insert(request.paths.end(), paths->begin(), paths->end());
        if (!m_selection.filter().terms.empty() || m_selection.hasTimes() ||
            m_timing.goals() != TimingGoals()) {
            request.adjust = [this](Workspace& workspace) {
                applySelection(m_selection, workspace);
                m_timing.addTo(workspace.goals, workspace.documents());
            };
        }
        if (m_followed && (!request.paths.empty() || m_selection.hasTimes()))
            throw UsageError("--follow takes one file, and goes with no other, nor with --from or --to.");
        const live::Request followed{
            .path = m_followed.value_or(""), .memory = m_live.memory(), .symbols = request.symbols};
        request.limits = [selection = m_selection](Timestamp start) { return selection.limits(start); };
        if (std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                                qEnvironmentVariableIsEmpty)) {
            // A file that cannot be opened is the more useful thing to hear of.
            if (!request.paths.empty())
                openWorkspace(request.paths, m_plugins, m_selection);
            throw Failure("there is no display for the window. Use ssh -X, or a command such as tracefin "
                          "explain or tracefin " +
                          std::string(m_followed ? "watch." : "render."));
        }

        exemptThreadFromClaims();
        int count = 1;
        std::string name = "tracefin";
        std::array<char*, 2> words{name.data()};
        const QtMessageHandler usual = qInstallMessageHandler(exitWithoutDisplay);
        const QApplication application(count, words.data());
        qInstallMessageHandler(usual);
        QApplication::setApplicationVersion(TRACEFIN_VERSION);
        MainWindow::prepareApplication();
        MainWindow window(m_plugins.plugins());
        window.session().usesCache = m_plugins.cacheUse() != CacheUse::None;
        window.restoreLayout();
        if (!request.paths.empty())
            QMetaObject::invokeMethod(&window, [&] { window.opener().open(request); }, Qt::QueuedConnection);
        if (m_followed)
            window.liveView().follow(followed, request.adjust);
        window.show();
        QApplication::exec();
        Background::drain();
        return Done;
    }

private:
    std::vector<std::string> m_files;
    std::vector<std::string> m_inputs;
    std::vector<std::string> m_appended;
    std::optional<std::string> m_followed;
    LiveArguments m_live;
    SelectionArguments m_selection;
    TimingArguments m_timing;
    PluginArguments m_plugins;
};

} // namespace

CommandType windowCommand()
{
    return {"", "Shows Linux traces, and names the cause of their latency spikes.",
            std::make_shared<Window>()};
}

} // namespace tracefin
