#pragma once

#include "model/load/chunk_selection.h"

#include <QDialog>

class QDialogButtonBox;
class QDoubleSpinBox;
class QLabel;
class QLineEdit;
class QRadioButton;

namespace tracefin {

/// Asks whether to load all of a trace that does not fit in memory, into files, or which part. The part
/// starts as one that fits.
class LoadLimitsDialog : public QDialog {
    Q_OBJECT

public:
    LoadLimitsDialog(const QString& name, MemoryEstimate estimate, QWidget* parent);

    bool wantsAll() const;
    /// Empty while the CPUs cannot be read.
    std::optional<LoadLimits> limits() const;

private:
    void judge();

    MemoryEstimate m_estimate;
    QRadioButton* m_all;
    QDoubleSpinBox* m_from;
    QDoubleSpinBox* m_to;
    QLineEdit* m_cpus;
    QLabel* m_verdict;
    QDialogButtonBox* m_buttons;
};

} // namespace tracefin
