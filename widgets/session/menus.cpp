#include "widgets/session/menus.h"

#include "widgets/common/theme.h"
#include "widgets/session/limits.h"

#include <QMenu>

namespace tracefin {
namespace {

void addOnlyAndHide(QMenu& menu, Session& session, const QString& what, const std::string& term)
{
    menu.addAction(Session::tr("Only %1").arg(what), [&session, term] { session.narrowFilter(term); });
    menu.addAction(Session::tr("Filter Out %1").arg(what),
                   [&session, term] { session.narrowFilter('-' + term); });
}

void addFieldActions(QMenu& menu, Session& session, const Event& event, const Field& field)
{
    const Value value = field.value(event);
    const std::string term = field.name + " == " + shorthand("", toText(value)).substr(1);
    if (numberIn(value) || std::holds_alternative<std::string>(value))
        menu.addAction(Session::tr("Only %1").arg(menuText(term.substr(0, 60))),
                       [&session, term] { session.narrowFilter(term); });
    if (std::ranges::count(session.workspace().columns, field.name) == 0) {
        menu.addAction(Session::tr("Make %1 a Column").arg(menuText(field.name)),
                       [&session, name = field.name] {
                           session.edit([&](Workspace& workspace) {
                               workspace.columns.insert(std::ranges::find(workspace.columns, "Info"), name);
                           });
                       });
    }
    menu.addSeparator();
}

} // namespace

QMenu* newContextMenu(QWidget* parent, const Session& session)
{
    auto* menu = new QMenu(parent);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(&session, &Session::tracesChanged, menu, &QMenu::close);
    return menu;
}

void addTaskActions(QMenu& menu, Session& session, size_t trace, ThreadId thread)
{
    const ThreadTable& threads = session.traces()[trace].document->threads();
    addOnlyAndHide(menu, session, Session::tr("Task %1").arg(menuText(threads[thread].label())),
                   shorthand("task", threads[thread].idleOf ? "0" : nameForLimit(threads, thread)));
    if (const LaneKey key = LaneKey::of(trace, thread); !session.workspace().isShown(key)) {
        menu.addAction(Session::tr("Show Its Lane"), [&session, key] { session.showLane(key); });
    }
    if (const ThreadGroup* group = session.traces()[trace].groups->of(thread)) {
        menu.addAction(group->process ? Session::tr("Show the Lanes of Its Process")
                                      : Session::tr("Show the Lanes of Its Namesakes"),
                       [&session, trace, id = group->id] {
                           session.goTo(trace, {.range = session.scope(trace).range, .lane = id});
                       });
    }
    if (session.traces()[trace].document->explainer()) {
        menu.addAction(Session::tr("Set Its Latency Limit…"),
                       [&session, task = nameForLimit(threads, thread), parent = menu.parentWidget()] {
                           askForLimit(session, task, parent);
                       });
    }
    menu.addSeparator();
}

bool hasLanesToHide(const Session& session)
{
    if (session.isEmpty() ||
        (session.workspace().selectedLanes.empty() && session.workspace().arrangement.filter.empty()))
        return false;
    Workspace fewer = session.workspace();
    fewer.showOnlySelected();
    return fewer.arrangement.order != session.workspace().arrangement.order;
}

void addBulkLaneActions(QMenu& menu, Session& session)
{
    const auto add = [&](const QString& text, const std::function<void(Workspace&)>& change) {
        menu.addAction(text, [&session, change] { session.edit(change); });
    };
    add(Session::tr("Hide &Empty Lanes"), &Workspace::hideEmpty);
    add(Session::tr("&Fold All"), [](Workspace& workspace) { workspace.foldAll(true); });
    add(Session::tr("&Unfold All"), [](Workspace& workspace) { workspace.foldAll(false); });
    add(Session::tr("&Reset the Lanes"), &Workspace::resetLanes);
}

void showPivot(Session& session, const std::string& table)
{
    Q_EMIT session.tabWanted(Session::tr("Pivot"));
    Q_EMIT session.pivotWanted(table);
}

void addCpuActions(QMenu& menu, Session& session, Cpu cpu)
{
    addOnlyAndHide(menu, session, Session::tr("CPU %1").arg(raw(cpu)), "cpu:" + std::to_string(raw(cpu)));
    menu.addSeparator();
}

void addEventActions(QMenu& menu, Session& session, const EventRef& event, const std::string& field)
{
    const Document& document = *session.traces()[event.part].document;
    const EventHandle read = session.rows().events().read(event);
    const EventType& type = document.trace().schema()[read->type];
    const auto cpu = document.trace().cpuOf(event.stream);
    if (const Field* clicked = type.find(field))
        addFieldActions(menu, session, *read, *clicked);
    if (const auto thread = document.threads().find(read->pid, read->time, cpu))
        addTaskActions(menu, session, event.part, *thread);
    if (cpu)
        addCpuActions(menu, session, *cpu);
    addOnlyAndHide(menu, session, Session::tr("Event %1").arg(menuText(type.name())),
                   shorthand("event", type.name()));
    menu.addAction(Session::tr("Pivot Events %1").arg(menuText(type.name())),
                   [&session, name = type.name()] { showPivot(session, name); });
    menu.addSeparator();
    Q_EMIT session.eventMenuOpening(&menu, event, type.find(field) ? field : "");
}

} // namespace tracefin
