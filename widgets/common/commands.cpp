#include "widgets/common/commands.h"

#include "widgets/common/files.h"
#include "widgets/common/theme.h"

#include <QBoxLayout>
#include <QCoreApplication>
#include <QDialog>
#include <QHeaderView>
#include <QLineEdit>
#include <QMenuBar>
#include <QPointer>
#include <QShortcut>
#include <QTreeWidget>

namespace tracefin {
namespace {

struct Entry {
    QString menu;
    QString name;
    QPointer<QAction> action;

    QString keys() const
    {
        return QKeySequence::listToString(action->shortcuts(), QKeySequence::NativeText)
            .replace("; ", QCoreApplication::translate("KeySheet", " or "));
    }
};

void collect(const QWidget& menu, const QString& path, std::vector<Entry>& into)
{
    for (QAction* action : menu.actions()) {
        if (QMenu* submenu = action->menu()) {
            Q_EMIT submenu->aboutToShow();
            collect(*submenu, path + (path.isEmpty() ? "" : " › ") + action->iconText(), into);
        } else if (!action->isSeparator()) {
            into.push_back({path, action->iconText(), action});
        }
    }
}

class CommandPalette final : public QDialog {
    Q_DECLARE_TR_FUNCTIONS(CommandPalette)

public:
    explicit CommandPalette(QMenuBar& menus)
        : QDialog(menus.window()), m_edit(new QLineEdit), m_list(new QTreeWidget)
    {
        setWindowTitle(tr("Commands"));
        setAttribute(Qt::WA_DeleteOnClose);
        resize(560, 380);
        collect(menus, {}, m_entries);
        m_edit->setPlaceholderText(tr("Type a command"));
        m_edit->setAccessibleName(tr("Command"));
        m_list->setAccessibleName(tr("Commands"));
        m_list->setColumnCount(2);
        m_list->setHeaderHidden(true);
        m_list->setRootIsDecorated(false);
        m_list->header()->setStretchLastSection(false);
        m_list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
        m_list->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
        auto* layout = new QVBoxLayout(this);
        layout->addWidget(m_edit);
        layout->addWidget(m_list);
        connect(m_edit, &QLineEdit::textChanged, this, &CommandPalette::refill);
        connect(m_edit, &QLineEdit::returnPressed, this, &CommandPalette::runCurrent);
        connect(m_list, &QTreeWidget::itemClicked, this, &CommandPalette::runCurrent);
        for (const auto key : {Qt::Key_Up, Qt::Key_Down}) {
            new QShortcut(key, this, this, [this, key] {
                if (auto* next = key == Qt::Key_Up ? m_list->itemAbove(m_list->currentItem())
                                                   : m_list->itemBelow(m_list->currentItem()))
                    m_list->setCurrentItem(next);
            });
        }
        refill();
    }

private:
    void refill()
    {
        m_list->clear();
        const QStringList words = m_edit->text().split(' ', Qt::SkipEmptyParts);
        for (size_t index = 0; index < m_entries.size(); ++index) {
            const Entry& entry = m_entries[index];
            const QString text = entry.menu + " › " + entry.name;
            if (entry.action && entry.action->isEnabled() &&
                std::ranges::all_of(
                    words, [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); }))
                (new QTreeWidgetItem(m_list, {text, entry.keys()}))
                    ->setData(0, Qt::UserRole, static_cast<uint>(index));
        }
        m_list->setCurrentItem(m_list->topLevelItem(0));
    }

    void runCurrent()
    {
        if (QAction* action = m_list->currentItem()
                                  ? m_entries[m_list->currentItem()->data(0, Qt::UserRole).toUInt()].action
                                  : nullptr) {
            accept();
            QMetaObject::invokeMethod(action, &QAction::trigger, Qt::QueuedConnection);
        }
    }

    std::vector<Entry> m_entries;
    QLineEdit* m_edit;
    QTreeWidget* m_list;
};

/// An entry without a meaning is the title of a group.
constexpr std::array<std::array<const char*, 2>, 22> kGestures{{
    {QT_TRANSLATE_NOOP("KeySheet", "In the timeline"), ""},
    {QT_TRANSLATE_NOOP("KeySheet", "Wheel"), QT_TRANSLATE_NOOP("KeySheet", "Zoom at the pointer")},
    {QT_TRANSLATE_NOOP("KeySheet", "Shift+wheel, middle drag"), QT_TRANSLATE_NOOP("KeySheet", "Pan")},
    {QT_TRANSLATE_NOOP("KeySheet", "Click"), QT_TRANSLATE_NOOP("KeySheet", "Select a span, or set A")},
    {QT_TRANSLATE_NOOP("KeySheet", "Shift+click"), QT_TRANSLATE_NOOP("KeySheet", "Set B")},
    {QT_TRANSLATE_NOOP("KeySheet", "Double click"), QT_TRANSLATE_NOOP("KeySheet", "Zoom to a span")},
    {QT_TRANSLATE_NOOP("KeySheet", "Drag"), QT_TRANSLATE_NOOP("KeySheet", "Select a range, and lanes")},
    {QT_TRANSLATE_NOOP("KeySheet", "Drag a flag"), QT_TRANSLATE_NOOP("KeySheet", "Move A or B")},
    {QT_TRANSLATE_NOOP("KeySheet", "Right click, Menu"),
     QT_TRANSLATE_NOOP("KeySheet", "Filter, pin, fold, hide")},
    {QT_TRANSLATE_NOOP("KeySheet", "Lanes"), ""},
    {QT_TRANSLATE_NOOP("KeySheet", "Drag a name or its edge"),
     QT_TRANSLATE_NOOP("KeySheet", "Move or resize")},
    {QT_TRANSLATE_NOOP("KeySheet", "Ctrl+click, Shift+click"),
     QT_TRANSLATE_NOOP("KeySheet", "Select several names")},
    {QT_TRANSLATE_NOOP("KeySheet", "Up, Down"), QT_TRANSLATE_NOOP("KeySheet", "Choose a lane")},
    {QT_TRANSLATE_NOOP("KeySheet", "Space"), QT_TRANSLATE_NOOP("KeySheet", "Select it")},
    {QT_TRANSLATE_NOOP("KeySheet", "Ctrl+Up, Ctrl+Down"), QT_TRANSLATE_NOOP("KeySheet", "Move it")},
    {QT_TRANSLATE_NOOP("KeySheet", "Enter"), QT_TRANSLATE_NOOP("KeySheet", "Select its span at A")},
    {QT_TRANSLATE_NOOP("KeySheet", "In a table"), ""},
    {QT_TRANSLATE_NOOP("KeySheet", "Click, Enter"),
     QT_TRANSLATE_NOOP("KeySheet", "Go to what the cell shows")},
    {QT_TRANSLATE_NOOP("KeySheet", "Up, Down"), QT_TRANSLATE_NOOP("KeySheet", "Choose a row")},
    {QT_TRANSLATE_NOOP("KeySheet", "Shift+Up, Shift+Down"),
     QT_TRANSLATE_NOOP("KeySheet", "Set B among the events")},
    {QT_TRANSLATE_NOOP("KeySheet", "Ctrl+C"), QT_TRANSLATE_NOOP("KeySheet", "Copy events as text")},
    {QT_TRANSLATE_NOOP("KeySheet", "Ctrl+Shift+C"), QT_TRANSLATE_NOOP("KeySheet", "Copy events as CSV")},
}};

QString keyRow(const QString& keys, const QString& meaning)
{
    return "<tr><td align='right' style='padding-right:10px'><nobr><b>" + keys.toHtmlEscaped() +
           "</b></nobr></td><td>" + meaning.toHtmlEscaped() + "</td></tr>";
}

} // namespace

void showCommandPalette(QMenuBar& menus)
{
    (new CommandPalette(menus))->open();
}

void showKeySheet(QMenuBar& menus)
{
    const auto tr = [](const char* text) { return QCoreApplication::translate("KeySheet", text); };
    const auto heading = [](const QString& title) {
        return "<tr><td></td><td style='padding-top:10px; color:" + Theme::current().accent.name() + "'><b>" +
               title.toHtmlEscaped() + "</b></td></tr>";
    };
    QStringList columns(3);
    for (const auto& [gesture, meaning] : kGestures)
        columns[0] += *meaning ? keyRow(tr(gesture), tr(meaning)) : heading(tr(gesture));
    std::vector<Entry> entries;
    collect(menus, {}, entries);
    std::erase_if(entries, [](const Entry& entry) { return entry.keys().isEmpty(); });
    // A menu is a group, and stays in one column.
    QString group;
    for (size_t index = 0, column = 1; index < entries.size(); ++index) {
        if (const QString menu = entries[index].menu.section(" › ", 0, 0);
            std::exchange(group, menu) != menu) {
            column = index > entries.size() / 2 ? 2 : 1;
            columns[static_cast<qsizetype>(column)] += heading(menu);
        }
        columns[static_cast<qsizetype>(column)] += keyRow(entries[index].keys(), entries[index].name);
    }
    showPage(menus.window(), tr("Keys and Mouse"),
             "<table><tr><td><table>" + columns.join("</table></td><td width='18'></td><td><table>") +
                 "</table></td></tr></table>",
             {1220, 600});
}

} // namespace tracefin
