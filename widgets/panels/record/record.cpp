// The Record menu. The window never runs as root: it starts tracefin-record through pkexec or ssh, or
// uftrace.

#include "widgets/panel.h"
#include "widgets/panels/record/kernel_dialog.h"
#include "widgets/panels/record/program_dialog.h"
#include "widgets/session/session.h"

#include <QMenuBar>

#include <unistd.h>

namespace tracefin {

PanelType recordPanel()
{
    return {.install = [](QMenuBar& menus, Session& session) {
        const auto show = [&session](RunDialog* dialog) {
            QObject::connect(dialog, &RunDialog::recorded, &session, &Session::fileWanted);
            QObject::connect(dialog, &RunDialog::watchWanted, &session, &Session::watchWanted);
            dialog->open();
        };
        QMenu* menu = menus.findChild<QMenu*>("record");
        menu->addAction(QMenu::tr("Record a &Trace…"), QKeySequence("Ctrl+R"),
                        [&menus, show] { show(new KernelDialog(geteuid() == 0, menus.window())); });
        menu->addAction(QMenu::tr("Record a &Program…"),
                        [&menus, show] { show(new ProgramDialog(menus.window())); });
    }};
}

} // namespace tracefin
