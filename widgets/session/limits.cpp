#include "widgets/session/limits.h"

#include "widgets/common/theme.h"

#include <QInputDialog>

namespace tracefin {

std::string nameForLimit(const ThreadTable& threads, ThreadId thread)
{
    const std::string name(threads[thread].name());
    return threads.matching(name) == std::vector{thread} ? name : threads[thread].label();
}

QString limitText(const Session& session, const std::string& task)
{
    const auto& limits = session.workspace().goals.limits;
    return limits.contains(task) ? shown(formatDuration(limits.at(task))) : QString();
}

void setLimit(Session& session, const std::string& task, const QString& text)
{
    const std::string compact = QString(text).remove(' ').toStdString();
    const Duration limit = parseDuration(compact).value_or(0ns);
    // A number alone would be seconds, which nobody means here.
    if (!compact.empty() && (limit <= 0ns || !compact.ends_with('s')))
        return Q_EMIT session.noticed(
            Session::tr("A limit is a length of time with its unit, such as 100 us or 2 ms."));
    session.edit([&](Workspace& workspace) {
        workspace.goals.limits.erase(task);
        if (!compact.empty())
            workspace.goals.limits[task] = limit;
    });
}

void askForLimit(Session& session, const std::string& task, QWidget* parent)
{
    auto* dialog = new QInputDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(Session::tr("Latency Limit"));
    dialog->setLabelText(
        "<p>" +
        Session::tr("A delay of %1 is a finding if it is over (such as 100 us; empty for no limit):")
            .arg(escaped(task)) +
        "</p>");
    dialog->setTextValue(limitText(session, task));
    QObject::connect(dialog, &QInputDialog::textValueSelected, &session,
                     [&session, task](const QString& text) { setLimit(session, task, text); });
    dialog->open();
}

} // namespace tracefin
