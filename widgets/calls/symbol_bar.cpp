#include "widgets/calls/symbol_bar.h"

#include "widgets/common/theme.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QLabel>
#include <QToolButton>

namespace tracefin {

SymbolBar::SymbolBar() : m_text(new QLabel)
{
    setAccessibleName(tr("Missing symbols"));
    m_text->setTextFormat(Qt::PlainText);
    m_text->setWordWrap(true);
    auto* choose = new QToolButton;
    choose->setText(tr("Choose Folder…"));
    choose->setAccessibleName(tr("Choose the folder with the symbols"));
    choose->setToolTip(tr("A copy of the recorded machine's root file system,\nor a folder with its programs "
                          "and its kallsyms or vmlinux"));
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(6, 0, 4, 4);
    row->addWidget(m_text, 1);
    row->addWidget(choose);
    connect(choose, &QToolButton::clicked, this, [this] {
        const QString folder =
            QFileDialog::getExistingDirectory(this, tr("The Recorded Machine's Files"), m_sysroot);
        if (!folder.isEmpty())
            Q_EMIT folderChosen(folder.toStdString());
    });
}

void SymbolBar::setMissing(std::span<const MissingSymbols> missing, const std::string& sysroot)
{
    constexpr size_t kMostListed = 20;
    m_sysroot = QString::fromStdString(sysroot);
    m_text->setText(
        tr("No symbols for %1, so frames there read as library+offset.").arg(shown(namesOf(missing))));
    QStringList lines;
    for (const MissingSymbols& each : missing.first(std::min(missing.size(), kMostListed)))
        lines << shown(each.describe()).toHtmlEscaped();
    m_text->setToolTip("<p style='white-space:pre'>" + lines.join("<br>"));
    setHidden(missing.empty());
}

} // namespace tracefin
