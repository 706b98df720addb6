#pragma once

#include <QWidget>

namespace tracefin {

/// What the colours and patterns of the lanes mean.
class Legend : public QWidget {
    Q_OBJECT

public:
    explicit Legend(QWidget* parent = nullptr);

    QSize sizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;
};

} // namespace tracefin
