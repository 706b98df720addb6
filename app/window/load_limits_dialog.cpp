#include "app/window/load_limits_dialog.h"

#include "model/filter/expression.h"
#include "widgets/common/theme.h"

#include <QDialogButtonBox>
#include <QDoubleSpinBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

namespace tracefin {

LoadLimitsDialog::LoadLimitsDialog(const QString& name, MemoryEstimate estimate, QWidget* parent)
    : QDialog(parent),
      m_estimate(std::move(estimate)),
      m_from(new QDoubleSpinBox),
      m_to(new QDoubleSpinBox),
      m_cpus(new QLineEdit),
      m_verdict(new QLabel),
      m_buttons(new QDialogButtonBox(QDialogButtonBox::Open | QDialogButtonBox::Cancel))
{
    setWindowTitle(tr("Open a Part"));
    auto* reason = new QLabel(
        tr("%1 is too large to open whole: %2. It lasts %3. Which part do you want?")
            .arg(name, shown(m_estimate.shortfall()), shown(formatDuration(m_estimate.range().length()))));
    reason->setTextFormat(Qt::PlainText);
    reason->setWordWrap(true);
    reason->setMinimumWidth(60 * fontMetrics().averageCharWidth());
    m_cpus->setPlaceholderText(tr("All, or such as 0,2-3"));
    auto* form = new QFormLayout(this);
    form->addRow(reason);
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
    connect(m_cpus, &QLineEdit::textChanged, this, &LoadLimitsDialog::judge);
    connect(m_buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(m_buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    judge();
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
    const auto wanted = limits();
    const bool isSound = wanted && !wanted->range.empty();
    m_buttons->button(QDialogButtonBox::Open)->setEnabled(isSound && m_estimate.fits(*wanted));
    if (!isSound)
        return m_verdict->setText(wanted ? tr("The end must come after the start.")
                                         : tr("CPUs are given as in 0,2-3."));
    const QString size = shown(formatBytes(m_estimate.bytesFor(*wanted)));
    m_verdict->setText(m_estimate.fits(*wanted)
                           ? tr("This takes about %1.").arg(size)
                           : tr("This would take about %1, which is too much.").arg(size));
}

} // namespace tracefin
