#pragma once

#include "model/symbols/missing_symbols.h"

#include <QWidget>

class QLabel;

namespace tracefin {

/// Says whose symbols are missing, and asks for the folder that has them. It hides while none are.
class SymbolBar : public QWidget {
    Q_OBJECT

public:
    SymbolBar();

    /// `sysroot` is the folder in use, if there is one.
    void setMissing(std::span<const MissingSymbols> missing, const std::string& sysroot);

Q_SIGNALS:
    void folderChosen(const std::string& folder);

private:
    QLabel* m_text;
    QString m_sysroot;
};

} // namespace tracefin
