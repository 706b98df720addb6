#pragma once

#include "model/load/chunk_selection.h"

#include <QDialog>

class QDialogButtonBox;
class QDoubleSpinBox;
class QLabel;
class QLineEdit;

namespace tracefin {

/// Asks which part to load of a trace that does not fit in memory. It starts with one that does.
class LoadLimitsDialog : public QDialog {
    Q_OBJECT

public:
    LoadLimitsDialog(const QString& name, MemoryEstimate estimate, QWidget* parent);

    /// Empty while the CPUs cannot be read.
    std::optional<LoadLimits> limits() const;

private:
    void judge();

    MemoryEstimate m_estimate;
    QDoubleSpinBox* m_from;
    QDoubleSpinBox* m_to;
    QLineEdit* m_cpus;
    QLabel* m_verdict;
    QDialogButtonBox* m_buttons;
};

} // namespace tracefin
