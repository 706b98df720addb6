// What the window has for a live trace: the end of the Record menu, and the bar above the timeline.

#include "app/window/main_window.h"

#include "app/window/live_bar.h"
#include "app/window/live_view.h"
#include "widgets/bars/bars.h"
#include "widgets/common/files.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QMenu>

namespace tracefin {

void MainWindow::addLiveControls(QMenu* menu)
{
    const auto follow = [this](live::Request request) {
        m_opener.remember();
        m_opener.cancel();
        m_notice->hide();
        m_live->follow(std::move(request));
    };
    menu->addSeparator();
    add(
        menu, tr("&Follow a Growing File…"), {},
        [this, follow] {
            if (const QString path = QFileDialog::getOpenFileName(this, tr("Follow a Growing File"));
                !path.isEmpty())
                follow({QFile::encodeName(path).toStdString()});
        },
        false);
    QAction* pause = add(
        menu, tr("Pause or Resume the &Live View"), "L",
        [this] { m_live->status().isPaused ? m_live->resume() : m_live->pause(); }, false);
    QAction* stop = add(menu, tr("St&op Following"), {}, [this] { m_live->stop(); }, false);
    QAction* save = add(menu, tr("&Save What Is Held…"), {}, [this] { saveLiveTrace(); }, false);
    pause->setIconText(tr("Pause"));
    stop->setIconText(tr("Stop"));
    save->setIconText(tr("Save…"));
    auto* column = static_cast<QBoxLayout*>(centralWidget()->layout());
    column->insertWidget(column->indexOf(m_notice), new LiveBar(*m_live, *pause, *stop, *save));

    connect(m_live.get(), &LiveView::warned, this, [this](const QString& message) {
        // What ssh says of a failure comes just before what the recorder makes of it.
        constexpr int kMostShown = 3;
        QStringList lines = m_notice->message().split('\n', Qt::SkipEmptyParts) << message;
        m_notice->post(lines.mid(std::max<qsizetype>(lines.size() - kMostShown, 0)).join('\n'));
    });
    connect(&m_session, &Session::watchWanted, this,
            [follow](const QString& name, const QStringList& command) {
                live::Request request{name.toStdString()};
                std::ranges::transform(command, std::back_inserter(request.recorder), &QString::toStdString);
                follow(std::move(request));
            });
}

void MainWindow::saveLiveTrace()
{
    // What is on the screen must not be dropped while the user chooses a name.
    m_live->pause();
    const QString path = askToSave(this, tr("Save What Is Held"), "live.dat", tr("trace.dat (*.dat)"));
    if (!path.isEmpty() && m_live->isOpen())
        m_live->save(QFile::encodeName(path).toStdString());
}

} // namespace tracefin
