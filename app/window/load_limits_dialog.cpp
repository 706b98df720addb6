#include "app/window/load_limits_dialog.h"

#include "model/filter/expression.h"
#include "widgets/common/theme.h"

#include <QDialogButtonBox>
#include <QDoubleSpinBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRadioButton>

namespace tracefin {

LoadLimitsDialog::LoadLimitsDialog(const QString& name, MemoryEstimate estimate, QWidget* parent)
    : QDialog(parent),
      m_estimate(std::move(estimate)),
      m_all(new QRadioButton(tr("&All of it, kept on disk"))),
      m_from(new QDoubleSpinBox),
      m_to(new QDoubleSpinBox),
      m_cpus(new QLineEdit),
      m_verdict(new QLabel),
      m_buttons(new QDialogButtonBox(QDialogButtonBox::Open | QDialogButtonBox::Cancel))
{
    setWindowTitle(tr("Open a Large Trace"));
    auto* reason =
        new QLabel(tr("%1 is larger than memory: %2.%3 It lasts %4.")
                       .arg(name, shown(m_estimate.shortfall()), shown(m_estimate.obstacleToFiles()),
                            shown(formatDuration(m_estimate.range().length()))));
    reason->setTextFormat(Qt::PlainText);
    reason->setWordWrap(true);
    reason->setMinimumWidth(60 * fontMetrics().averageCharWidth());
    m_cpus->setPlaceholderText(tr("All, or such as 0,2-3"));
    auto* form = new QFormLayout(this);
    form->addRow(reason);
    auto* part = new QRadioButton(tr("A &part, kept in memory"));
    form->addRow(m_all);
    form->addRow(part);
    m_all->setEnabled(m_estimate.fitsInFiles());
    (m_all->isEnabled() ? m_all : part)->setChecked(true);
    for (const auto& [title, box] : {std::pair{tr("From"), m_from}, {tr("To"), m_to}}) {
        box->setDecimals(3);
        box->setRange(0, share(m_estimate.range().length(), 1s) + 0.001);
        box->setSuffix(tr(" s after the start"));
        box->setAccessibleName(title);
        form->addRow(title, box);
    }
    m_cpus->setAccessibleName(tr("CPUs"));
    form->addRow(m_cpus->accessibleName(), m_cpus);
    form->addRow(m_verdict);
    form->addRow(m_buttons);
    form->setSizeConstraint(QLayout::SetFixedSize);

    m_to->setValue(share(m_estimate.longestThatFits({}), 1s));
    for (const QDoubleSpinBox* box : {m_from, m_to})
        connect(box, &QDoubleSpinBox::valueChanged, this, &LoadLimitsDialog::judge);
    connect(m_all, &QRadioButton::toggled, this, &LoadLimitsDialog::judge);
    connect(m_cpus, &QLineEdit::textChanged, this, &LoadLimitsDialog::judge);
    connect(m_buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(m_buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    judge();
}

bool LoadLimitsDialog::wantsAll() const
{
    return m_all->isChecked();
}

std::optional<LoadLimits> LoadLimitsDialog::limits() const
{
    const Timestamp start = m_estimate.range().start;
    const std::string cpus = m_cpus->text().remove(' ').toStdString();
    LoadLimits limits{{start + scaled(1s, m_from->value()), start + scaled(1s, m_to->value())}};
    if (!cpus.empty() && !(limits.cpus = parseCpuList(cpus)))
        return std::nullopt;
    return limits;
}

void LoadLimitsDialog::judge()
{
    for (QWidget* field : std::initializer_list<QWidget*>{m_from, m_to, m_cpus})
        field->setEnabled(!wantsAll());
    if (wantsAll()) {
        m_buttons->button(QDialogButtonBox::Open)->setEnabled(true);
        return m_verdict->setText(
            tr("This takes about %1 of disk.").arg(shown(formatBytes(m_estimate.bytesFor({})))));
    }
    const auto wanted = limits();
    const bool isSound = wanted && !wanted->range.empty();
    m_buttons->button(QDialogButtonBox::Open)->setEnabled(isSound && m_estimate.fits(*wanted));
    if (!isSound)
        return m_verdict->setText(wanted ? tr("The end must come after the start.")
                                         : tr("CPUs are given as in 0,2-3."));
    const QString size = shown(formatBytes(m_estimate.bytesFor(*wanted)));
    m_verdict->setText(m_estimate.fits(*wanted)
                           ? tr("This takes about %1 of memory.").arg(size)
                           : tr("This would take about %1, which is too much.").arg(size));
}

} // namespace tracefin
