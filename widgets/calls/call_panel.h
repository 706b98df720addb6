#pragma once

#include "model/calls/call_tree.h"
#include "widgets/common/lazy_panel.h"
#include "widgets/session/session.h"

class QAbstractButton;
class QBoxLayout;
class QCheckBox;
class QComboBox;
class QLineEdit;

namespace tracefin {

class SymbolBar;

/// What the panels about calls share: a bar with the source and the call filters, which are the same in all
/// of them and in the lanes.
class CallPanel : public LazyPanel {
    Q_OBJECT

public:
    static bool hasCalls(const Session& session);

protected:
    explicit CallPanel(Session& session);

    Session& session() const { return m_session; }
    size_t trace() const { return m_trace; }
    std::shared_ptr<const Document> document() const { return m_session.traces()[m_trace].document; }
    /// Null if no trace has any.
    const std::shared_ptr<const Calls>& calls() const { return m_calls; }
    CallQuery query() const { return {m_session.scope(m_trace), m_calls->view()}; }

    /// For more controls, after the filters.
    QBoxLayout& bar() const { return *m_bar; }
    void setBody(QWidget* body);
    /// Shows and hides `relatives`, which would crowd a small window.
    QAbstractButton& addCallersButton(QWidget& relatives);
    /// See addCallActions.
    void showMenu(FunctionId function, const QPoint& globalPosition);

private:
    void adoptTraces();
    void applyTypedFilter();
    void chooseSource(int index);
    void setView(const CallView& view);

    Session& m_session;
    size_t m_trace = 0;
    std::shared_ptr<const Calls> m_calls;

    QBoxLayout* m_bar;
    QComboBox* m_sources;
    QLineEdit* m_filter;
    QCheckBox* m_idle;
    QCheckBox* m_mine;
    SymbolBar* m_symbols;
};

} // namespace tracefin
