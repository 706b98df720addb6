// What the longer entries of the menus do, with the dialogs that they need.

#include "app/window/main_window.h"

#include "app/window/live_view.h"
#include "app/window/panes.h"
#include "model/base/file.h"
#include "model/query/vocabulary.h"
#include "model/view/view_file.h"
#include "widgets/bars/bars.h"
#include "widgets/common/files.h"
#include "widgets/common/theme.h"
#include "widgets/timeline/handover.h"
#include "widgets/timeline/timeline.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QInputDialog>
#include <QListWidget>
#include <QMessageBox>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QPushButton>

namespace tracefin {
namespace {

std::optional<std::string> askForText(QWidget* parent, const QString& title, const QString& label,
                                      const std::string& text)
{
    bool accepted = false;
    const QString answer = QInputDialog::getText(parent, title, label, QLineEdit::Normal,
                                                 QString::fromStdString(text), &accepted);
    return accepted ? std::optional(answer.trimmed().toStdString()) : std::nullopt;
}

std::set<std::string> choicesFor(const Session& session, const std::string& keyword)
{
    std::set<std::string> names;
    for (const Document* document : session.documents()) {
        if (keyword == "cpu")
            std::ranges::transform(document->trace().cpus(), std::inserter(names, names.end()),
                                   [](Cpu cpu) { return std::to_string(raw(cpu)); });
        else
            std::ranges::move(keyword == "task" ? taskNames(document->threads())
                                                : eventNames(document->trace()),
                              std::inserter(names, names.end()));
    }
    return names;
}

} // namespace

void MainWindow::browse(bool appends)
{
    openPaths(QFileDialog::getOpenFileNames(this, appends ? tr("Add Trace") : tr("Open a Trace or a View"),
                                            QFileInfo(Opener::recentFiles().value(0)).path()),
              appends);
}

void MainWindow::paste()
{
    const QMimeData* content = QApplication::clipboard()->mimeData();
    if (content && content->hasUrls() && content->urls().front().isLocalFile())
        return openPaths({content->urls().front().toLocalFile()});
    if (!content || content->text().trimmed().isEmpty())
        return m_notice->post(tr("The clipboard holds no text. Copy a log first."));
    const auto spooled = attempt("clipboard", [&] {
        auto file = File::temporary();
        file->append(content->text().toStdString());
        m_opener.open({.paths = {"clipboard"}, .pasted = file});
    });
    if (!spooled)
        m_notice->post(shown(spooled.error()));
}

void MainWindow::saveView(bool asksForName)
{
    if (m_live->isOpen())
        return saveLiveTrace();
    if (std::ranges::any_of(m_session.traces(),
                            [](const OpenTrace& trace) { return trace.fingerprint.empty(); }))
        return m_notice->post(tr("A view refers to its traces, so they must be files, and fully loaded. "
                                 "Export what was pasted or piped first."));
    const QString path =
        asksForName || m_opener.viewPath.isEmpty()
            ? askToSave(this, tr("Save View"), beside(m_session.documents().front()->path(), ".view.json"),
                        tr("Tracefin view (*.json)"))
            : m_opener.viewPath;
    if (path.isEmpty() || m_session.isEmpty())
        return;
    if (const auto written = writeView(SavedView::of(m_session.workspaceToSave()), path.toStdString());
        !written)
        return m_notice->post(shown(written.error()));
    m_opener.viewPath = path;
    m_notice->postSuccess(tr("Saved %1.").arg(path));
}

void MainWindow::applyView()
{
    const QString path = QFileDialog::getOpenFileName(this, tr("Apply a View or KernelShark Filters"), {},
                                                      tr("Views and filters (*.json);;All files (*)"));
    if (path.isEmpty())
        return;
    const auto view = readView(path.toStdString());
    QStringList problems;
    m_session.edit([&](Workspace& workspace) {
        for (const std::string& problem : view ? view->applyTo(workspace) : std::vector{view.error()})
            problems << shown(problem);
    });
    m_notice->post(problems.join('\n'));
    m_session.reanalyse();
}

void MainWindow::exportPicture()
{
    const std::string path =
        askToSave(this, tr("Export Picture"), beside(m_session.documents().front()->path(), ".png"),
                  tr("PNG picture (*.png);;SVG drawing (*.svg)"))
            .toStdString();
    if (path.empty() || m_session.isEmpty())
        return;
    const TimelinePicture picture = pictureOf(m_session, {std::max(m_panes->timeline().width(), 1200), 0});
    const auto written = attempt(path, [&] {
        for (const Document* document : m_session.documents())
            refuseToOverwrite(path, document->path());
        writePicture(path, picture.size(), picture);
    });
    written ? m_notice->postSuccess(tr("Saved %1.").arg(shown(path)))
            : m_notice->post(shown(written.error()));
}

void MainWindow::exportReport()
{
    const std::string path =
        askToSave(this, tr("Export Report"), beside(m_session.documents().front()->path(), ".html"),
                  tr("Web page (*.html);;Markdown (*.md)"))
            .toStdString();
    if (path.empty() || m_session.isEmpty())
        return;
    const auto written = attempt(path, [&] {
        for (const Document* document : m_session.documents())
            refuseToOverwrite(path, document->path());
        writeReport(m_session, path);
    });
    written ? m_notice->postSuccess(tr("Saved %1.").arg(shown(path)))
            : m_notice->post(shown(written.error()));
}

void MainWindow::copyReport()
{
    QApplication::clipboard()->setText(QString::fromStdString(reportAsMarkdown(m_session)));
    m_notice->postSuccess(tr("The report is on the clipboard, as Markdown."));
}

void MainWindow::startSearch()
{
    Searchable* own = Searchable::around(focusWidget());
    (own ? own : &m_panes->search())->startSearch();
}

/// Each press undoes one thing, the nearest first.
void MainWindow::escape()
{
    QWidget* focused = focusWidget();
    const bool isTyping = qobject_cast<QLineEdit*>(focused) || qobject_cast<QPlainTextEdit*>(focused);
    Searchable* own = Searchable::around(focused);
    const bool hadSearch = (own && own->endSearch()) || (!isTyping && m_panes->search().endSearch());
    if (isTyping && (focused->hasFocus() || own == &m_panes->search()))
        m_panes->timeline().setFocus();
    else if (!isTyping && !hadSearch)
        m_session.clearSelection();
}

bool MainWindow::askAboutExports()
{
    if (!m_session.isWriting())
        return true;
    QMessageBox question(QMessageBox::Question, tr("Quit"), tr("A file is still being written."),
                         QMessageBox::Cancel, this);
    QPushButton* wait = question.addButton(tr("Quit When It Is Done"), QMessageBox::AcceptRole);
    const QPushButton* now = question.addButton(tr("Quit Without It"), QMessageBox::DestructiveRole);
    question.setDefaultButton(wait);
    question.exec();
    if (question.clickedButton() == wait) {
        // A failure calls the quitting off, so that its message can be read.
        auto* watch = new QTimer(this);
        connect(&m_session, &Session::failed, watch, &QTimer::stop);
        connect(watch, &QTimer::timeout, this, [this, watch] {
            if (!m_session.isWriting()) {
                watch->stop();
                close();
            }
        });
        watch->start(50);
    }
    return question.clickedButton() == now;
}

void MainWindow::typeOffset()
{
    if (m_session.traces().size() < 2)
        return m_notice->post(tr("Add a second trace first."));
    const size_t trace =
        m_session.focus().trace > 0 ? m_session.focus().trace : m_session.traces().size() - 1;
    const auto text = askForText(this, tr("Line Up by an Offset"),
                                 tr("Add this to the times of trace %1, as in -1.5ms:").arg(trace + 1),
                                 formatSeconds(m_session.traces()[trace].offset));
    if (const auto offset = text ? parseDuration(text->substr(text->starts_with('+') ? 1 : 0)) : std::nullopt;
        offset && trace < m_session.traces().size())
        m_session.edit([&](Workspace& workspace) { workspace.setOffset(trace, *offset); });
    else if (text)
        m_notice->post(tr("\"%1\" is not a length of time. Write it as in -1.5ms.").arg(shown(*text)));
}

void MainWindow::lineUpMarkers()
{
    const auto a = m_session.markedEvent(0);
    const auto b = m_session.markedEvent(1);
    if (!a || !b || a->part == b->part)
        return m_notice->post(
            tr("Click an event of one trace, then Shift+click the same moment in another."));
    const Timestamp time = m_session.rows().events().timeOf(*a);
    const Duration distance = time - m_session.rows().events().timeOf(*b);
    m_session.edit([&](Workspace& workspace) {
        workspace.setOffset(b->part, workspace.traces()[b->part].offset + distance);
        workspace.markers = {time, time};
    });
}

void MainWindow::goToTime()
{
    const auto text = askForText(this, tr("Go to a Time"),
                                 tr("Seconds as the trace prints them, +1.5ms from the start, or #row:"), {});
    if (!text || m_session.isEmpty())
        return;
    if (text->starts_with('#')) {
        const EventList everything = m_session.rows().events().unfiltered();
        if (const auto event = everything.row(Row{QString::fromStdString(*text).mid(1).toLongLong()}))
            return m_session.selectEvent(*event);
    } else if (const auto time = parseTime(*text, m_session.workspace().range().start);
               time && *time >= m_session.workspace().range().start &&
               *time <= m_session.workspace().range().end) {
        return m_session.centreOn(*time);
    }
    m_notice->post(tr("\"%1\" is not in the trace, which runs from %2 to %3.")
                       .arg(shown(*text), shown(formatSeconds(m_session.workspace().range().start)),
                            shown(formatSeconds(m_session.workspace().range().end))));
}

void MainWindow::stepFinding(int direction)
{
    const size_t count = m_session.findings() ? m_session.findings()->size() : 0;
    if (const auto current = m_session.currentFinding(); count > 0)
        m_session.goToFinding(direction > 0 ? (current.value_or(count - 1) + 1) % count
                                            : (current.value_or(0) + count - 1) % count);
}

void MainWindow::addBookmark()
{
    const auto range = m_session.selectedTimes();
    const Timestamp time = range ? range->start
                                 : m_session.workspace().markers[0].value_or(m_session.zoom().start +
                                                                             m_session.zoom().length() / 2);
    const auto& bookmarks = m_session.workspace().bookmarks;
    const auto existing = std::ranges::find(bookmarks, time, &Bookmark::time);
    const bool exists = existing != bookmarks.end();
    const auto note = askForText(this, tr("Note"),
                                 exists  ? tr("Note (empty removes it):")
                                 : range ? tr("Note on these %1:").arg(shown(formatDuration(range->length())))
                                         : tr("Note at A:"),
                                 exists ? existing->note : "");
    if (!note)
        return;
    m_session.edit([&](Workspace& workspace) {
        std::erase_if(workspace.bookmarks, [&](const Bookmark& each) { return each.time == time; });
        if (!exists || !note->empty())
            workspace.bookmarks.insert(
                std::ranges::upper_bound(workspace.bookmarks, time, {}, &Bookmark::time),
                {time, *note, range ? range->length() : 0ns});
    });
}

void MainWindow::chooseFilter(const std::string& keyword)
{
    Filter filter = m_session.workspace().parsedFilter();
    const std::set<std::string> choices = choicesFor(m_session, keyword);
    std::vector<std::string> names(choices.begin(), choices.end());
    if (keyword == "cpu")
        std::ranges::stable_sort(names, {}, &std::string::size);

    QDialog dialog(this);
    dialog.setWindowTitle(tr("Show Only These"));
    auto* search = new QLineEdit;
    search->setPlaceholderText(tr("Search"));
    search->setAccessibleName(tr("Search"));
    auto* list = new QListWidget;
    list->setAccessibleName(dialog.windowTitle());
    for (const std::string& name : names) {
        const bool isChosen = std::erase_if(filter.terms, [&](const Filter::Term& term) {
                                  return term.text == shorthand(keyword, name);
                              }) > 0;
        (new QListWidgetItem(shown(name), list))->setCheckState(isChosen ? Qt::Checked : Qt::Unchecked);
    }
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* layout = new QVBoxLayout(&dialog);
    for (QWidget* each : std::initializer_list<QWidget*>{search, list, buttons})
        layout->addWidget(each);
    connect(search, &QLineEdit::textChanged, [&](const QString& text) {
        for (int row = 0; row < list->count(); ++row)
            list->setRowHidden(row, !list->item(row)->text().contains(text, Qt::CaseInsensitive));
    });
    connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    dialog.resize(340, 440);
    if (dialog.exec() != QDialog::Accepted)
        return;
    std::string text = filter.text();
    for (int row = 0; row < list->count(); ++row)
        text += list->item(row)->checkState() == Qt::Checked
                    ? ' ' + shorthand(keyword, names[static_cast<size_t>(row)])
                    : "";
    m_session.setFilter(text);
}

} // namespace tracefin
