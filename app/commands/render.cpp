#include "app/call_arguments.h"
#include "app/timing_arguments.h"
#include "app/window/main_window.h"
#include "app/workspace_arguments.h"
#include "model/base/text.h"
#include "model/query/table_query.h"
#include "widgets/common/theme.h"
#include "widgets/flame/flame_picture.h"
#include "widgets/tables/panel_tabs.h"
#include "widgets/timeline/handover.h"

#include <QApplication>
#include <QFontDatabase>
#include <QPainter>
#include <QThread>

#include <fmt/core.h>

#include <future>

namespace tracefin {
namespace {

constexpr int kDefaultWidth = 1920;
constexpr int kSmallestSide = 16;
constexpr int kLargestSide = 16384;

QSize sizeIn(std::string_view text)
{
    const std::string whole(text);
    const auto width = parseInteger(takeUntil(text, 'x'));
    const auto height = parseInteger(text);
    if (!width || !height || std::min(*width, *height) < kSmallestSide ||
        std::max(*width, *height) > kLargestSide)
        throw UsageError("--size '" + whole + "': give width and height, from 16 to 16384, as in 1920x1080.");
    return {static_cast<int>(*width), static_cast<int>(*height)};
}

/// It stays until the program ends: `serve` draws many times, and cached text keeps to the first
/// application's fonts.
void startQt()
{
    static int count = 1;
    static std::string name = "tracefin";
    static std::array<char*, 2> words{name.data()};
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qputenv("QT_LOGGING_RULES", "*=false");
    qunsetenv("QT_QPA_PLATFORMTHEME");
    [[maybe_unused]] static const auto* const application = new QApplication(count, words.data());
}

void settle()
{
    do {
        QApplication::processEvents();
        QThread::msleep(1);
    } while (!Background::busyOnes().empty());
    QApplication::processEvents();
}

void showTab(const MainWindow& window, const std::string& title)
{
    QTabWidget& tabs = *window.findChild<PanelTabs*>();
    QStringList titles;
    for (int index = 0; index < tabs.count(); ++index)
        titles << tabs.tabText(index);
    const auto index = titles.indexOf(QString::fromStdString(title), 0);
    if (index < 0)
        throw Failure("there is no tab " + title + ". This trace has " + titles.join(", ").toStdString() +
                      '.');
    tabs.setCurrentIndex(static_cast<int>(index));
    settle();
}

class Render final : public Command {
public:
    void declare(Arguments& arguments) override
    {
        arguments.repeated("FILE", "", m_files,
                           "Traces, a saved view, or a view and the traces to apply it to");
        arguments.required("-o,--output", "OUT.png|OUT.svg", m_output,
                           "The picture to write; or OUT.html or OUT.md, for a report on a finding");
        arguments.choice("--view", {"timeline", "flame", "window"}, m_view, "What to draw");
        arguments.optional("--size", "WxH", m_size,
                           "In pixels; by default 1920 wide, and as high as the lanes need");
        arguments.optional("--finding", "N", m_finding, "Go to this finding first, counting from 1");
        arguments.optional("--tab", "TITLE", m_tab, "Window: show this tab");
        arguments.choice("--theme", {"light", "dark"}, m_theme, "The colours");
        m_selection.declare(arguments);
        m_timing.declare(arguments);
        m_calls.declare(arguments);
        arguments.flag("--bottom-up", m_isBottomUp, "Flame graph: start from where the time was spent");
        arguments.choice("--by", {"usual", "time", "count"}, m_measure,
                         "Flame graph: what a frame's width means");
        m_plugins.declare(arguments);
    }

    ExitStatus run() override
    {
        const QSize size = m_size ? sizeIn(*m_size) : QSize(kDefaultWidth, m_view == "window" ? 1080 : 0);
        const QString output = QString::fromStdString(m_output).toLower();
        if (m_files.empty())
            throw UsageError("render needs a FILE. Try tracefin render --help.");
        m_isReport = output.endsWith(".html") || output.endsWith(".md");
        if (!m_isReport && !output.endsWith(".png") && !output.endsWith(".svg") &&
            !output.startsWith("/dev/"))
            throw UsageError("-o '" + m_output +
                             "': the name must end in .png or .svg, or for a report in .html or .md.");
        if (m_isReport && m_view != "timeline")
            throw UsageError("a report has the timeline's picture, so it takes no --view.");
        if (m_finding == 0U)
            throw UsageError("--finding counts from 1.");
        if (m_finding && m_view == "flame")
            throw UsageError("--finding goes with the timeline or the window, not with a flame graph.");
        m_selection.filter();
        m_calls.filter();

        startQt();
        // Finding the fonts takes as long as loading half a million events.
        auto fonts = std::async(std::launch::async, [] { QFontDatabase::families(); });
        Workspace workspace = openWorkspace(m_files, m_plugins, m_selection);
        const Flame flame = m_view == "flame" ? flameOf(*workspace.traces().front().document) : Flame();
        for (size_t trace = flame.tree ? 1 : 0; trace < workspace.traces().size(); ++trace)
            m_calls.apply(*workspace.traces()[trace].document);
        applySelection(m_selection, workspace);
        m_timing.addTo(workspace.goals, workspace.documents());

        fonts.get();
        Theme::choose(m_theme == "dark" ? Theme::Choice::Dark : Theme::Choice::Light);
        const auto written = attempt(m_output, [&] {
            for (const std::string& file : m_files)
                refuseToOverwrite(m_output, file);
            for (const Document* document : workspace.documents())
                refuseToOverwrite(m_output, document->path());
            if (flame.tree)
                return writeFlamePicture(m_output, size, flame);
            m_view == "window" || m_finding || m_isReport || workspace.savedFocus
                ? drawSession(std::move(workspace), size)
                : drawTimeline(workspace, size);
        });
        Background::drain();
        if (!written)
            throw Failure(written.error());
        return Done;
    }

private:
    Flame flameOf(Document& document) const
    {
        CallTree tree = m_calls.tree(document, scopeOf(m_selection.tableExpression(document), document));
        const CallTree::Measure measure = m_measure == "usual"  ? tree.usualMeasure()
                                          : m_measure == "time" ? CallTree::Measure::Weight
                                                                : CallTree::Measure::Count;
        return {std::make_shared<const CallTree>(m_isBottomUp ? inverted(tree, Progress()) : std::move(tree)),
                measure};
    }

    void drawTimeline(Workspace workspace, QSize size) const
    {
        Progress progress;
        workspace.summariseGroups(progress);
        std::vector<EventList::Part> parts;
        for (const OpenTrace& trace : workspace.traces())
            parts.push_back({trace.document,
                             select(*trace.document, workspace.expression(parts.size()), progress),
                             trace.offset});
        const TimelinePicture picture(size, std::move(workspace), EventList(std::move(parts)));
        writePicture(m_output, picture.size(), picture);
    }

    void drawSession(Workspace workspace, QSize size) const
    {
        QString failure;
        MainWindow window({});
        Session& session = window.session();
        QObject::connect(&session, &Session::failed, [&](const QString& message) { failure = message; });
        window.resize(size);
        window.show();
        // A report looks only within --from and --to.
        if (m_isReport && m_selection.hasTimes())
            workspace.selectedRange = workspace.arrangement.zoom;
        session.reset(std::move(workspace));
        settle();
        if (m_finding || (m_isReport && !session.explanation()))
            session.goToFinding(m_finding.value_or(1) - 1);
        settle();
        if (!failure.isEmpty())
            throw Failure(failure.toStdString());
        if (m_finding && !session.currentFinding())
            throw Failure(
                fmt::format("there is no finding {} to draw; the selection has {}.", *m_finding,
                            counted(session.findings() ? std::ssize(*session.findings()) : 0, "finding")));
        if (m_tab)
            showTab(window, *m_tab);
        if (m_isReport)
            return writeReport(session, m_output);
        if (m_view == "window")
            return writePicture(m_output, size, [&](QPainter& painter) { window.render(&painter); });
        const TimelinePicture picture = pictureOf(session, size);
        writePicture(m_output, picture.size(), picture);
    }

    std::vector<std::string> m_files;
    std::string m_output;
    std::string m_view = "timeline";
    std::string m_theme = "light";
    std::optional<std::string> m_size;
    std::optional<std::string> m_tab;
    std::optional<size_t> m_finding;
    std::string m_measure = "usual";
    bool m_isBottomUp = false;
    bool m_isReport = false;
    CallArguments m_calls;
    SelectionArguments m_selection;
    TimingArguments m_timing;
    PluginArguments m_plugins;
};

} // namespace

CommandType renderCommand()
{
    return {"render", "Draw a picture or write a report, with no display", std::make_shared<Render>()};
}

} // namespace tracefin
