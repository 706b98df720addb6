#include "widgets/common/files.h"

#include "model/formats/format.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QTextBrowser>

namespace tracefin {

Settings::Settings() : QSettings(IniFormat, UserScope, "tracefin", "settings")
{
    if (!contains("version"))
        setValue("version", 1);
}

QString askToSave(QWidget* parent, const QString& title, const QString& suggestion, const QString& types)
{
    QFileDialog dialog(parent, title, suggestion, types);
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    const auto takeSuffix = [&](const QString& type) {
        dialog.setDefaultSuffix(type.section("*.", 1, 1).section(')', 0, 0).trimmed());
    };
    QObject::connect(&dialog, &QFileDialog::filterSelected, takeSuffix);
    takeSuffix(types);
    return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().value(0) : QString();
}

QString beside(const std::string& path, const QString& ending)
{
    const QFileInfo file(QString::fromStdString(path));
    return (QFileInfo(file.path()).isWritable() ? file.path() + '/' : QString()) + file.completeBaseName() +
           ending;
}

QString pathOfWholeTrace(const std::string& path)
{
    const std::string folder = attempt(path, [&] { return folderOfTrace(path); }).value_or("");
    return QDir::cleanPath(QFile::decodeName((folder.empty() ? path : folder).c_str()));
}

void showPage(QWidget* parent, const QString& title, const QString& html, QSize size)
{
    auto* dialog = new QDialog(parent);
    auto* page = new QTextBrowser;
    page->setAccessibleName(title);
    page->setFrameShape(QFrame::NoFrame);
    page->document()->setDocumentMargin(14);
    page->setHtml(html);
    auto* layout = new QVBoxLayout(dialog);
    layout->setContentsMargins({});
    layout->addWidget(page);
    dialog->setWindowTitle(title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->resize(size);
    dialog->show();
}

} // namespace tracefin
