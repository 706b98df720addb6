#pragma once

#include "model/load/portion.h"

#include <QDialog>

class QDialogButtonBox;
class QDoubleSpinBox;
class QLabel;
class QLineEdit;

namespace tracefin {

/// Asks which part to load of a trace that does not fit in memory. It starts with one that does.
class PortionDialog : public QDialog {
    Q_OBJECT

public:
    PortionDialog(const QString& name, Forecast forecast, QWidget* parent);

    /// Empty while the CPUs cannot be read.
    std::optional<Wish> wish() const;

private:
    void judge();

    Forecast m_forecast;
    QDoubleSpinBox* m_from;
    QDoubleSpinBox* m_to;
    QLineEdit* m_cpus;
    QLabel* m_verdict;
    QDialogButtonBox* m_buttons;
};

} // namespace tracefin
