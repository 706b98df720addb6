#include "model/base/name_pattern.h"
#include "model/calls/calls.h"
#include "widgets/common/theme.h"
#include "widgets/session/menus.h"

#include <QApplication>
#include <QClipboard>
#include <QMenu>

namespace tracefin {

void addCallActions(QMenu& menu, Session& session, size_t trace, FunctionId function)
{
    const auto calls = session.traces()[trace].document->shared<Calls>();
    if (!calls || slot(function) >= calls->functions.size() ||
        calls->functions[function].kind == Function::None)
        return;
    const Function& chosen = calls->functions[function];
    QObject::connect(&session, &Session::tracesChanged, &menu, &QMenu::close);
    if (!calls->samplesOf(calls->view().source))
        menu.addAction(Session::tr("Go to the &Slowest Call"),
                       [=, &session] { session.goToSlowestCall(trace, function); });
    if ((chosen.number && chosen.kind == Function::Own) || !chosen.definition.empty()) {
        menu.addAction(Session::tr("Show So&urce"), [=, &session] {
            session.chooseFunction(trace, function);
            Q_EMIT session.tabWanted(Session::tr("Source"));
        });
    }
    menu.addAction(Session::tr("&Copy the Name"),
                   [name = shown(chosen.name)] { QApplication::clipboard()->setText(name); });
    menu.addSeparator();
    if (chosen.kind == Function::OffCpu || chosen.kind == Function::Task)
        return;
    for (const auto& [title, names] :
         {std::pair{Session::tr("&Only This and Its Callees (-F)"), &CallFilter::only},
          {Session::tr("Only This and Its Calle&rs (-C)"), &CallFilter::callersOf},
          {Session::tr("&Hide This (-H)"), &CallFilter::hidden},
          {Session::tr("Hide This a&nd Its Callees (-N)"), &CallFilter::without}}) {
        CallView view = calls->view();
        (view.filter.*names).push_back(NamePattern::exactly(chosen.name));
        menu.addAction(title, [=, &session] { session.setCallView(trace, view); });
    }
    menu.addSeparator();
}

} // namespace tracefin
