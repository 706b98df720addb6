#include "app/window/welcome_page.h"

#include "app/window/opener.h"

#include <QBoxLayout>
#include <QFileInfo>
#include <QLabel>
#include <QPushButton>

namespace tracefin {

WelcomePage::WelcomePage(QWidget* parent) : QWidget(parent), m_recent(new QLabel)
{
    setAutoFillBackground(true);
    setBackgroundRole(QPalette::Base);
    auto* icon = new QLabel;
    icon->setPixmap(QIcon(":/tracefin.svg").pixmap(88, 88));
    auto* title = new QLabel("<span style='font-size:24pt'>Tracefin</span>");
    auto* motto = new QLabel(tr("Opens Linux traces, and names the cause of their latency spikes."));
    auto* browse = new QPushButton(tr("Open a Trace…"));
    auto* example = new QPushButton(tr("Open the Example"));
    auto* hint = new QLabel(tr("Or drop a file here, paste a log with Ctrl+V, or record with Ctrl+R."));
    hint->setForegroundRole(QPalette::PlaceholderText);
    m_recent->setAccessibleName(tr("Recent files"));
    m_recent->setTextInteractionFlags(Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard);

    auto* buttons = new QHBoxLayout;
    for (QPushButton* button : {browse, example}) {
        button->setMinimumSize(170, 34);
        buttons->addWidget(button);
    }
    auto* column = new QVBoxLayout(this);
    column->setSpacing(12);
    column->addStretch(2);
    for (QWidget* each : {icon, title, motto})
        column->addWidget(each, 0, Qt::AlignHCenter);
    column->addSpacing(8);
    column->addLayout(buttons);
    column->setAlignment(buttons, Qt::AlignHCenter);
    for (QWidget* each : {hint, m_recent})
        column->addWidget(each, 0, Qt::AlignHCenter);
    column->addStretch(3);

    connect(browse, &QPushButton::clicked, this, &WelcomePage::browseWanted);
    connect(example, &QPushButton::clicked, this,
            [this] { Q_EMIT fileWanted(QString::fromStdString(Opener::examplePath())); });
    connect(m_recent, &QLabel::linkActivated, this,
            [this](const QString& index) { Q_EMIT fileWanted(Opener::recentFiles().value(index.toInt())); });
}

void WelcomePage::showEvent(QShowEvent* /*event*/)
{
    constexpr int kMostShown = 6;
    const QStringList recent = Opener::recentFiles().mid(0, kMostShown);
    QString rows;
    for (int index = 0; index < recent.size(); ++index) {
        const QFileInfo file(recent[index]);
        rows += QString("<tr><td style='padding:2px 14px 2px 0'><a href='%1'>%2</a></td><td "
                        "style='padding:2px 0'>%3</td></tr>")
                    .arg(QString::number(index), file.fileName().toHtmlEscaped(),
                         fontMetrics().elidedText(file.path(), Qt::ElideMiddle, 320).toHtmlEscaped());
    }
    m_recent->setText(rows.isEmpty() ? QString()
                                     : "<br><b>" + tr("Recent") + "</b><table>" + rows + "</table>");
}

} // namespace tracefin
